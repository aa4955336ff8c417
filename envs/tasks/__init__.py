"""The built-in tasks, by the names that the command line uses."""

from envs.task import Task
from envs.tasks.ball_catch import BallCatch
from envs.tasks.gutter import Gutter
from envs.tasks.peg_insertion import PegInsertion
from envs.tasks.pick_place import PickPlace

TASKS: dict[str, type[Task]] = {
    "pick-place": PickPlace,
    "peg-insertion": PegInsertion,
    "ball-catch": BallCatch,
    "gutter": Gutter,
}
