"""Everything that decides what a run learns. Times are in seconds, so that they suit any rate."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from diayn_serving.robot import Record

Share = Annotated[float, Field(ge=0, le=1)]


class Settings(Record):
    objective: str = "anchored"
    skills: Annotated[int, Field(ge=2, le=1000)] = 16
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 0
    device: Literal["cpu", "cuda"] = "cpu"
    checkpoint_s: PositiveFloat = 60.0

    # Experience
    simulations: Annotated[int, Field(gt=0, le=16_384)] = 128
    warmup_steps: PositiveInt = 12_800
    """Of random actions, before learning starts."""
    episode_s: PositiveFloat = 20.0
    skill_s: NonNegativeFloat = 3.0
    """The mean time until a skill is drawn again within an episode. 0 is never. It is halved for
    a robot that travels at a steady pace, which needs no long run-up."""
    noise_s: NonNegativeFloat = 0.04
    """How long exploration noise persists. At a high rate, white noise averages out."""
    draft_share: Share = 0.75
    """For this share of the run, cheaper physics stands in for Runge-Kutta and elliptic cones."""
    replay: Annotated[int, Field(gt=0, le=20_000_000)] = 250_000

    # SAC
    width: Annotated[int, Field(gt=0, le=4096)] = 128
    batch: Annotated[int, Field(gt=0, le=65_536)] = 512
    steps_per_update: PositiveInt = 64
    actor_every: PositiveInt = 2
    """The actor and the target critics change in one update of this many."""
    learning_rate: PositiveFloat = 2e-3
    final_learning_rate: PositiveFloat = 1e-4
    """Reached over the second half of the run."""
    horizon_s: PositiveFloat = 1.5
    discount: Annotated[float, Field(gt=0, lt=1)] | None = None
    """For each step. None is the one that gives `horizon_s`."""
    window_s: Annotated[float, Field(ge=0, le=10)] = 0.1
    """The length of a multi-step return. 0 is one step."""
    target_rate: Share = 0.05
    entropy_scale: PositiveFloat | None = None
    """A fixed alpha. None learns the one that holds `entropy`."""
    entropy: float = 0.1
    final_entropy: float = -0.8
    """For each action, in nats, at the start and at the end of the run."""
    bfloat16: bool = True
    """Multiply in bfloat16 while learning, on a processor that does so natively."""

    # The default objective
    anchor_width: PositiveFloat = 0.3
    fall_cost: NonNegativeFloat = 10.0
    """The most that a fall comes to cost, in seconds of unit reward."""
    tolerated_falls: NonNegativeFloat = 0.03
    """In ten seconds of exploring. The cost of a fall grows only while there are more."""
    lean_cost: NonNegativeFloat = 6.0
    """At the very edge of `upright`, and a quarter of it at a fast pace. It warns of a fall, which
    is too rare to learn much from."""
    turn_cost: NonNegativeFloat = 2.5
    lead: NonNegativeFloat = 2.5
    """At a fast pace, the outermost anchors' speed as a multiple of what their skills reach."""

    # METRA
    metra_scale: PositiveFloat = 1.0
    """On its reward."""

    discriminator_updates: PositiveInt = 6000
    """For the exported discriminator, which is fitted when learning has ended."""
