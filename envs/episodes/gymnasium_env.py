"""A robot and a task behind Gymnasium's interfaces: one episode at a time, or a batch."""

from collections.abc import Callable, Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from envs.episodes.delay import Observation
from envs.episodes.environment import checked_action
from envs.episodes.flat import FlatEpisodes, JointSpaces, Spaces
from envs.robots.arm import Arm, builtin_arm
from envs.robots.placement import place
from envs.robots.robot import Robot
from envs.simulation.staging import camera, staged_model
from envs.simulation.viewfinder import Viewfinder
from envs.task import Task
from envs.tasks import TASKS
from envs.workspace import CONTROL_PERIOD, SETUPS

Info = dict[str, Any]
METADATA: Info = {"render_modes": ["rgb_array"], "render_fps": round(1 / CONTROL_PERIOD)}


def _mounted(robot: str | Arm | Robot, task: type[Task], setup: str | None) -> Robot:
    """An arm, or a built-in one's name, placed in that set-up: by default, the task's first."""
    if isinstance(robot, Robot):
        return robot
    if (setup := setup or task.setups[0]) not in task.setups:
        raise ValueError(f"{task.__name__} runs in {' or '.join(task.setups)}, not in {setup!r}")
    arm = builtin_arm(robot) if isinstance(robot, str) else robot
    return place(arm, SETUPS[setup].turning(task.freedoms))


class _Shared:
    """What the single and the batched environment have in common."""

    def __init__(
        self,
        task: str | type[Task],
        robot: str | Arm | Robot,
        count: int,
        delay: float | Sequence[float],
        render_mode: str | None,
        spaces: Spaces | None,
        servo_spread: float,
        setup: str | None,
    ) -> None:
        if render_mode not in (None, *METADATA["render_modes"]):
            raise ValueError(f"unknown render_mode {render_mode!r}; choose rgb_array or None")
        self.render_mode = render_mode
        task = TASKS[task] if isinstance(task, str) else task
        robot = _mounted(robot, task, setup)
        self._episodes = FlatEpisodes(task, robot, count, delay, spaces, servo_spread)
        self._viewfinder: Viewfinder | None = None

    def _pictures(self) -> tuple[np.ndarray, ...]:
        environment = self._episodes.environment
        if not self._viewfinder:
            task = type(environment.task)
            self._viewfinder = Viewfinder(
                staged_model(task, environment.robot), camera(task, environment.robot)
            )
        return tuple(map(self._viewfinder.picture, environment.simulation.batch.state))


class ArmEnv(_Shared, gymnasium.Env[np.ndarray, np.ndarray]):
    """One episode at a time, by default in `JointSpaces`. An observation ends with the share of
    the episode that is left, and the last step's `info` has `is_success`.
    """

    metadata = METADATA

    def __init__(
        self,
        task: str | type[Task],
        robot: str | Arm | Robot = "panda",
        delay: float | Sequence[float] = 0.0,
        render_mode: str | None = None,
        spaces: Spaces | None = None,
        servo_spread: float = 0.0,
        setup: str | None = None,
    ) -> None:
        super().__init__(task, robot, 1, delay, render_mode, spaces, servo_spread, setup)
        self.observation_space = self._episodes.observation_space
        self.action_space = self._episodes.action_space

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[np.ndarray, Info]:
        super().reset(seed=seed)
        return self._episodes.reset(self.np_random)[0], {}

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, bool, bool, Info]:
        episodes = self._episodes
        action = checked_action(action, episodes.action_space.shape)
        observation, reward = episodes.step(action[None])
        over = not episodes.steps_left
        info = {"is_success": bool(episodes.environment.success()[0])} if over else {}
        return observation[0], float(reward[0]), over, False, info

    def render(self) -> Any:
        return self._pictures()[0] if self.render_mode else None

    def close(self) -> None:
        self._viewfinder = None

    def action_of(self, controller: Callable[[Observation], np.ndarray]) -> np.ndarray:
        """The action that `controller`, such as a loaded policy's `act`, would take now."""
        spaces = self._episodes.spaces
        if not isinstance(spaces, JointSpaces):
            raise ValueError("a loaded policy commands joints; make the environment without `run`")
        action = controller(self._episodes.observation)[0] / spaces.action_scale
        return action.clip(-1, 1).astype(np.float32)


class ArmVectorEnv(_Shared, VectorEnv):
    """`num_envs` of `ArmEnv` in one MuJoCo batch. They all end on the same step, and as is
    Gymnasium's default, the step after that ignores its actions and starts new episodes.
    """

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        task: str | type[Task],
        robot: str | Arm | Robot = "panda",
        delay: float | Sequence[float] = 0.0,
        render_mode: str | None = None,
        spaces: Spaces | None = None,
        servo_spread: float = 0.0,
        setup: str | None = None,
        num_envs: int = 1,
    ) -> None:
        if num_envs < 1:
            raise ValueError(f"a batch needs at least one episode, not {num_envs}")
        super().__init__(task, robot, num_envs, delay, render_mode, spaces, servo_spread, setup)
        self.num_envs = num_envs
        self.single_observation_space = self._episodes.observation_space
        self.single_action_space = self._episodes.action_space
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._over = False

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[np.ndarray, Info]:
        if options and not np.all(options.get("reset_mask", True)):
            raise ValueError("the episodes of a batch can only be reset together")
        super().reset(seed=seed)
        self._over = False
        return self._episodes.reset(self.np_random), {}

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, Info]:
        episodes, info = self._episodes, {}
        if self._over:
            observations, rewards = self.reset()[0], np.zeros(self.num_envs)
        else:
            observations, rewards = episodes.step(actions)
            self._over = not episodes.steps_left
        ended = np.full(self.num_envs, self._over)
        if self._over:
            info = {"is_success": episodes.environment.success(), "_is_success": ended.copy()}
        return observations, rewards.astype(float), ended, np.zeros_like(ended), info

    def render(self) -> Any:
        return self._pictures() if self.render_mode else None

    def close_extras(self, **_: Any) -> None:
        self._viewfinder = None
