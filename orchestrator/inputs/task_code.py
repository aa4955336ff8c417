"""A task as something that can be stored, hashed and sent to a machine that has never seen it."""

import importlib
import importlib.abc
import importlib.machinery
import importlib.util
import inspect
import modulefinder
import sys
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from envs.data import Data
from envs.episodes.environment import Environment
from envs.robots.robot import flying_tool
from envs.task import Task
from envs.tasks import TASKS
from orchestrator.errors import BadInputError, plain, unknown

_OURS = ["envs", "rllib_models", "pipelines", "orchestrator"]
LONGEST_EPISODE = 10_000


class TaskCode(Data):
    """A built-in task's name, or `module:Class` with the source of every module of its own."""

    name: str
    #: Each module's name, whether it is a package, and its text.
    sources: tuple[tuple[str, bool, str], ...] = ()

    def load(self) -> type[Task]:
        return _import_task(self) if self.sources else TASKS[self.name]


def resolve_task(name: str) -> TaskCode:
    if ":" not in name:
        if plain(name) not in TASKS:
            raise unknown("task", name, [*TASKS, "MODULE:CLASS"])
        return TaskCode(name=plain(name))
    module, _, class_name = (part.strip() for part in name.partition(":"))
    name = f"{module}:{class_name}"
    try:
        code = TaskCode(name=name, sources=_sources(module))
        _try_out(code.load())
    except BadInputError:
        raise
    except Exception as error:
        raise BadInputError(f"the task {name} does not run: {error!r}") from error
    return code


def _sources(module: str) -> tuple[tuple[str, bool, str], ...]:
    """The module, and whatever it imports from beside it. Installed libraries are left out."""
    top, *inner = module.split(".")
    if top in _OURS:
        raise BadInputError(f"a task's module cannot be inside a package named {top}; rename it")
    spec = importlib.machinery.PathFinder.find_spec(top, [str(Path.cwd()), *sys.path])
    if spec is None:
        raise BadInputError(f"no module {module!r} in this folder or on the Python path")
    root = Path(next(iter(spec.submodule_search_locations or [spec.origin or ""]))).parent
    finder = modulefinder.ModuleFinder([str(root)], excludes=_OURS)
    sources = {}
    # The finder does not know packages without an __init__.py, so those are given to it.
    for depth in range(len(inner)):
        parts = [top, *inner[:depth]]
        if not root.joinpath(*parts, "__init__.py").exists():
            finder.add_module(".".join(parts)).__path__ = [str(root.joinpath(*parts))]  # type: ignore[attr-defined]
            sources[".".join(parts)] = (True, "")
    finder.import_hook(module)
    installed = root.name in ("site-packages", "dist-packages")
    for name, found in finder.modules.items():
        file = getattr(found, "__file__", None) or ""
        if file.endswith(".py") and (not installed or name.partition(".")[0] == top):
            text = importlib.util.decode_source(Path(file).read_bytes())
            sources[name] = (Path(file).name == "__init__.py", text)
    return tuple((name, *sources[name]) for name in sorted(sources))


class _Importer(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def __init__(self, code: TaskCode) -> None:
        self.sources = {name: (is_package, text) for name, is_package, text in code.sources}

    def find_spec(self, name: str, *_: Any) -> importlib.machinery.ModuleSpec | None:
        if name not in self.sources:
            return None
        return importlib.util.spec_from_loader(name, self, is_package=self.sources[name][0])

    def exec_module(self, module: ModuleType) -> None:
        exec(compile(self.sources[module.__name__][1], module.__name__, "exec"), vars(module))


@cache
def _import_task(code: TaskCode) -> type[Task]:
    """Run the stored text, whatever the files of that name on this machine hold by now."""
    importer = _Importer(code)
    hidden = {name: sys.modules.pop(name) for name in importer.sources if name in sys.modules}
    sys.meta_path.insert(0, importer)
    module_name, _, class_name = code.name.partition(":")
    try:
        module = importlib.import_module(module_name)
    finally:
        sys.modules.update(hidden)
    tasks = {
        name: value
        for name, value in vars(module).items()
        if inspect.isclass(value) and issubclass(value, Task) and value is not Task
    }
    if class_name not in tasks:
        raise unknown(f"task class in {module_name}", class_name, tasks or ["(it has none)"])
    return tasks[class_name]


def _try_out(task: type[Task]) -> None:
    """Take one step, so that a slip in the class shows now and not in every worker."""
    if not 1 <= task.steps <= LONGEST_EPISODE:
        raise ValueError(f"`steps` is {task.steps}, and must be from 1 to {LONGEST_EPISODE}")
    environment = Environment(task, flying_tool(), 2)
    _, reward = environment.step(np.zeros((2, 3 + len(task.switches))))
    for method, result in (("reward", reward), ("success", environment.task.success())):
        if np.shape(result) != (2,):
            raise ValueError(f"{method}() must return one value for each episode")
    named = {name for offset in task.offsets for name in offset if isinstance(name, str)}
    if missing := named - set(environment.layout):
        raise ValueError(f"`offsets` names {sorted(missing)}, which observe() does not return")
