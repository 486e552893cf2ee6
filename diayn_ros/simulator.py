"""A bundle's robot in MuJoCo, in real time, on the topics of a real one."""

import math
from typing import Any

import numpy as np
from nav_msgs.msg import Odometry
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.time import Time
from sensor_msgs.msg import Imu, JointState
from std_msgs.msg import Float64MultiArray
from std_srvs.srv import Trigger

from diayn_ros import messages
from diayn_ros.process import MODEL_HELP, declare, given_model
from diayn_serving.bundle import Bundle
from diayn_serving.errors import InvalidInputError
from diayn_serving.ros_messages import IMU, ODOMETRY
from diayn_training.simulation.world import World

_TRIAL_S = 5.0


class SimulatorNode(Node):  # type: ignore[misc]
    """Each control period it steps under the newest command, then publishes the state."""

    def __init__(self) -> None:
        super().__init__("diayn_sim")
        declare(self, "model", "", MODEL_HELP, read_only=True)
        seed = declare(self, "seed", 0, "For the robot's start.", read_only=True)
        about = "The task whose scenery to set up, or 'none'. Empty is the first that has any."
        scenery = declare(self, "scenery", "", about, read_only=True)
        bundle = Bundle(given_model(self))
        tasks = [] if scenery == "none" else [bundle.task(scenery)] if scenery else None
        scenes = (t.rules.scenery for t in (bundle.manifest.tasks if tasks is None else tasks))
        world = World.of_bundle(bundle).with_scenery(next(filter(None, scenes), ()))
        self._robot = robot = world.robot
        if robot.base == "none":
            raise InvalidInputError(f"{robot.name} has no MuJoCo model to simulate.")
        rng = np.random.default_rng(abs(seed))
        self._simulation = world.simulation(1, rng, randomized=False, threads=1)
        servos = robot.command_mode == "position"
        self._idle = np.array([actuator.home * servos for actuator in robot.actuators])
        self._needs_holding = self._falls_when_idle()
        self._start()

        self._joints = self.create_publisher(JointState, "joint_states", 10)
        self._base = []
        if robot.base == "free":
            self._base = [
                (self.create_publisher(Imu, IMU, 10), messages.imu_message),
                (self.create_publisher(Odometry, ODOMETRY, 10), messages.odometry_message),
            ]
        self.create_subscription(Float64MultiArray, "commands", self._on_command, 1)
        self.create_service(Trigger, "~/reset", self._on_reset)
        self._stamp_ns = self.get_clock().now().nanoseconds
        self.create_timer(robot.period_s, self._step, clock=Clock(clock_type=ClockType.STEADY_TIME))
        self.get_logger().info(f"Simulating {robot.name} at {robot.rate_hz:g} Hz")

    def _falls_when_idle(self) -> bool:
        simulation = self._simulation
        for _ in range(math.ceil(_TRIAL_S * self._robot.rate_hz)):
            simulation.advance(self._idle[None])
            if simulation.endings(simulation.state()).fell[0]:
                return True
        return False

    def _start(self) -> None:
        self._simulation.reset(np.array([0]))
        self._command = self._idle
        # As a person would hold a robot that has to balance, until it is given a command.
        self._held = self._needs_holding

    def _on_reset(self, _: Any, response: Any) -> Any:
        self._start()
        response.success = True
        return response

    def _on_command(self, message: Float64MultiArray) -> None:
        command = np.array(message.data)
        if command.shape == self._idle.shape and np.isfinite(command).all():
            self._command = command
            self._held &= bool((command == self._idle).all())
        else:
            complaint = f"Ignored a command that is not {len(self._idle)} finite numbers"
            self.get_logger().error(complaint, throttle_duration_sec=1.0)

    def _step(self) -> None:
        if not self._held:
            self._simulation.advance(self._command[None])
        state = self._simulation.state().row(0)
        # Simulated time: on an overloaded machine it falls behind, and the steps stay even.
        self._stamp_ns += round(1e9 * self._robot.period_s)
        stamp = Time(nanoseconds=self._stamp_ns).to_msg()
        # The joints go last, because they set off the node's control step.
        outgoing = [(publisher, make(state)) for publisher, make in self._base]
        outgoing.append(
            (self._joints, messages.joint_state_message(state, self._robot.joint_names))
        )
        for publisher, message in outgoing:
            message.header.stamp = stamp
            publisher.publish(message)

    def wind_down(self, _: Any) -> None:
        """A simulated robot needs no last command."""
