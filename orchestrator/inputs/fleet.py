"""The robots of one plan: their mounts, and which tasks each can do."""

from collections.abc import Iterator, Sequence
from functools import cache
from inspect import isfunction

from envs.episodes.fitness import shortcomings, unreachable
from envs.robots.arm import Arm, builtin_arm_names
from envs.robots.placement import place
from envs.robots.robot import Robot
from envs.task import Task
from envs.tasks import DEFAULT_TASKS, TASKS
from envs.workspace import THESIS, Setup
from orchestrator.engine.plan import Plan
from orchestrator.errors import BadInputError, plain
from orchestrator.inputs.mounting import Mounting, mount
from orchestrator.inputs.plugins.catalogue import Chosen
from orchestrator.inputs.roster import GridRobot, resolve_robot, resolve_robots


class Fleet:
    """Each file is read, and each arm tried on each task, once for all the points of a sweep."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self.robot, self.robots = cache(resolve_robot), cache(resolve_robots)
        self.mount, self._reason = cache(self._mount), cache(_reason_against)

    def _mount(self, robot: GridRobot | None, setup: Setup = THESIS) -> str:
        """The key of the step that mounts a robot, or with None the free-flying tool."""
        if not robot:
            return self._plan.add(mount, Mounting(arm=None, setup=setup), {}, "the flying tool")
        if robot.dataset and plain(robot.name) in builtin_arm_names():
            self._plan.note(
                f"{robot.name} is the dataset in {robot.path}; the simulated arm is"
                f" built-in:{plain(robot.name)}"
            )
        mounting = Mounting(arm=_simulated(robot, setup), setup=setup)
        return self._plan.add(mount, mounting, {}, robot.name + turning(setup))

    def able(
        self, robots: Sequence[GridRobot], task: Chosen, setup: Setup = THESIS
    ) -> list[GridRobot]:
        """Those of `robots` that can do the task. The plan notes why each other is left out."""
        for oversight in _oversights(task.loaded, setup) if task.name not in TASKS else ():
            self._plan.note(f"{task.name} {oversight}")
        able = []
        for robot in robots:
            if reason := self._reason(robot, task.name, task.loaded, setup):
                if robot.path:
                    self.check_usable(robot, setup)
                self._plan.note(f"{robot.name} is left out of {task.name}: {reason}")
            else:
                able.append(robot)
        return able

    def check_usable(self, robot: GridRobot, setup: Setup) -> None:
        """Refuse an arm that can do none of the set-up's built-in tasks."""
        names = DEFAULT_TASKS[setup.name]
        if all(self._reason(robot, name, TASKS[name], setup) for name in names):
            reason = self._reason(robot, names[0], TASKS[names[0]], setup)
            raise BadInputError(f"{robot.name} cannot do the tasks: {reason}")

    def check_founder(self, robot: GridRobot, setup: Setup) -> None:
        """Refuse an arm that cannot play the set-up's reaches."""
        if not setup.exacting:
            self.check_usable(robot, setup)
        elif reason := _other_motion(robot, setup) or unreachable(_placed(robot, setup)):
            raise BadInputError(
                f"{robot.name} cannot found the {setup.name} space{turning(setup)}: {reason}"
            )


def turning(setup: Setup) -> str:
    """The set-up's freedoms, as words to add to a label."""
    return f" with {' and '.join(setup.freedoms)}" if setup.freedoms else ""


def _oversights(task: type[Task], setup: Setup) -> Iterator[str]:
    """What a user's task seems to assume, that would leave its modules at chance."""
    classes = [vars(base) for base in task.__mro__ if base is not Task]
    members = [member for members in classes for member in members.items()]
    declared = {name for name, _ in members}
    own = [f for _, f in members if isfunction(f) and not f.__module__.startswith("envs.")]
    read = {name for function in own for name in function.__code__.co_names}
    if read & {"tool_rotation", "tool_angles"} and "freedoms" not in declared:
        yield (
            "reads the tool's rotation, and the tool will keep pointing down; say how it must"
            ' turn, as in freedoms = ("yaw",), or that it need not, with ()'
        )
    resets_itself = any(function.__name__ == "reset" for function in own)
    if setup.true_size and resets_itself and "setup" not in read and "setups" not in declared:
        yield (
            f"does not read self.setup, and its tool's tip can only work from {setup.low} to"
            f" {setup.high} here; if that is enough, name {setup.name!r} in its `setups`"
        )


def _simulated(robot: GridRobot, setup: Setup) -> Arm:
    """The arm without what the set-up does not simulate."""
    arm = robot.arm.without_looks()
    return arm if setup.true_size else arm.as_capsules()


def _placed(robot: GridRobot, setup: Setup) -> Robot:
    return place(_simulated(robot, setup), setup)


def _other_motion(robot: GridRobot, setup: Setup) -> str | None:
    """Why a dataset's recordings are of no use in the set-up, if they are not."""
    if not robot.dataset:
        return None
    recorded = robot.dataset.setup
    if recorded.name != setup.name:
        raise BadInputError(
            f"{robot.path} was recorded for the {recorded.name} set-up, not for {setup.name}"
        )
    if recorded.freedoms == setup.freedoms:
        return None
    mine, wanted = (turning(s) or " with the tool down" for s in (recorded, setup))
    return f"its reaches were recorded{mine}, and this takes reaches{wanted}"


def _reason_against(robot: GridRobot, name: str, task: type[Task], setup: Setup) -> str | None:
    """Why the robot cannot do the task, if it cannot."""
    setup = setup.turning(task.freedoms)
    if not (robot.path or robot.arm.planar or setup.exacting):
        return None  # The tests hold the built-in arms to each of the thesis's tasks.
    if name not in TASKS or not robot.path:
        # A user's expert may be only a sketch, which is no reason to leave an arm out.
        task = type(task.__name__, (task,), {"expert": Task.expert})
    if reason := _other_motion(robot, setup):
        return reason
    return shortcomings(_placed(robot, setup), {name: task}).get(name)
