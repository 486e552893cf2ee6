"""Experience, as multi-step transitions with no reward: that is worked out when it is sampled."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from diayn_serving.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Batch:
    """Transitions that each span a window of one or more steps, under one skill."""

    states: Tensor
    next_states: Tensor
    choices: Tensor
    """The policy's choice at the first step."""
    signals: Tensor
    """What the objective asked to have recorded, averaged over the window."""
    skills: Tensor
    weights: Tensor
    """The sum of the window's discounts: a steady reward r is worth r times this."""
    discounts: Tensor
    """On the value of the next state. 0 after a fall; a time limit does not cut it."""


class Replay(nn.Module):
    """A ring of rows. It is a module so that a checkpoint takes it with everything else."""

    rows: Tensor
    written: Tensor
    pending: Tensor
    growing: Tensor
    ticks: Tensor

    def __init__(
        self,
        capacity: int,
        widths: tuple[int, int, int],
        simulations: int,
        window: int,
        discount: float,
    ) -> None:
        """`widths` are those of a state, a choice and the signals."""
        super().__init__()
        state, choice, signals = widths
        self._widths = [state, state, choice, signals, 1, 1, 1]
        self._discount = discount
        self.register_buffer("rows", torch.zeros(max(capacity, simulations), sum(self._widths)))
        self.register_buffer("written", torch.zeros((), dtype=torch.long))
        self.register_buffer("pending", torch.zeros(window, simulations, sum(self._widths)))
        self.register_buffer("growing", torch.zeros(window, simulations, dtype=torch.bool))
        self.register_buffer("ticks", torch.zeros((), dtype=torch.long))
        self._parts = np.split(self.pending.numpy(), np.cumsum(self._widths)[:-1], axis=-1)

    def __len__(self) -> int:
        return min(int(self.written), len(self.rows))

    def add(
        self,
        states: Floats,
        skills: Ints,
        choices: Floats,
        signals: Floats,
        arrived: Floats,
        fell: Bools,
        cut: Bools,
        void: Bools,
    ) -> None:
        """One step of every simulation.

        `cut` ends the windows after this step, for a new episode or skill. `void` drops every
        window that holds this step.
        """
        first, last, choice, total, skill, weight, discount = self._parts
        growing, slot = self.growing.numpy(), int(self.ticks) % len(self.pending)
        first[slot], choice[slot], skill[slot, :, 0] = states, choices, skills
        total[slot], weight[slot], discount[slot], growing[slot] = 0, 0, 1, True
        if void.any():
            weight[growing & void] = 0
            growing[:, void] = False
        on = growing[..., None]
        np.copyto(last, arrived, where=on)
        np.add(total, discount * signals, out=total, where=on)
        np.add(weight, discount, out=weight, where=on)
        np.multiply(discount, (self._discount * ~fell)[:, None], out=discount, where=on)
        growing[:, cut | fell] = False

        self.ticks += 1
        oldest = int(self.ticks) % len(self.pending)
        ready = self.pending.numpy()[oldest][weight[oldest, :, 0] > 0]
        self.rows.numpy()[(int(self.written) + np.arange(len(ready))) % len(self.rows)] = ready
        self.written += len(ready)

    def sample(self, size: int, device: torch.device) -> Batch:
        rows = self.rows.index_select(0, torch.randint(len(self), (size,))).to(device)
        states, after, choices, total, skills, weights, discounts = rows.split(self._widths, 1)
        return Batch(
            states,
            after,
            choices,
            total / weights,
            skills[:, 0].long(),
            weights[:, 0],
            discounts[:, 0],
        )
