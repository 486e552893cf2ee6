"""How far to trust the discriminator, measured on rollouts that it was not fitted to."""

import numpy as np
import torch
from scipy.optimize import minimize

from diayn_serving.inference import posterior
from diayn_training.evaluation.rollouts import Rollouts
from diayn_training.export.discriminator import Discriminator

_WINDOWS_S = (0.0, 0.25, 1.0, 2.0, 5.0)
_NOVELTY_WINDOW_S = 1.0
_KNOWN_SHARE = 0.99


def calibrate(
    model: Discriminator, held_out: Rollouts, columns: list[int], rate_hz: float
) -> dict[str, float]:
    """The `View`'s evidence and novelty fields, from rollouts that each keep one skill."""
    means, sizes, labels, surprises = [], [], [], []
    for index, length in enumerate(np.maximum(held_out.lengths, 2)):
        rows = torch.from_numpy(held_out.observations[:length, index][:, columns])
        log_probs, surprise = (output.numpy() for output in model(rows))
        for seconds in _WINDOWS_S:
            size = min(max(1, round(seconds * rate_hz)), length)
            for start in np.linspace(0, length - size, 8).astype(int):
                means.append(log_probs[start : start + size].mean(0))
                sizes.append(size)
                labels.append(held_out.skills[0, index])
        size = max(1, round(_NOVELTY_WINDOW_S * rate_hz))
        surprises += [
            part.mean() for part in np.array_split(surprise, max(1, len(surprise) // size))
        ]
    mean_log_probs, steps = np.array(means, float), np.array(sizes)[:, None]

    def log_loss(fit: np.ndarray) -> float:
        probabilities = posterior(mean_log_probs, fit[0] * steps ** fit[1])
        return float(-np.log(probabilities[np.arange(len(labels)), labels] + 1e-12).mean())

    scale, power = minimize(log_loss, [1.0, 0.3], bounds=[(0.05, 5), (0, 1)]).x
    return {
        "evidence_scale": float(scale),
        "evidence_power": float(power),
        "novelty_threshold": float(np.quantile(surprises, _KNOWN_SHARE)),
    }
