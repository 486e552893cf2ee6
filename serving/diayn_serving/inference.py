"""Which skill explains a trajectory."""

import numpy as np
from numpy.typing import ArrayLike

from diayn_serving.arrays import Floats, as_rows, checked_rows
from diayn_serving.bundle import Bundle
from diayn_serving.calls import Inference
from diayn_serving.errors import InvalidInputError

# The graph's working memory grows with the rows that it is given at once.
CHUNK_ROWS = 1024


def posterior(mean_log_probs: Floats, evidence: float | Floats) -> Floats:
    """p(z | trajectory) along the last axis, its steps counting as `evidence` independent ones."""
    weights = np.exp((mean_log_probs - mean_log_probs.max(-1, keepdims=True)) * evidence)
    return weights / weights.sum(-1, keepdims=True)


def infer_skill(bundle: Bundle, observations: ArrayLike) -> Inference:
    """Name the skill behind (T, d) consecutive observations, taken at the bundle's rate.

    Where the policy observes its last action, the rows may hold those columns or leave them out.
    """
    view, names = bundle.manifest.views[0], bundle.robot.observation_names
    observations = as_rows(observations, "The trajectory")
    if observations.shape[-1] == len(view.columns):
        names = list(view.columns)
    rows = np.atleast_2d(checked_rows(observations, names, "The trajectory"))
    columns = [names.index(name) for name in view.columns]

    total, surprise = np.zeros(len(bundle.skill_names)), 0.0
    for start in range(0, len(rows), CHUNK_ROWS):
        # One row more, for the transition into the next chunk.
        chunk = rows[start : start + CHUNK_ROWS + 1].take(columns, axis=1)
        log_probs, surprises = bundle.discriminator(view, chunk)
        total += log_probs[:CHUNK_ROWS].sum(0, dtype=np.float64)
        surprise += float(surprises.sum(dtype=np.float64))
    if not (np.isfinite(total).all() and np.isfinite(surprise)):
        raise InvalidInputError("The trajectory's values are too large to be robot state.")

    steps, skill = len(rows), int(total.argmax())
    evidence = view.evidence_scale * steps**view.evidence_power
    return Inference(
        skill=skill,
        name=bundle.skill_names[skill],
        known=steps > 1 and surprise / (steps - 1) <= view.novelty_threshold,
        probabilities=tuple(posterior(total / steps, evidence).tolist()),
        view=view.name,
        version=bundle.version,
    )
