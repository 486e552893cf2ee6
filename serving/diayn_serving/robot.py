"""What serving knows about a robot: its joints, what the policy observes, and its commands."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, PositiveFloat, model_serializer

Bounds = tuple[float | None, float | None]
"""Lowest and highest allowed value. None leaves that side open."""


class Record(BaseModel):
    """Immutable data from a file. Unknown keys and non-finite numbers are errors."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Joint(Record):
    """A hinge (rad) or slide (m) joint, driven or not."""

    name: str
    unit: Literal["rad", "m"]
    range: Bounds = (None, None)


class Actuator(Record):
    """One action, and the command it becomes: `offset + scale * action`, within `range`.

    Commands are joint positions (rad, m) or efforts (N m, N), as `Robot.command_mode` says.
    """

    joint: str
    offset: float
    scale: float
    range: tuple[float, float]
    home: float = 0.0
    """The joint's position in the home pose."""
    stiffness: float = 0.0
    damping: float = 0.0
    effort_limit: float | None = None
    rate_limit: float | None = None
    """The most that the policy changes the command in a second."""


class Column(Record):
    """One named number that is worked out from robot state."""

    name: str
    unit: str
    frame: str
    clip: PositiveFloat | None = None
    """Values are held within plus and minus this."""
    wrap: PositiveFloat | None = None
    """Values are taken modulo this, from 0 up to it, before any clip."""

    @model_serializer(mode="wrap")
    def _without_unused_wrap(self, serialize: Any) -> dict[str, Any]:
        """So that a robot whose software has no `wrap` takes the bundles that need none."""
        return {k: v for k, v in serialize(self).items() if k != "wrap" or v is not None}


class Robot(Record):
    """The contract between a policy and the machine that it drives."""

    name: str
    rate_hz: PositiveFloat
    base: Literal["free", "planar", "fixed", "none"]
    """`planar` moves on undriven joints. `none` is a Gymnasium environment, with no joints."""
    command_mode: Literal["position", "effort", "none"]
    pd_loop: Literal["driver", "none"]
    """Who turns a position command into effort, with the actuators' gains."""
    rest: Literal["home", "hold", "zero_effort"]
    """The command between goals and after a fault: the home pose, the last pose, or no effort."""
    joints: tuple[Joint, ...]
    actuators: tuple[Actuator, ...]
    observation: tuple[Column, ...]
    upright: dict[str, Bounds] = {}
    """The robot has fallen when one of these columns leaves its bounds."""

    @property
    def period_s(self) -> float:
        return 1.0 / self.rate_hz

    @property
    def joint_names(self) -> list[str]:
        return [joint.name for joint in self.joints]

    @property
    def actuator_names(self) -> list[str]:
        return [actuator.joint for actuator in self.actuators]

    @property
    def action_ranges(self) -> list[tuple[float, float]]:
        """Within ±1, but a Gymnasium environment's actions are in its own units."""
        return [a.range if self.command_mode == "none" else (-1.0, 1.0) for a in self.actuators]

    @property
    def observation_names(self) -> list[str]:
        return [column.name for column in self.observation]

    @property
    def sensed(self) -> list[int]:
        """The observation's columns that a discriminator may see: no past action, and none that is
        wrapped, which says where the robot is and not what it does."""
        columns = enumerate(self.observation)
        return [index for index, c in columns if c.frame != "action" and c.wrap is None]
