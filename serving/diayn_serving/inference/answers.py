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


class Inquiry:
    """Which skill a whole motion was. Its parts come in order, with the same columns."""

    def __init__(self, bundle: Bundle, view: str = "") -> None:
        self._bundle, self._scorer = bundle, Scorer(bundle, view)
        self._segmenter = Segmenter(bundle.skill_names)
        self._total, self._excess = np.zeros(len(bundle.skill_names)), 0.0
        self._columns: tuple[str, ...] | None = None

    @property
    def steps(self) -> int:
        return self._scorer.steps

    def add(self, part: Recording) -> None:
        if self._columns not in (None, part.columns):
            raise InvalidInputError(f"{part.name} changes its columns midway.")
        self._columns = part.columns
        for scores in self._scorer(part):
            self._total += np.ones(len(scores.excess)) @ scores.log_probs
            self._excess += float(scores.excess.sum(dtype=np.float64))
            self._segmenter.add(scores.skills, scores.known, scores.log_probs, scores.times)
        if not self.steps:
            raise InvalidInputError(f"{part.name} is empty.")

    def answer(self) -> Inference:
        bundle, scorer, excess = self._bundle, self._scorer, self._excess
        if self.steps >= round(LONG_S * bundle.robot.rate_hz):
            excess += (self.steps - 1) * scorer.view.brief_margin
        verdict = int(self._total.argmax()), excess < 0
        return _answer(bundle, scorer, self._total, self.steps, verdict, self._segmenter.segments())


def infer_skill(bundle: Bundle, recording: Recording, view: str = "") -> Inference:
    (inquiry := Inquiry(bundle, view)).add(recording)
    return inquiry.answer()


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
