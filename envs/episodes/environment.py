"""A robot and a task together: a batch of episodes that start and end at the same time."""

from typing import Literal, NamedTuple

import numpy as np

from envs.robots.robot import Robot
from envs.simulation.physics import Simulation
from envs.task import SUCCESS, Task
from envs.workspace import CONTROL_PERIOD

Reward = Literal["shaped", "thesis"]


class Sensed(NamedTuple):
    """Everything that the sensors report, with a row for each episode."""

    joint_position: np.ndarray
    joint_velocity: np.ndarray
    task: np.ndarray


class Environment:
    """An action is the joint velocities in rad/s, followed by the task's switches.

    `servo_spread` makes each episode's servos imperfect in their own way, so that a module trained
    on them cannot rely on one arm's response: they lag or lead by up to that share of a control
    period, and their gain is off by up to half of it.
    """

    def __init__(
        self,
        task: type[Task],
        robot: Robot,
        count: int,
        reward: Reward = "shaped",
        refinement: int = 1,
        servo_spread: float = 0.0,
    ) -> None:
        if robot.arm.planar and not task.planar:
            raise ValueError(f"a two-joint arm cannot do {task.__name__}")
        self.robot = robot
        self.count = count
        self.simulation = Simulation(robot, count, task.tool, task.scene, refinement)
        self.task = task(self.simulation)
        self._reward = self.task.reward if reward == "shaped" else self.task.thesis_reward
        self._servo_spread = servo_spread
        self.reset(np.random.default_rng(0))
        #: The size of each named part of `Sensed.task`, in order.
        self.layout = {name: part.shape[1] for name, part in self.task.observe().items()}

    def reset(self, rng: np.random.Generator) -> Sensed:
        """Start new episodes. The same `rng` gives the same ones on every robot."""
        self.simulation.reset(self.task.start(rng))
        self.task.reset(rng)
        self.simulation.refresh()
        self.servo_lag, gain = self._servo_spread * rng.uniform(-1, 1, (2, self.count, 1))
        self._gain = 1 + gain / 2
        self._command = np.zeros((self.count, self.robot.arm.dof))
        return self._sense()

    def step(self, action: np.ndarray) -> tuple[Sensed, np.ndarray]:
        """Act for one control period; return what is sensed then, and the reward."""
        if not np.isfinite(action).all():
            raise ValueError("the action is not finite")
        dof, speed = self.robot.arm.dof, self.robot.chain.speed
        command = self._gain * action[:, :dof]
        command = (command + self.servo_lag * (self._command - command)).clip(-speed, speed)
        self._command = command
        self.task.before_step(action[:, dof:] > 0)
        self.simulation.step(command, self.task.timestep(self.simulation.tip_velocity(command)))
        self.task.after_step()
        return self._sense(), self._reward()

    def expert_action(self) -> np.ndarray:
        tip_velocity, switches = self.task.expert()
        q = self.simulation.joint_position
        return np.hstack([self.robot.joint_velocity(q, tip_velocity, CONTROL_PERIOD), switches])

    def outcomes(self) -> np.ndarray:
        """For each finished episode, `success` or its kind of failure."""
        return np.where(self.task.success(), SUCCESS, self.task.failure())

    def _sense(self) -> Sensed:
        return Sensed(
            self.simulation.joint_position.astype(np.float32),
            self.simulation.joint_velocity.astype(np.float32),
            np.concatenate(list(self.task.observe().values()), axis=1, dtype=np.float32),
        )
