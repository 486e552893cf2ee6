"""The action servers: goal handles in, feedback and results out."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from diayn_skills.action import ExecuteSkill, Imitate, RunTask
from rclpy.action import ActionServer, CancelResponse
from rclpy.task import Future

from diayn_ros.decisions import Decision, ErrorCode
from diayn_serving.executor import Progress

# rclpy keeps results for 900 s by default, and each one that it keeps slows every new goal.
_RESULT_TIMEOUT_S = 30
_ACTIONS = {"~/execute_skill": ExecuteSkill, "~/run_task": RunTask, "~/imitate": Imitate}


@dataclass(eq=False)
class Goal:
    action: Any
    handle: Any
    done: Future = field(default_factory=Future)


def _task_progress(goal: Goal, progress: Progress) -> dict[str, Any]:
    fields = {"reached": progress.reached, "distance": progress.distance}
    return fields if goal.action is RunTask else {}


class GoalServer:
    """Accepts every goal, since a rejection could not say why. Nothing loops inside a goal."""

    def __init__(
        self, node: Any, on_goal: Callable[[Goal], None], on_cancel: Callable[[Goal], None]
    ) -> None:
        self._node, self._on_goal, self._on_cancel = node, on_goal, on_cancel
        self._open: dict[bytes, Goal] = {}
        self._servers = [
            ActionServer(
                node,
                action,
                name,
                partial(self._execute, action),
                cancel_callback=self._cancel,
                result_timeout=_RESULT_TIMEOUT_S,
            )
            for name, action in _ACTIONS.items()
        ]

    async def _execute(self, action: Any, handle: Any) -> Any:
        key = bytes(handle.goal_id.uuid)
        goal = self._open[key] = Goal(action, handle, Future(executor=self._node.executor))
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

    def report(self, decision: Decision[Goal]) -> None:
        if decision.feedback:
            goal, progress, steps_done = decision.feedback
            more = _task_progress(goal, progress)
            if goal.action is Imitate:
                more["resting"] = progress.resting
            feedback = goal.action.Feedback(skill=progress.name, steps_done=steps_done, **more)
            goal.handle.publish_feedback(feedback)
        for result in decision.results:
            message = result.goal.action.Result(
                error_code=int(result.code),
                error_msg=result.message,
                steps_done=result.steps_done,
                model_version=result.version,
                **_task_progress(result.goal, result.progress),
            )
            result.goal.done.set_result(message)
