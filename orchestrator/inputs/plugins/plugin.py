"""A task, method or alignment as a step's settings name it, and the way back to its class."""

import inspect
import pkgutil
from collections.abc import Callable
from contextlib import ExitStack
from types import ModuleType
from typing import Any, NamedTuple

from envs.data import Data
from orchestrator.engine.code_digest import check_code
from orchestrator.errors import unknown
from orchestrator.inputs.plugins.bundle import Bundle, Module
from orchestrator.store.steps import Store


class Kind(NamedTuple):
    """A kind of plug-in. Names are strings, so that no step's code covers another's plug-ins."""

    noun: str
    #: The class that they all extend.
    base: str
    #: A mapping from each built-in one's name to its `module:Class`.
    registry: str

    @property
    def built_in(self) -> dict[str, str]:
        return pkgutil.resolve_name(self.registry)

    def class_in(self, module: ModuleType, name: str) -> Any:
        base = pkgutil.resolve_name(self.base)
        classes = {
            name: value
            for name, value in vars(module).items()
            if inspect.isclass(value) and issubclass(value, base) and value is not base
        }
        if name not in classes:
            what = f"{self.noun} class in {module.__name__}"
            raise unknown(what, name, classes or [f"(none there extends {base.__name__})"])
        return classes[name]


TASK = Kind("task", "envs.task:Task", "envs.tasks:TASK_CLASSES")
METHOD = Kind("method", "pipelines.methods:Method", "pipelines.methods:METHODS")
ALIGNER = Kind("alignment", "pipelines.aligners:Aligner", "pipelines.aligners:ALIGNERS")


class Plugin(Data):
    """All that a plug-in's behaviour depends on."""

    #: A built-in one's name, or `module:Class`.
    name: str
    #: The values of its own settings.
    settings: dict[str, Any] = {}
    #: The digest of the orchestrator's code that it imports.
    code: str = ""
    #: The key of the `code` step that holds the user's bundle.
    bundle: str = ""
    #: Format 1 held a task's modules here: each one's name, whether it is a package, and its text.
    sources: tuple[tuple[str, bool, str], ...] = ()


class Loader:
    """Turns plug-ins back into classes with their settings.

    With `vet`, it is reading an earlier run: `vet(name, bundle)` raises unless that code may run.
    Without, it is computing a step, and our own code must be what was planned with.
    """

    def __init__(
        self,
        store: Store,
        vet: Callable[[str, Bundle], None] | None = None,
        scope: ExitStack | None = None,
    ) -> None:
        self._store, self._vet = store, vet
        #: While there is one, the bundles that are loaded stay active on it.
        self.scope = scope

    def load(self, kind: Kind, plugin: Plugin) -> Any:
        if plugin.bundle or plugin.sources:
            bundle = self._bundle(plugin)
            module, _, name = plugin.name.partition(":")
            if module not in bundle.modules:
                raise unknown("stored module", module, bundle.modules)
            found, imports = kind.class_in(bundle.load(module), name), bundle.imports
            if self.scope is not None:
                self.scope.enter_context(bundle.active())
        elif plugin.name in kind.built_in:
            found = pkgutil.resolve_name(kind.built_in[plugin.name])
            imports = {found.__module__}
        else:
            raise unknown(kind.noun, plugin.name, kind.built_in)
        if not self._vet:
            check_code(imports, plugin.code)
        return configured(found, plugin.settings)

    def _bundle(self, plugin: Plugin) -> Bundle:
        if plugin.bundle:
            bundle = Bundle.read(self._store, plugin.bundle)
        else:
            bundle = Bundle({entry[0]: Module(*entry) for entry in plugin.sources})
        if self._vet:
            self._vet(plugin.name, bundle)
        return bundle


def configured(plugin_class: Any, settings: dict[str, Any]) -> Any:
    """A task class, or an instance of a method or alignment, with those settings."""
    return plugin_class.configured(plugin_class.Settings.model_validate(settings))
