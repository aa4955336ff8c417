"""An arm task as a plant. Its policy commands the tool's velocity, through inverse kinematics."""

from collections.abc import Mapping
from itertools import chain

import numpy as np

from envs.episodes.delay import LONGEST_DELAY, Delayed, Observation
from envs.episodes.environment import Environment
from envs.episodes.offsets import named_parts, squashed_offsets
from envs.plants.plant import Outcome, Parameter, Plant
from envs.robots.robot import Robot
from envs.task import Task
from envs.workspace import CONTROL_PERIOD

#: The tool's speed along each axis at an action of 1, in m/s.
_TOP_SPEED = np.array([0.3, 0.7, 0.3])
#: The policy sees its own commands, summed with each of these fades, to make up for any delay.
_FADES = np.array([0.0, 0.5, 0.75, 0.88])[:, None, None]


def arm_parameters(task: type[Task]) -> dict[str, Parameter]:
    """`friction` multiplies every contact's. `servo_lag` is the share of the last command that
    lingers in the next, and `delay` is in seconds, rounded to whole steps.
    """
    return {
        "friction": Parameter((0.05, 1.0), (0.01, 10.0), 1.0),
        "servo_lag": Parameter((0.0, 0.5), (0.0, 0.95), 0.0),
        "delay": Parameter((0.0, max(task.delays)), (0.0, LONGEST_DELAY), 0.0),
    }


class ArmTask(Plant):
    """Its episodes all last as long, so they start and step together whatever `rows` says."""

    memory = round(LONGEST_DELAY / CONTROL_PERIOD) + 1

    def __init__(self, task: type[Task], robot: Robot, count: int) -> None:
        self._environment = Environment(task.without_shortcuts(), robot, count)
        self.count, self.steps = count, self._environment.task.steps
        self.action_size = 3 + len(task.switches)
        self._delayed = Delayed(self._environment)
        self._sent = np.zeros((len(_FADES), count, 3))
        self._observation: Observation = self._delayed.reset(np.random.default_rng(0))

    def reset(
        self, rows: np.ndarray, values: Mapping[str, np.ndarray], rng: np.random.Generator
    ) -> None:
        simulation = self._environment.simulation
        friction = values["friction"][:, None] * simulation.model.geom_friction[:, 0]
        simulation.batch.expand("geom_friction")[:, :, 0] = friction
        delay = np.round(values["delay"] / CONTROL_PERIOD).astype(int)
        self._observation = self._delayed.reset(rng, delay)
        self._sent[:] = 0
        self._environment.servo_lag = values["servo_lag"][:, None]

    def observe(self) -> np.ndarray:
        environment, sensed = self._environment, self._observation
        jacobian = environment.robot.chain.forward(sensed.joint_position.astype(float)).jacobian
        tip_velocity = np.einsum("nij,nj->ni", jacobian[:, :3], sensed.joint_velocity)
        parts = named_parts(sensed.task, environment.layout.items())
        offsets = chain(*squashed_offsets(parts, environment.task.offsets))
        return np.hstack(
            [tip_velocity / _TOP_SPEED, sensed.task, *offsets, *self._sent], dtype=np.float32
        )

    def step(self, action: np.ndarray, rows: np.ndarray) -> Outcome:
        # The arm's own driver resolves the command, and its joint readings are not delayed.
        q, robot = self._environment.simulation.joint_position, self._environment.robot
        command = robot.joint_velocity(q, _TOP_SPEED * action[:, :3].clip(-1, 1), CONTROL_PERIOD)
        self._observation, reward = self._delayed.step(np.hstack([command, action[:, 3:]]))
        self._sent = _FADES * self._sent + action[:, :3].clip(-1, 1)
        return Outcome(reward, np.zeros(self.count, dtype=bool))

    def measures(self) -> dict[str, np.ndarray]:
        measures = self._environment.measures()
        scalars = {name: values for name, values in measures.items() if values.ndim == 1}
        return scalars | {"success_rate": self._environment.success().astype(float)}
