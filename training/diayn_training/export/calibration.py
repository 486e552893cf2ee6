"""How far to trust the discriminator, measured on rollouts that it was not fitted to."""

from collections.abc import Iterator

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from scipy.optimize import minimize

from diayn_serving.arrays import Floats
from diayn_serving.inference.answers import LONG_S, posterior
from diayn_serving.inference.following import WINDOW_S
from diayn_training.evaluation.rollouts import Rollouts
from diayn_training.export.discriminator import Discriminator

_WINDOWS_S = (0.0, 0.25, 0.5, 1.0, 2.0, 5.0)
_KNOWN_SHARE = 0.99


def _scores(
    model: Discriminator, rollouts: Rollouts, columns: list[int]
) -> Iterator[tuple[Floats, Floats]]:
    for index, length in enumerate(np.maximum(rollouts.lengths, 2)):
        log_probs, surprise = model(torch.from_numpy(rollouts.sensed[:length, index][:, columns]))
        yield log_probs.numpy(), surprise.numpy()


def calibrate(
    model: Discriminator, steady: Rollouts, switching: Rollouts, columns: list[int], rate_hz: float
) -> dict[str, float]:
    """The `View`'s evidence and novelty fields. A change of skill is our own motion too."""
    means, sizes, labels = [], [], []
    scores = list(_scores(model, steady, columns))
    for skill, (log_probs, _) in zip(steady.skills[0], scores, strict=True):
        for seconds in _WINDOWS_S:
            size = min(max(1, round(seconds * rate_hz)), len(log_probs))
            for start in np.linspace(0, len(log_probs) - size, 8).astype(int):
                means.append(log_probs[start : start + size].mean(0))
                sizes.append(size)
                labels.append(skill)
    mean_log_probs, steps = np.array(means, float), np.array(sizes)[:, None]

    def log_loss(fit: np.ndarray) -> float:
        probabilities = posterior(mean_log_probs, fit[0] * steps ** fit[1])
        return float(-np.log(probabilities[np.arange(len(labels)), labels] + 1e-12).mean())

    scale, power = minimize(log_loss, [1.0, 0.3], bounds=[(0.05, 5), (0, 1)]).x
    surprises = [surprise for _, surprise in [*scores, *_scores(model, switching, columns)]]

    def threshold(seconds: float) -> float:
        size = max(2, round(seconds * rate_hz))
        windows = [sliding_window_view(s, min(size, len(s))).mean(1) for s in surprises]
        return float(np.quantile(np.hstack(windows), _KNOWN_SHARE))

    return {
        "evidence_scale": float(scale),
        "evidence_power": float(power),
        "novelty_threshold": threshold(LONG_S),
        "brief_margin": threshold(WINDOW_S) - threshold(LONG_S),
    }
