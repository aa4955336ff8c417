"""The robots of one plan: their mounts, and which tasks each can do."""

from collections.abc import Sequence
from functools import cache

from envs.episodes.fitness import shortcomings
from envs.robots.arm import builtin_arm_names
from envs.robots.placement import place
from envs.task import Task
from envs.tasks import DEFAULT_TASKS, TASKS
from orchestrator.engine.plan import Planned
from orchestrator.errors import BadInputError, plain
from orchestrator.inputs.mounting import Mounting, mount
from orchestrator.inputs.plugins.catalogue import Chosen
from orchestrator.inputs.roster import GridRobot, resolve_robot, resolve_robots


class Fleet:
    """Each file is read, and each arm tried on each task, once for all the points of a sweep."""

    def __init__(self, plan: Planned) -> None:
        self._plan = plan
        self.robot, self.robots = cache(resolve_robot), cache(resolve_robots)
        self.mount, self._reason = cache(self._mount), cache(_reason_against)

    def _mount(self, robot: GridRobot | None) -> str:
        """The key of the step that mounts a robot, or with None the free-flying tool."""
        if not robot:
            return self._plan.add(mount, Mounting(arm=None), {}, "the flying tool")
        if robot.dataset and plain(robot.name) in builtin_arm_names():
            self._plan.note(
                f"{robot.name} is the dataset in {robot.path}; the simulated arm is"
                f" built-in:{plain(robot.name)}"
            )
        arm = robot.arm.without_looks().as_capsules()
        return self._plan.add(mount, Mounting(arm=arm), {}, robot.name)

    def able(self, robots: Sequence[GridRobot], task: Chosen) -> list[GridRobot]:
        """Those of `robots` that can do the task. The plan notes why each other is left out."""
        able = []
        for robot in robots:
            if reason := self._reason(robot, task.name, task.loaded):
                self.check_usable(robot)
                self._plan.note(f"{robot.name} is left out of {task.name}: {reason}")
            else:
                able.append(robot)
        return able

    def check_usable(self, robot: GridRobot) -> None:
        """Refuse an arm that can do none of the built-in tasks."""
        names = DEFAULT_TASKS["thesis"]
        if all(self._reason(robot, name, TASKS[name]) for name in names):
            reason = self._reason(robot, names[0], TASKS[names[0]])
            raise BadInputError(f"{robot.name} cannot do the tasks: {reason}")


def _reason_against(robot: GridRobot, name: str, task: type[Task]) -> str | None:
    """Why the robot cannot do the task, if it cannot."""
    if not robot.path and not robot.arm.planar:
        return None  # The tests hold the built-in arms to every task.
    if name not in TASKS or not robot.path:
        # A user's expert may be only a sketch, which is no reason to leave an arm out.
        task = type(task.__name__, (task,), {"expert": Task.expert})
    return shortcomings(place(robot.arm), {name: task}).get(name)
