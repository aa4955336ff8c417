"""The built-in tasks, by the names that the command line uses. Each is imported when asked for."""

import pkgutil
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from envs.task import Task

TASK_CLASSES = {
    "pick-place": "envs.tasks.pick_place:PickPlace",
    "peg-insertion": "envs.tasks.peg_insertion:PegInsertion",
    "ball-catch": "envs.tasks.ball_catch:BallCatch",
    "gutter": "envs.tasks.gutter:Gutter",
    "tilted-peg": "envs.tasks.tilted_peg:TiltedPeg",
    "keyed-peg": "envs.tasks.keyed_peg:KeyedPeg",
    "stack": "envs.tasks.stack:Stack",
}
_TRUE_SIZE = ("pick-place", "peg-insertion", "tilted-peg", "keyed-peg", "stack")
#: What a grid runs unless told otherwise, by set-up.
DEFAULT_TASKS = {
    "thesis": ("pick-place", "peg-insertion", "ball-catch", "gutter"),
    "bench": _TRUE_SIZE,
    "desk": _TRUE_SIZE,
}


class _Tasks(Mapping[str, "type[Task]"]):
    def __getitem__(self, name: str) -> "type[Task]":
        return pkgutil.resolve_name(TASK_CLASSES[name])

    def __iter__(self) -> Iterator[str]:
        return iter(TASK_CLASSES)

    def __len__(self) -> int:
        return len(TASK_CLASSES)


TASKS = _Tasks()
