import numpy as np
import onnx
import pytest
import torch
from torch.nn.functional import cross_entropy, huber_loss, softplus

from diayn_serving import Model
from diayn_serving.graph import open_graph
from diayn_training.evaluation.rollouts import roll_out, steady_schedule
from diayn_training.export.discriminator import Discriminator, fit_discriminator, loss_gradient
from diayn_training.export.examples import gather_examples
from diayn_training.export.graphs import export_graph

SIZES = [1, 2, 7, 1000]


@pytest.fixture(scope="module")
def arm(arm_run):
    return Model(arm_run.folder / "bundle").bundle


@pytest.fixture(scope="module")
def rollouts(arm_run, arm):
    schedule = steady_schedule(arm.robot, 4, 1)
    return roll_out(arm_run.trainer.world, arm.policy, schedule, np.random.default_rng(0))


@pytest.mark.parametrize("size", SIZES)
def test_the_policy_agrees_with_torch(arm_run, arm, rollouts, size):
    rows = rollouts.observations.reshape(-1, 9)[:size]
    skills = np.random.default_rng(size).integers(4, size=size)
    expected = arm_run.trainer.policy(torch.from_numpy(rows), torch.from_numpy(skills))
    np.testing.assert_allclose(arm.policy(rows, skills), expected, rtol=0, atol=1e-5)


def test_the_discriminator_agrees_with_torch(arm_run, arm, rollouts):
    columns, rng = arm.manifest.views[0].columns, np.random.default_rng(0)
    examples = gather_examples(arm_run.trainer.world, arm.policy, 4, columns, 1000, rng)
    module = fit_discriminator(examples, list(range(6)), [False] * 6, arm_run.plan.settings, 64)
    rows = rollouts.observations.reshape(-1, 9)[:, :6].copy()
    example = {"obs": torch.from_numpy(rows[:4])}
    graph = open_graph(export_graph("d.onnx", module, example, ["log_probs", "surprise"], {})[0])
    for size in SIZES:
        expected = module(torch.from_numpy(rows[:size]))
        for got, wanted in zip(graph.run(None, {"obs": rows[:size]}), expected, strict=True):
            np.testing.assert_allclose(got, wanted, rtol=0, atol=1e-5)


def test_the_policy_has_the_documented_signature_and_metadata(arm):
    model = onnx.load(arm.path / "policy.onnx")
    onnx.checker.check_model(model, full_check=True)
    graph = open_graph(model.SerializeToString())
    assert [(x.name, x.type, x.shape) for x in graph.get_inputs() + graph.get_outputs()] == [
        ("obs", "tensor(float)", ["N", 9]),
        ("skill", "tensor(int64)", ["N"]),
        ("actions", "tensor(float)", ["N", 3]),
    ]
    metadata = graph.get_modelmeta().custom_metadata_map
    scales = [float(word) for word in metadata.pop("action_scale").split(",")]
    assert scales == pytest.approx([2, 1.6, 1.5], abs=1e-3)
    assert metadata == {
        "joint_names": "pan,shoulder,elbow",
        "joint_stiffness": "80.0,80.0,80.0",
        "joint_damping": "2.0,2.0,2.0",
        "default_joint_pos": "0.0,0.0,0.0",
        "observation_names": ",".join(arm.robot.observation_names),
    }


def test_no_discriminator_sees_an_action(arm, arm_run, rollouts):
    view, positions = arm.manifest.views
    assert positions.columns == view.columns[:3]
    assert view.columns == tuple(arm.robot.observation_names[:6])
    assert all(name.endswith(".action") for name in arm.robot.observation_names[6:])
    model, rows = Model(arm.path), rollouts.observations[:, 2]
    assert model.infer(rows) == model.infer(rows[:, :6])


def test_commands_keep_to_the_manifests_rate_limit(arm, rollouts):
    scales, limits = np.transpose([(a.scale, a.rate_limit) for a in arm.robot.actuators])
    rows = np.random.default_rng(0).uniform(-1, 1, (1000, 9)).astype(np.float32)
    change = arm.policy(rows, np.arange(1000) % 4) - rows[:, 6:]
    rates = np.abs(change).max(0) * scales * arm.robot.rate_hz
    assert (rates <= limits * 1.0001).all()
    assert (rates > limits / 2).any()


def test_the_discriminators_gradient_is_autograds():
    torch.manual_seed(0)
    model, labels, wanted = Discriminator(3, 4, 8), torch.randint(4, (14,)), torch.randn(10, 3)
    outputs = 2 * torch.randn(20, 9)
    gradient = loss_gradient(model, outputs, labels, wanted)
    logits, changes, expected, aimless = outputs.requires_grad_().split([4, 3, 1, 1], 1)
    doubting = huber_loss(expected[:10, 0], model.log_error(wanted - changes[:10].detach()))
    sorting = softplus(aimless[:10]).mean() + softplus(-aimless[14:]).mean()
    predicting = huber_loss(changes[:10], wanted, delta=0.3)
    (cross_entropy(logits[:14], labels) + 3 * predicting + 0.2 * (doubting + sorting)).backward()
    torch.testing.assert_close(gradient, outputs.grad)
