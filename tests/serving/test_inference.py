import numpy as np
import pytest

from diayn_serving.graph import open_graph
from diayn_serving.inference import posterior


@pytest.mark.parametrize("length", [1, 2, 1024, 1025, 2049, 3000])
def test_the_answer_is_the_argmax_of_the_summed_log_q(cheetah, length):
    rows = np.random.default_rng(length).normal(size=(length, 17)).astype(np.float32)
    graph = open_graph((cheetah.bundle.path / "discriminator.onnx").read_bytes())
    log_q = graph.run(["log_probs"], {"obs": rows})[0].astype(float)
    view = cheetah.bundle.manifest.views[0]
    weights = np.exp(log_q.mean(0) * view.evidence_scale * length**view.evidence_power)

    answer = cheetah.infer(rows)
    assert answer.skill == log_q.sum(0).argmax()
    assert answer.probabilities == pytest.approx(weights / weights.sum(), abs=1e-4)


def test_twice_the_evidence_squares_the_odds():
    assert posterior(np.log([0.75, 0.25]), 2.0) == pytest.approx([0.9, 0.1])


def test_foreign_motion_is_unknown(cheetah, fastest, gym_rollout):
    rng = np.random.default_rng(0)
    own, _ = gym_rollout(lambda row: cheetah.act(row, fastest.id))
    flailing, _ = gym_rollout(lambda _: rng.uniform(-1, 1, 6))
    assert cheetah.infer(own).known
    assert not cheetah.infer(flailing).known
    assert not cheetah.infer(rng.permuted(own, axis=0)).known
    assert not cheetah.infer(own[:1]).known
