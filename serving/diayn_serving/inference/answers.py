"""The two questions: which skill was this whole motion, and which is it now."""

from collections.abc import Iterable

import numpy as np

from diayn_serving.arrays import Floats
from diayn_serving.bundle import Bundle
from diayn_serving.calls import Inference, Segment, Watch
from diayn_serving.errors import InvalidInputError
from diayn_serving.inference.scoring import Scorer
from diayn_serving.inference.segments import Segmenter
from diayn_serving.recording import Recording

LONG_S = 2.0


def posterior(mean_log_probs: Floats, evidence: float | Floats) -> Floats:
    """p(z | trajectory) along the last axis, its steps counting as `evidence` independent ones."""
    weights = np.exp((mean_log_probs - mean_log_probs.max(-1, keepdims=True)) * evidence)
    return weights / weights.sum(-1, keepdims=True)


def _answer(
    bundle: Bundle,
    scorer: Scorer,
    total: Floats,
    steps: int,
    verdict: tuple[int, bool],
    segments: Iterable[Segment] = (),
) -> Inference:
    """`total` is the sum of log q(z | s) over these steps."""
    view, (skill, known) = scorer.view, verdict
    evidence = view.evidence_scale * steps**view.evidence_power
    return Inference(
        skill=skill,
        name=bundle.skill_names[skill],
        known=known,
        probabilities=tuple(posterior(total / steps, evidence).tolist()),
        view=view.name,
        version=bundle.version,
        segments=tuple(segments),
    )


def infer_skill(bundle: Bundle, recording: Recording, view: str = "") -> Inference:
    scorer, segmenter = Scorer(bundle, view), Segmenter(bundle.skill_names)
    total, excess = np.zeros(len(bundle.skill_names)), 0.0
    for scores in scorer(recording):
        total += np.ones(len(scores.excess)) @ scores.log_probs
        excess += float(scores.excess.sum(dtype=np.float64))
        segmenter.add(scores.skills, scores.known, scores.log_probs, scores.times)
    if not scorer.steps:
        raise InvalidInputError(f"{recording.name} is empty.")
    if scorer.steps >= round(LONG_S * bundle.robot.rate_hz):
        excess += (scorer.steps - 1) * scorer.view.brief_margin
    verdict = int(total.argmax()), excess < 0
    return _answer(bundle, scorer, total, scorer.steps, verdict, segmenter.segments())


class LocalWatch(Watch):
    def __init__(self, bundle: Bundle, view: str = "") -> None:
        self._bundle, self._scorer = bundle, Scorer(bundle, view)
        self._verdict = 0, False

    def exchange(self, recording: Recording) -> Inference:
        scorer = self._scorer
        for scores in scorer(recording):
            self._verdict = int(scores.skills[-1]), bool(scores.known[-1])
        recent = scorer.follower.recent[:, :-1]
        steps = max(1, min(scorer.steps, len(recent)))
        return _answer(self._bundle, scorer, recent.sum(0), steps, self._verdict)
