"""What makes skills fit for a robot. Paid in full from the start, it would teach it to freeze."""

import numpy as np
from torch import Tensor

from diayn_training.replay import Batch

_FIRST_FALL_SHARE = 0.04


def caution(progress: float) -> float:
    """The share of the costs of style that is paid at this point of the run."""
    return float(np.interp(progress, (0.1, 0.5), (0.1, 1.0)))


def fall_costs(batch: Batch, cost: float, period_s: float, progress: float) -> Tensor:
    """(N,): `cost` seconds of unit reward for a fall, spread over the steps of its window."""
    share = _FIRST_FALL_SHARE ** float(np.interp(progress, (0.3, 0.8), (1.0, 0.0)))
    return share * cost / period_s * (batch.discounts == 0) / batch.weights


def turning_error(miss: Tensor) -> Tensor:
    """Grows like |miss|, but is smooth at 0, and bounded so that a fall is never an escape."""
    return ((miss.square() + 0.04).sqrt() - 0.2).clamp(max=2)
