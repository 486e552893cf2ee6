"""What the node says about itself: its catalogue, its diagnostics, and the expert's skill."""

from collections.abc import Sequence
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from diayn_skills.msg import Catalogue, InferredSkill
from rclpy.qos import DurabilityPolicy, QoSProfile

from diayn_serving.calls import Inference, ModelInfo


class Status:
    def __init__(self, node: Any) -> None:
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._node = node
        self._catalogue = node.create_publisher(Catalogue, "~/catalogue", latched)
        self._diagnostics = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._inferred = node.create_publisher(InferredSkill, "~/inferred_skill", 10)
        self.publishers = [self._catalogue, self._diagnostics, self._inferred]

    def _stamped(self, message: Any) -> Any:
        message.header.stamp = self._node.get_clock().now().to_msg()
        return message

    def announce(self, info: ModelInfo, order: Sequence[int]) -> None:
        message = Catalogue(
            robot=info.name,
            model_version=info.version,
            rate_hz=info.rate_hz,
            command_mode=info.command_mode,
            command_joints=[info.actuator_names[at] for at in order],
            skills=info.skill_names,
            tasks=info.task_names,
        )
        self._catalogue.publish(message)

    def diagnose(self, robot: str, fault: str, warnings: list[str], **values: object) -> None:
        level = DiagnosticStatus.WARN if warnings else DiagnosticStatus.OK
        status = DiagnosticStatus(
            level=DiagnosticStatus.ERROR if fault else level,
            name=f"{self._node.get_fully_qualified_name()}: supervisor",
            message=fault or "; ".join(warnings) or "OK",
            hardware_id=robot,
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
        self._diagnostics.publish(self._stamped(DiagnosticArray(status=[status])))

    def tell(self, seen: Inference | str, version: str) -> None:
        """The expert's skill, or why there is none."""
        message = InferredSkill(model_version=version)
        if isinstance(seen, str):
            message.error_msg = seen
            self._node.get_logger().warning(seen, throttle_duration_sec=10.0)
        else:
            message.skill, message.known, message.view = seen.name, seen.known, seen.view
            message.probabilities = list(seen.probabilities)
        self._inferred.publish(self._stamped(message))
