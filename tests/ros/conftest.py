import itertools
import os
import platform
import time
import xml.etree.ElementTree as ET
from pathlib import Path

import pytest

from diayn_ros.decisions import ErrorCode
from diayn_ros.isolation import loopback_environment

os.environ.update(loopback_environment(), ROS_PYTHON_CHECK_FIELDS="1")
LAUNCH = Path(__file__).parents[2] / "launch"
_WITHOUT_ROS = ("test_guard.py", "test_rotations.py", "test_supervisor.py")
_NAMESPACES = (f"/test{number}" for number in itertools.count())


def pytest_ignore_collect(collection_path):
    has_wheels = (platform.system(), platform.machine()) == ("Linux", "x86_64")
    return None if has_wheels or collection_path.name in _WITHOUT_ROS else True


def described_nodes(path, given):
    """Each node of a launch file, with its parameters. The `launch` package is not on PyPI."""
    root = ET.parse(path).getroot()
    values = {arg.get("name"): arg.get("default") for arg in root.findall("arg")} | given

    def fill(text):
        for name, value in values.items():
            text = text.replace(f"$(var {name})", value)
        assert "$(var" not in text
        return text.replace("$(dirname)", str(path.parent))

    for node in root.findall("node"):
        assert node.get("pkg") == "diayn_skills"
        if fill(node.get("unless", "false")) == "false":
            given = {
                p.get("name", "file"): p.get("value", p.get("from")) for p in node.iter("param")
            }
            remaps = [
                f"{remap.get('from')}:={fill(remap.get('to'))}" for remap in node.iter("remap")
            ]
            yield node.get("exec"), {k: fill(v) for k, v in given.items()} | {"remaps": remaps}
    for include in root.findall("include"):
        passed = {arg.get("name"): fill(arg.get("value")) for arg in include.findall("arg")}
        yield from described_nodes(Path(fill(include.get("file"))), passed)


class Robot:
    """A user's node, in a namespace of its own with the processes that it starts."""

    def __init__(self, start):
        import rclpy
        from diayn_skills.action import ExecuteSkill
        from rclpy.action import ActionClient
        from rclpy.executors import SingleThreadedExecutor
        from sensor_msgs.msg import JointState
        from std_msgs.msg import Float64MultiArray

        self.namespace, self._start, self.processes = next(_NAMESPACES), start, []
        self.node = node = rclpy.create_node("user", namespace=self.namespace)
        self.executor = SingleThreadedExecutor()
        self.executor.add_node(node)
        self.states, self.commands, self.feedback = [], [], []
        node.create_subscription(JointState, "joint_states", self.states.append, 100)
        node.create_subscription(
            Float64MultiArray, "commands", lambda m: self.commands.append(list(m.data)), 100
        )
        self.action = ActionClient(node, ExecuteSkill, "diayn/execute_skill")
        self._goal, self._others = ExecuteSkill.Goal, {}

    def launch(self, name, model="builtin:half-cheetah", remaps=(), file=None, **parameters):
        words = ["--ros-args", "-r", f"__ns:={self.namespace}"]
        words += ["--params-file", file] if file else []
        for key, value in (parameters | {"model": model}).items():
            words += ["-p", f"{key}:={value}"]
        for remap in remaps:
            words += ["-r", remap]
        self.processes.append(self._start(name, *words))
        return self.processes[-1]

    def until(self, condition, timeout_s=60):
        deadline = time.monotonic() + timeout_s
        while not condition():
            assert time.monotonic() < deadline, "timed out"
            self.executor.spin_once(timeout_sec=0.02)

    def wait(self, future):
        self.until(future.done)
        return future.result()

    def listen(self, states):
        self.until(self.action.server_is_ready)
        self.states.clear()
        self.until(lambda: len(self.states) >= states)

    def connect(self):
        """Wait until the node has found the robot, which only a goal can tell."""

        def ready():
            self.listen(5)
            return self.run(0, 1).error_code != ErrorCode.NOT_READY

        self.until(ready)
        self.listen(5)
        self.feedback.clear()

    def send(self, skill, steps):
        self.until(self.action.server_is_ready)
        goal = self._goal(skill=str(skill), steps=steps)
        return self.wait(
            self.action.send_goal_async(goal, lambda m: self.feedback.append(m.feedback))
        )

    def ask(self, kind, name, **fields):
        """Send a goal to another of the node's actions."""
        from rclpy.action import ActionClient

        if name not in self._others:
            self._others[name] = ActionClient(self.node, kind, f"diayn/{name}")
        self.until(self._others[name].server_is_ready)
        note = lambda message: self.feedback.append(message.feedback)  # noqa: E731
        return self.wait(self._others[name].send_goal_async(kind.Goal(**fields), note))

    def result(self, handle):
        return self.wait(handle.get_result_async())

    def run(self, skill, steps):
        return self.result(self.send(skill, steps)).result

    def call(self, kind, name, request=None):
        client = self.node.create_client(kind, name)
        self.until(client.service_is_ready)
        return self.wait(client.call_async(request or kind.Request()))

    def listen_to(self, kind, topic, qos=10):
        heard = []
        self.node.create_subscription(kind, topic, heard.append, qos)
        return heard

    def preflight(self, condition):
        """The first answer whose message meets the condition: discovery takes a moment."""
        from std_srvs.srv import Trigger

        client, answers = self.node.create_client(Trigger, "diayn/preflight"), []
        self.until(client.service_is_ready)

        def met():
            # A server that has not yet discovered this client drops its answer.
            answers.append(client.call_async(Trigger.Request()))
            self.executor.spin_until_future_complete(answers[-1], 2.0)
            return answers[-1].done() and condition(answers[-1].result().message)

        self.until(met)
        return answers[-1].result()

    def launch_file(self, name, **arguments):
        for executable, parameters in described_nodes(LAUNCH / name, arguments):
            # A busy test machine is no fault. Later values win over those in a file.
            patient = {"stale_periods": 40.0, "guard_timeout_s": 2.0}
            self.launch(executable, **parameters, **(patient if "file" in parameters else {}))

    def position(self, joint):
        return self.states[-1].position[self.states[-1].name.index(joint)]

    def close(self):
        for process in self.processes:
            process.kill()
            process.wait()
        for client in (self.action, *self._others.values()):
            client.destroy()
        self.executor.shutdown()
        self.node.destroy_node()


@pytest.fixture(scope="session")
def _context():
    import rclpy
    from rclpy.signals import SignalHandlerOptions

    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    yield
    rclpy.shutdown()


@pytest.fixture
def robot(_context, start):
    user = Robot(start)
    yield user
    user.close()


other_robot = pytest.fixture(robot.__wrapped__)
