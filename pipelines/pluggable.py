"""What methods and aligners have in common: typed settings, data files and a name."""

import pkgutil
from collections.abc import Iterable
from typing import Any, ClassVar, Self

from envs.data import Data


class Pluggable:
    #: Its options, each with a default. `--set` and `--sweep` reach them.
    Settings: ClassVar[type[Data]] = Data
    #: What it changes in those defaults, by the name of a preset such as `smoke`.
    presets: ClassVar[dict[str, dict[str, Any]]] = {}
    #: The data files that it reads, relative to its module.
    files: ClassVar[tuple[str, ...]] = ()

    #: The values that each of its declarations may have.
    _choices: ClassVar[dict[str, tuple[str, ...]]] = {}

    def __init_subclass__(cls) -> None:
        for name, choices in cls._choices.items():
            if getattr(cls, name) not in choices:
                raise ValueError(
                    f"`{name}` is {getattr(cls, name)!r}; choose from {', '.join(choices)}"
                )

    def __init__(self, settings: Data | None = None) -> None:
        self.settings: Any = self.Settings() if settings is None else settings

    @classmethod
    def configured(cls, settings: Data) -> Self:
        return cls(settings)


def classes_in(package: str, path: Iterable[str]) -> dict[str, str]:
    """`module:Class` for each module of a package, by the name that the command line gives it.

    The module `two_words` holds the class `TwoWords`, and is named `two-words`.
    """
    modules = [module.name for module in pkgutil.iter_modules(path)]
    return {m.replace("_", "-"): f"{package}.{m}:{m.title().replace('_', '')}" for m in modules}
