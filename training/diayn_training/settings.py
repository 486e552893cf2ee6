"""Everything that decides what a run learns. Times are in seconds, so that they suit any rate."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from diayn_serving.robot import Record

MAX_SKILLS = 1000


class Settings(Record):
    objective: str = "anchored"
    skills: int = Field(16, ge=2, le=MAX_SKILLS)
    seed: int = Field(0, ge=0, lt=2**63)
    device: Literal["cpu", "cuda"] = "cpu"

    checkpoint_s: PositiveFloat = 60.0

    simulations: PositiveInt = 128
    steps_per_update: PositiveInt = 32
    batch: PositiveInt = 256
    replay: PositiveInt = 500_000
    warmup_steps: PositiveInt = 12_800
    episode_s: PositiveFloat = 20.0
    skill_s: NonNegativeFloat = 5.0
    """The mean time until a skill is drawn again within an episode. 0 is never."""

    width: PositiveInt = 128
    learning_rate: PositiveFloat = 1e-3
    final_learning_rate: PositiveFloat = 1e-4
    horizon_s: PositiveFloat = 2.0
    discount: float | None = Field(None, gt=0, lt=1)
    """For each step. None is the one that gives `horizon_s`."""
    window_s: NonNegativeFloat = 0.1
    """The length of a multi-step return. 0 is one step."""
    target_rate: PositiveFloat = 0.02
    entropy_scale: NonNegativeFloat | None = None
    """A fixed alpha. None learns the one that gives `entropy`."""
    entropy: float = -0.2
    final_entropy: float = -1.0

    discriminator_updates: PositiveInt = 2000
    """For the exported discriminator, which is fitted when learning has ended."""
    bfloat16: bool = True
    """Multiply in bfloat16 while learning, on a processor that does so natively."""
    x: dict[str, float] = {}
