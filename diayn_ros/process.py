"""Running a node as a process."""

import gc
import signal
import threading
from collections.abc import Callable
from typing import Any

import rclpy
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.exceptions import ParameterException
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from diayn_serving.errors import InvalidInputError

MODEL_HELP = "A bundle's folder, a repository, or builtin:NAME."


def declare(node: Any, name: str, default: Any, description: str, read_only: bool = False) -> Any:
    descriptor = ParameterDescriptor(description=description, read_only=read_only)
    try:
        return node.declare_parameter(name, default, descriptor).value
    except ParameterException as error:
        raise InvalidInputError(str(error)) from error


def given_model(node: Any) -> str:
    if not (source := node.get_parameter("model").value):
        raise InvalidInputError(
            f"Set the model parameter: --ros-args -p model:=MODEL. {MODEL_HELP}"
        )
    return source


def _one_lane(node: Any) -> Any:
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    return executor


def spin(make_node: Callable[[], Any], make_executor: Callable[[Any], Any] = _one_lane) -> None:
    """Until SIGINT or SIGTERM. The node's `wind_down` then runs while it can still publish."""
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    # After rclpy's own handlers have run, nothing can be published.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        node = make_node()
        executor = make_executor(node)
        # A full collection would walk all that the imports made, and stall a control period.
        gc.collect()
        gc.freeze()
        try:
            while not stop.is_set():
                executor.spin_once(timeout_sec=0.1)
        finally:
            node.wind_down(executor)
            node.destroy_node()
    finally:
        rclpy.shutdown()
