"""A robot and a task together: a batch of episodes that start and end at the same time."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from envs.approach import LONGEST_SERVO_LAG
from envs.episodes.drive import Drive
from envs.episodes.imperfections import IDEAL, Imperfections
from envs.episodes.sensors import Sensors
from envs.robots.robot import Robot, within
from envs.simulation.physics import TIMESTEP
from envs.simulation.true_size import simulation_class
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
    period, and their gain is off by up to half of it. Where a task has approaches, the thesis
    set-up's velocity servos also lag as position servos do. `imperfections` change what is sensed
    and how the arm moves; rewards and success are always judged on the true state. With
    `vary_latency`, each episode draws its latency evenly from 0 to theirs.

    At true size, commands are held to the joints' acceleration limits. An episode in which the arm
    has made a safety stop has failed, and earns nothing more.
    """

    def __init__(
        self,
        task: type[Task],
        robot: Robot,
        count: int,
        reward: Reward = "shaped",
        refinement: int = 1,
        servo_spread: float = 0.0,
        imperfections: Imperfections = IDEAL,
        vary_latency: bool = False,
    ) -> None:
        if robot.arm.planar and not task.planar:
            raise ValueError(f"a two-joint arm cannot do {task.__name__}")
        if robot.setup.name not in task.setups:
            raise ValueError(f"{task.__name__} does not run in the {robot.setup.name} set-up")
        task = task.in_setup(robot.setup)
        if lacking := [name for name in task.freedoms if name not in robot.setup.freedoms]:
            raise ValueError(
                f"{task.__name__} needs the tool's {' and '.join(lacking)}; mount the arm with"
                " place(arm, setup.turning(task.freedoms))"
            )
        self.robot = robot
        self.count = count
        self.simulation = simulation_class(robot)(
            robot, count, task.tool, task.scene, refinement, task.plain_scene
        )
        # A command that is later than the episode is long never arrives, and need not be kept.
        latency = min(imperfections.latency, task.steps * CONTROL_PERIOD)
        imperfections = imperfections.model_copy(update={"latency": latency})
        self._drive = Drive(self.simulation, len(task.switches), imperfections)
        self.task = task(self.simulation)
        self._reward = self.task.reward if reward == "shaped" else self.task.thesis_reward
        # With a row for each episode, since NumPy is slow to broadcast short rows.
        self._speeds = [np.tile(side * robot.chain.speed, (count, 1)) for side in (-1.0, 1.0)]
        self._servo_spread = servo_spread
        self._imperfections = imperfections
        self._vary_latency = vary_latency
        self.reset(np.random.default_rng(0))
        #: The size of each named part of `Sensed.task`, in order.
        self.layout = {name: part.shape[1] for name, part in self.task.observe().items()}

    def reset(self, rng: np.random.Generator) -> Sensed:
        """Start new episodes. The same `rng` gives the same ones on every robot."""
        self.simulation.reset(self.task.start(rng))
        self.task.reset(rng)
        self.simulation.refresh()
        self.servo_lag, gain = self._servo_spread * rng.uniform(-1, 1, (2, self.count, 1))
        if self._servo_spread and self.task.approaches and not self.robot.setup.true_size:
            extra = max(LONGEST_SERVO_LAG - self._servo_spread, 0)
            self.servo_lag += extra * (1 + self.servo_lag / self._servo_spread) / 2
        self._gain = 1 + gain / 2
        self._command = np.zeros((self.count, self.robot.arm.dof))
        flaws = self._imperfections
        share = rng.spawn(1)[0].random(self.count) if self._vary_latency else 1.0
        self._drive.reset(share * flaws.latency)
        exact = not (flaws.sensor_noise or flaws.encoder_noise or flaws.joint_offset)
        self._sensors = None if exact else Sensors(self.task, flaws, rng)
        return self._sense()

    def step(self, action: np.ndarray) -> tuple[Sensed, np.ndarray]:
        """Act for one control period; return what is sensed then, and the reward."""
        task, simulation, dof = self.task, self.simulation, self._command.shape[1]
        action = checked_action(action, (self.count, dof + len(task.switches)))
        command, asked = self._gain * action[:, :dof], action[:, dof:] > 0
        command += self.servo_lag * (self._command - command)
        command = np.minimum(np.maximum(command, self._speeds[0]), self._speeds[1])
        if true_size := self.robot.setup.true_size:
            most = self.robot.acceleration * CONTROL_PERIOD
            command = self._command + within(command - self._command, most)
        self._command = command
        if not task.switches:
            task.before_step(asked)
        for seconds, velocity, switches in self._drive.send(command, asked):
            if task.switches and switches is not None:
                task.before_step(switches)
            simulation.step(velocity, self._timestep(velocity), seconds)
        task.after_step()
        sensed, reward = self._sense(), self._checked_reward()
        if true_size:
            reward = np.where(simulation.stops == "", reward, np.minimum(reward, 0))
        return sensed, reward

    def _timestep(self, velocity: np.ndarray) -> np.ndarray | float:
        """The task's physics step. One that never shortens it needs no tip velocity."""
        if type(self.task).timestep is Task.timestep:
            return TIMESTEP
        return self.task.timestep(self.simulation.tip_velocity(velocity))

    def expert_action(self) -> np.ndarray:
        velocity, switches = self.task.expert()
        if velocity.shape[1] > 3 and velocity[:, ~self.task.setup.free].any():
            raise ValueError(
                f"{type(self.task).__name__}.expert() turns the tool in a way that its `freedoms`"
                ' do not name; declare it, as in freedoms = ("yaw",)'
            )
        q = self.simulation.joint_position
        return np.hstack([self.robot.joint_velocity(q, velocity, CONTROL_PERIOD), switches])

    def success(self) -> np.ndarray:
        """Whether each episode has succeeded: by the task's own rule, and with no safety stop."""
        success = self._for_each_episode("success", self.task.success())
        if success.dtype.kind not in "biu" or not np.isin(success, (0, 1)).all():
            raise ValueError(
                f"{type(self.task).__name__}.success() must return booleans, such as"
                f" `distance < 0.02`, and returned {success.dtype} values"
            )
        return success.astype(bool) & (self.simulation.stops == "")

    def outcomes(self) -> np.ndarray:
        """For each finished episode, `success` or its kind of failure."""
        stops = self.simulation.stops
        return np.where(self.success(), SUCCESS, np.where(stops == "", self.task.failure(), stops))

    def measures(self) -> dict[str, np.ndarray]:
        """The task's numbers for each finished episode, and at true size `peak_force_n`."""
        return self.task.measures() | self.simulation.measures()

    def _sense(self) -> Sensed:
        # The encoders are on the motors, and so do not see the backlash.
        position = self.simulation.joint_position + self._drive.slack
        velocity = self.simulation.joint_velocity + self._drive.slack_velocity
        parts = self.task.observe()
        for name, part in parts.items():
            if np.ndim(part) != 2 or len(part) != self.count:
                raise ValueError(
                    f"{type(self.task).__name__}.observe() must return arrays of shape"
                    f" ({self.count}, size), and its {name!r} has shape {np.shape(part)}"
                )
        if self._sensors:
            position, velocity = self._sensors.read_joints(position, velocity)
            parts = self._sensors.read_task(parts)
        task = np.concatenate(list(parts.values()), axis=1, dtype=np.float32)
        if not _finite(task):
            names = [name for name, part in parts.items() if not _finite(np.array(part, "f4"))]
            raise ValueError(f"{type(self.task).__name__}.observe() is not finite in {names}")
        return Sensed(position.astype(np.float32), velocity.astype(np.float32), task)

    def _checked_reward(self) -> np.ndarray:
        reward = self._for_each_episode(self._reward.__name__, self._reward())
        if not _finite(reward):
            raise ValueError(f"{type(self.task).__name__}.{self._reward.__name__}() is not finite")
        return reward

    def _for_each_episode(self, method: str, values: np.ndarray) -> np.ndarray:
        if np.shape(values) != (self.count,):
            raise ValueError(
                f"{type(self.task).__name__}.{method}() must return one value for each episode,"
                f" shape ({self.count},), and returned shape {np.shape(values)}"
            )
        return np.array(values)


def _finite(values: np.ndarray) -> bool:
    """On small arrays, counting is quicker than `all`."""
    return np.count_nonzero(np.isfinite(values)) == values.size


def checked_action(action: ArrayLike, shape: tuple[int, ...]) -> np.ndarray:
    """`action` as an array of exactly `shape`, so that no number is broadcast to other joints."""
    action = np.asarray(action)
    if action.shape != shape:
        raise ValueError(f"the action must have shape {shape}, and has shape {action.shape}")
    if not _finite(action):
        raise ValueError("the action is not finite")
    return action
