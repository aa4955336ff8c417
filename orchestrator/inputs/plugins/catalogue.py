"""Finds the plug-ins that a command names, tries out the user's own, and plans their storage."""

import contextlib
import importlib
import pkgutil
import re
import traceback
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from envs.data import Data
from envs.task import Task
from orchestrator.engine.code_digest import OUR_PACKAGES
from orchestrator.engine.plan import Plan
from orchestrator.errors import BadInputError, plain, unknown
from orchestrator.inputs.plugins.bundle import Bundle, Module
from orchestrator.inputs.plugins.discovery import UserModules
from orchestrator.inputs.plugins.plugin import TASK, Kind, Plugin, configured
from orchestrator.inputs.plugins.trust import vet_stored_code
from orchestrator.inputs.user_yaml import validate
from orchestrator.store.digests import json_digest


class Found(NamedTuple):
    """A plug-in's class, before its settings are known."""

    kind: Kind
    name: str
    plugin_class: Any
    #: Where a user's own came from: their files, or a run.
    source: UserModules | Bundle | None = None

    @property
    def section(self) -> str:
        """What its settings' keys begin with: by default, the class's name in snake case."""
        mine = self.plugin_class
        for owner in mine.__mro__:
            if "section" in vars(owner) and owner.Settings is mine.Settings:
                return owner.section
        return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", mine.__name__).lower()

    def preset(self, name: str) -> dict[str, Any]:
        """What it changes in its own settings under a preset, as a layer of the grid's."""
        changes = getattr(self.plugin_class, "presets", {}).get(name, {})
        return {self.section: changes} if changes and self.section else changes

    def settings_in(self, experiment: Data) -> dict[str, Any]:
        fields = set(self.plugin_class.Settings.model_fields)
        holder = getattr(experiment, self.section) if fields and self.section else experiment
        return holder.model_dump(mode="json", include=fields)


class Chosen(NamedTuple):
    """A plug-in with its settings: as steps name it, and as the class or object itself."""

    plugin: Plugin
    loaded: Any

    @property
    def name(self) -> str:
        return self.plugin.name


class Catalogue:
    """The plug-ins of one plan. `stored` finds the run's copy of one that the user lacks."""

    def __init__(
        self,
        plan: Plan,
        stored: Callable[[str], Bundle | None] = lambda _: None,
        trust_code: bool = False,
    ) -> None:
        self._plan, self._stored, self._trust_code = plan, stored, trust_code
        self._found: dict[tuple[Kind, str], Found] = {}
        self._chosen: dict[str, Chosen] = {}

    def find(self, kind: Kind, name: str) -> Found:
        name = re.sub(r"(\.py)?\s*:\s*", ":", name.strip()) if ":" in name else plain(name)
        if (kind, name) not in self._found:
            self._found[kind, name] = self._find(kind, name)
        return self._found[kind, name]

    def _find(self, kind: Kind, name: str) -> Found:
        if ":" not in name:
            if name not in kind.built_in:
                raise unknown(kind.noun, name, [*kind.built_in, "MODULE:CLASS"])
            return Found(kind, name, pkgutil.resolve_name(kind.built_in[name]))
        module, _, class_name = name.partition(":")
        if (top := module.partition(".")[0]) in OUR_PACKAGES:
            raise BadInputError(
                f"your own {kind.noun} cannot be in a package named {top}; rename it"
            )
        source: UserModules | Bundle = UserModules(module)
        with _explained(kind, name, source):
            if not source.module(module):
                source = self._from_the_run(name)
        with _explained(kind, name, source), source.active():
            found = kind.class_in(importlib.import_module(module), class_name)
            if not issubclass(found.Settings, Data):
                raise TypeError("Settings must extend envs.data.Data")
            found.Settings()
        return Found(kind, name, found, source)

    def _from_the_run(self, name: str) -> Bundle:
        module = name.partition(":")[0]
        if not ((bundle := self._stored(name)) and module in bundle.modules):
            raise BadInputError(f"no module {module!r} in this folder or on the Python path")
        vet_stored_code(name, bundle, self._trust_code)
        return bundle

    def choose(self, found: Found, settings: dict[str, Any]) -> Chosen:
        identity = json_digest([found.kind, found.name, settings])
        if identity not in self._chosen:
            self._chosen[identity] = self._choose(found, settings)
        return self._chosen[identity]

    def _choose(self, found: Found, settings: dict[str, Any]) -> Chosen:
        kind, name, plugin_class, source = found
        if source is None:
            code = self._plan.code_digest([plugin_class.__module__])
            plugin = Plugin(name=name, settings=settings, code=code)
            return Chosen(plugin, configured(plugin_class, settings))

        from orchestrator.inputs.plugins.trial_runs import TRIAL_RUNS

        bundle, try_out, in_place = source, TRIAL_RUNS[kind.noun], None
        if isinstance(bundle, UserModules):
            with _explained(kind, name, bundle):
                with bundle.active():
                    in_place = try_out(loaded := configured(plugin_class, settings))
                bundle = bundle.bundle(loaded)
        # Then as a worker will have it, with nothing but what travels.
        hint = "; list the files that it reads in `files`, and open them relative to `__file__`"
        module, _, class_name = name.partition(":")
        with _explained(kind, name, bundle, hint), contextlib.chdir(bundle.folder), bundle.active():
            loaded = configured(kind.class_in(bundle.load(module), class_name), settings)
            if in_place not in (try_out(loaded), None):
                raise ValueError("the same episodes went differently; draw from `rng` alone")
        key = self._plan.upload("code", bundle.digest, bundle.stored_files(), name)
        code = self._plan.code_digest(bundle.imports)
        return Chosen(Plugin(name=name, settings=settings, code=code, bundle=key), loaded)


def load_task(name: str, settings: dict[str, Any] | None = None) -> type[Task]:
    """A task as the command line names it, from the user's files as they are now."""
    catalogue = Catalogue(Plan(""))
    found = catalogue.find(TASK, name)
    values = validate(found.plugin_class.Settings, settings or {}).model_dump(mode="json")
    return catalogue.choose(found, values).loaded


@contextlib.contextmanager
def _explained(
    kind: Kind, name: str, source: UserModules | Bundle, hint: str = ""
) -> Iterator[None]:
    """Turn a plug-in's error into one line that says where in the user's files it is."""
    try:
        yield
    except BadInputError:
        raise
    except (Exception, SystemExit) as error:
        text = error.msg if isinstance(error, SyntaxError) else " ".join(str(error).split())
        where = _place(error, name.partition(":")[2], source.known_modules())
        raise BadInputError(
            f"the {kind.noun} {name} does not run: {where}{type(error).__name__}: {text}{hint}"
        ) from error


def _place(error: BaseException, class_name: str, modules: list[Module]) -> str:
    """The user's innermost line; else that of the member which the error names, or of the class."""
    texts = {module.origin or module.path: module.text for module in modules}
    places = [(f.filename, f.lineno) for f in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, SyntaxError):
        places.append((error.filename or "", error.lineno))
    places = [place for place in places if place[0] in texts]
    members = [
        rf"(def {word}\(|{word} *=)" for word in re.findall(r"^(?:`|\w+\.)?(\w+)[`(]", str(error))
    ]
    for pattern in (*members, rf"class {re.escape(class_name)}\b"):
        for file, text in texts.items():
            if not places and (match := re.search(rf"^[ \t]*{pattern}", text, re.MULTILINE)):
                places.append((file, text.count("\n", 0, match.start()) + 1))
    return "{}, line {}: ".format(*places[-1]) if places else ""
