"""The sets of columns from which a robot's skills can be recognised."""

from diayn_serving.columns import ColumnReader
from diayn_training.simulation.world import World


def view_columns(world: World) -> dict[str, list[str]]:
    """By name, in order of preference. No view sees an action."""
    robot = world.robot
    sensed = [robot.observation_names[index] for index in robot.sensed]
    positions = [name for j in robot.actuator_names if (name := f"{j}.pos") in sensed]
    joints = positions + [name for j in robot.actuator_names if (name := f"{j}.vel") in sensed]
    velocity = [column.name for column in world.features if world.travels]
    base = []
    if robot.base in ("free", "planar"):
        carries = [n for n in sensed if n.startswith("base.") or robot.base == "planar"]
        measured = [
            column.name
            for column in world.features
            if "tip_position" not in ColumnReader(robot, [column]).sources
        ]
        base = [name for name in dict.fromkeys(carries + measured) if name not in joints]
    candidates = {
        "observation": sensed,
        "joints": joints,
        "base": base,
        "joint-positions": positions,
        "velocity": velocity,
    }
    views: dict[str, list[str]] = {}
    for name, columns in candidates.items():
        if columns and set(columns) not in map(set, views.values()):
            views[name] = columns
    return views
