"""The `diayn-node`, `diayn-sim` and `diayn-guard` commands."""

from diayn_serving.refusals import one_line_refusals


def node() -> None:
    with one_line_refusals():
        from diayn_ros.lanes import Lanes
        from diayn_ros.node import SkillNode
        from diayn_ros.process import spin

        spin(SkillNode, Lanes)


def simulator() -> None:
    with one_line_refusals():
        from diayn_ros.process import spin
        from diayn_ros.simulator import SimulatorNode

        spin(SimulatorNode)


def guard() -> None:
    with one_line_refusals():
        from diayn_ros.guard_node import GuardNode
        from diayn_ros.process import spin

        spin(GuardNode)
