"""The ExecuteSkill action server: goal handles in, feedback and results out."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from diayn_skills.action import ExecuteSkill
from rclpy.action import ActionServer, CancelResponse
from rclpy.task import Future

from diayn_ros.supervisor import Decision, ErrorCode

# rclpy keeps results for 900 s by default, and each one that it keeps slows every new goal.
_RESULT_TIMEOUT_S = 30


@dataclass(eq=False)
class Goal:
    handle: Any
    done: Future = field(default_factory=Future)


class GoalServer:
    """Accepts every goal, since a rejection could not say why. Nothing loops inside a goal."""

    def __init__(
        self, node: Any, on_goal: Callable[[Goal], None], on_cancel: Callable[[Goal], None]
    ) -> None:
        self._node, self._on_goal, self._on_cancel = node, on_goal, on_cancel
        self._open: dict[bytes, Goal] = {}
        self._server = ActionServer(
            node,
            ExecuteSkill,
            "~/execute_skill",
            self._execute,
            cancel_callback=self._cancel,
            result_timeout=_RESULT_TIMEOUT_S,
        )

    async def _execute(self, handle: Any) -> Any:
        key = bytes(handle.goal_id.uuid)
        goal = self._open[key] = Goal(handle, Future(executor=self._node.executor))
        self._on_goal(goal)
        if handle.is_cancel_requested:
            self._on_cancel(goal)
        result = await goal.done
        del self._open[key]
        if result.error_code == ErrorCode.NONE:
            handle.succeed()
        elif handle.is_cancel_requested:
            handle.canceled()
        else:
            handle.abort()
        return result

    def _cancel(self, handle: Any) -> Any:
        if goal := self._open.get(bytes(handle.goal_id.uuid)):
            self._on_cancel(goal)
        return CancelResponse.ACCEPT

    def report(self, decision: Decision[Goal], version: str) -> None:
        if decision.feedback:
            goal, skill, steps_done = decision.feedback
            goal.handle.publish_feedback(ExecuteSkill.Feedback(skill=skill, steps_done=steps_done))
        for result in decision.results:
            message = ExecuteSkill.Result(
                error_code=int(result.code),
                error_msg=result.message,
                steps_done=result.steps_done,
                model_version=version,
            )
            result.goal.done.set_result(message)
