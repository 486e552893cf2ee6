"""What the ROS graph shows to be wrong with the node's topics."""

from collections.abc import Iterable
from typing import Any

from rclpy.duration import Infinite
from rclpy.qos import LivelinessPolicy, QoSCompatibility, QoSProfile, qos_check_compatible

from diayn_ros.guard import ALARM

_UNNAMED = "_NODE_NAME_UNKNOWN_"


def _name(endpoint: Any) -> str:
    return f"{endpoint.node_namespace.rstrip('/')}/{endpoint.node_name}"


def _others(node: Any, endpoints: Iterable[Any]) -> list[Any]:
    """Those that are not a guard's. One that is only half discovered could still be."""
    guards = {_name(e) for e in node.get_publishers_info_by_topic(node.resolve_topic_name(ALARM))}
    return [e for e in endpoints if e.node_name != _UNNAMED and _name(e) not in guards]


def rivals(node: Any, publisher: Any) -> list[str]:
    """A problem, if anything else publishes on this publisher's topic."""
    topic = publisher.topic_name
    # Counting is far quicker than listing, and this runs beside the control loop.
    if node.count_publishers(topic) == 1 + node.count_publishers(node.resolve_topic_name(ALARM)):
        return []
    names = [_name(e) for e in _others(node, node.get_publishers_info_by_topic(topic))]
    if (own := node.get_fully_qualified_name()) in names:
        names.remove(own)
    if not names:
        return []
    dead = " (a node that was killed is listed for up to 20 s)" * (own in names)
    return [f"{topic} is also published by {', '.join(sorted(names))}{dead}"]


def _as_discovered(ours: Any) -> Any:
    """Discovery spells the defaults out, and the check takes those for demands."""
    return QoSProfile(
        depth=ours.depth,
        reliability=ours.reliability,
        durability=ours.durability,
        deadline=Infinite,
        liveliness=LivelinessPolicy.AUTOMATIC,
        liveliness_lease_duration=Infinite,
    )


def _mismatch(topic: str, other: Any, kind: Any, offered: Any, requested: Any) -> list[str]:
    wanted = f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"
    if other.topic_type != wanted:
        return [f"{_name(other)} has {topic} as {other.topic_type}, and not as {wanted}"]
    verdict, reason = qos_check_compatible(offered, requested)
    if verdict == QoSCompatibility.ERROR:
        reason = reason.replace("ERROR: ", "").partition("WARNING")[0].rstrip("; ")
        return [f"the QoS of {_name(other)} on {topic} does not match: {reason}"]
    return []


def mismatches(node: Any, publisher: Any, subscriptions: Iterable[Any]) -> list[str]:
    """Endpoints that have the right topic, but that DDS will not connect to ours."""
    problems = []
    for ours in subscriptions:
        for other in node.get_publishers_info_by_topic(ours.topic_name):
            qos = other.qos_profile, _as_discovered(ours.qos_profile)
            problems += _mismatch(ours.topic_name, other, ours.msg_type, *qos)
    topic = publisher.topic_name
    listeners = _others(node, node.get_subscriptions_info_by_topic(topic))
    for other in listeners:
        qos = _as_discovered(publisher.qos_profile), other.qos_profile
        problems += _mismatch(topic, other, publisher.msg_type, *qos)
    return problems if listeners else [*problems, f"no controller listens to {topic}"]
