"""Finds the modules and data files that a user's plug-in needs, by reading it and by running it."""

import contextlib
import importlib
import importlib.machinery
import importlib.util
import os
import re
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from orchestrator.engine.code_digest import OUR_PACKAGES, ROOT
from orchestrator.errors import BadInputError
from orchestrator.inputs.plugins.bundle import Bundle, Module, TextImporter
from orchestrator.inputs.plugins.file_watch import FileWatch
from orchestrator.store.digests import digest

MOST_DATA = 256 * 2**20

#: Files here are neither a user's code nor their data.
_INSTALLED = (
    *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")),
    *(*site.getsitepackages(), site.getusersitepackages()),
    *(str(ROOT / package) for package in OUR_PACKAGES),
    *("/proc", "/sys", "/dev", "/etc"),
)
_ABSOLUTE_PATH = re.compile(r"""(?<=["'])/[^"'\n]{1,250}(?=["'])""")
_MJCF_FILE = re.compile(r"""\bfile\s*=\s*["']([^"']+)""")


def _installed(path: str) -> bool:
    return path.startswith(tuple(f"{folder}{os.sep}" for folder in _INSTALLED))


class UserModules(TextImporter):
    """The user's modules where they lie: in the current folder and on the Python path.

    Installed libraries are not among them, but for the package that `entry` itself is in.
    """

    def __init__(self, entry: str) -> None:
        super().__init__()
        importlib.invalidate_caches()
        self._entry = entry
        self._found: dict[str, Module | None] = {}
        self._used = {entry}
        #: The files of the modules that have been imported.
        self._sources: set[str] = set()
        self._watch = FileWatch(self._sources)

    def module(self, name: str) -> Module | None:
        if name not in self._found:
            self._found[name] = None
            self._found[name] = self._find(name)
        return self._found[name]

    def _find(self, name: str) -> Module | None:
        parent, _, last = name.rpartition(".")
        if not last.isidentifier() or name in (*OUR_PACKAGES, *sys.stdlib_module_names):
            return None
        folders = [str(Path.cwd()), *sys.path]
        if parent:
            if not ((package := self.module(parent)) and package.is_package):
                return None
            folders = [str(Path(package.origin).parent)]
        spec = importlib.machinery.PathFinder.find_spec(last, folders)
        if not parent and not (spec and spec.origin):
            # A package installed with `pip install -e` may have a finder of its own.
            others = (f for f in sys.meta_path if not isinstance(f, TextImporter))
            specs = (finder.find_spec(name, None) for finder in others)
            spec = next((other for other in specs if other and other.origin), spec)
        if not spec:
            return None
        # Its parent is not imported yet, so a namespace package's folders are read as a plain list.
        folder = next(iter(getattr(spec.submodule_search_locations, "_path", ())), "")
        file = Path(spec.origin or Path(folder, "__init__.py")).absolute()
        ours = name.partition(".")[0] == self._entry.partition(".")[0]
        if file.suffix != ".py" or (_installed(str(file)) and not ours):
            return None
        is_package = file.name == "__init__.py"
        if is_package and spec.origin and not (parent or ours) and any(file.parent.rglob("*.so")):
            return None
        text = importlib.util.decode_source(file.read_bytes()) if spec.origin else ""
        return Module(name, is_package, text, origin=str(file))

    def file_of(self, module: Module) -> Path:
        self._used.add(module.name)
        self._sources.add(module.origin)
        return Path(module.origin)

    def hidden(self) -> list[str]:
        tops = {
            name.partition(".")[0]
            for name, module in list(sys.modules.items())
            if not _installed(str(getattr(module, "__dict__", {}).get("__file__")))
        }
        mine = {top for top in tops | {self._entry.partition(".")[0]} if self.module(top)}
        return [name for name in sys.modules if name.partition(".")[0] in mine - {"__main__"}]

    def known_modules(self) -> list[Module]:
        return [module for module in self._found.values() if module]

    def root_of(self, name: str) -> Path:
        """The folder that a module is imported from."""
        module = self.module(name)
        assert module
        return Path(module.origin).parents[module.path.count("/")]

    @contextlib.contextmanager
    def active(self) -> Iterator[None]:
        """Within the block, note each module that is imported and each file that those read."""
        with self.importing(), self._watch.watching():
            yield

    def bundle(self, plugin: Any) -> Bundle:
        """What was used while active, what that imports, and the files that `plugin` names."""
        root, modules, waiting = self.root_of(self._entry), {}, set(self._used)
        while waiting:
            if (name := waiting.pop()) not in modules and (module := self.module(name)):
                modules[name] = module._replace(folder=os.path.relpath(self.root_of(name), root))
                waiting |= {name.rpartition(".")[0], *module.source.imports}
        travelling, fixed, folder = self._listed_files(plugin), set(), root
        near = {self.root_of(name) for name in modules}
        for spelled in self._watch.read | _named_in(plugin, modules.values()):
            path = Path(os.path.abspath(spelled))  # noqa: PTH100
            if str(path) in self._sources or (_installed(str(path)) and not self._in_entry(path)):
                continue
            relative = not Path(spelled).is_absolute()
            inside = [path.relative_to(top) for top in near if path.is_relative_to(top)]
            # Hidden files, such as credentials in a home folder, are stored only if listed.
            if relative or any(not any(p.startswith(".") for p in at.parts) for at in inside):
                travelling.add(path)
                folder = Path.cwd() if relative else folder
            else:
                fixed.add(path)
        if sum(path.stat().st_size for path in travelling) > MOST_DATA:
            raise BadInputError(f"the data files of {self._entry} are over 256 MiB, the limit")
        return Bundle(
            dict(sorted(modules.items())),
            {os.path.relpath(path, root): path.read_bytes() for path in sorted(travelling)},
            sorted(digest(path.read_bytes()) for path in fixed - travelling),
            os.path.relpath(folder, root),
        )

    def _in_entry(self, path: Path) -> bool:
        return path.is_relative_to(self.root_of(self._entry) / self._entry.partition(".")[0])

    def _listed_files(self, plugin: Any) -> set[Path]:
        """Those in `files`, each relative to the module of the class that lists it."""
        paths: set[Path] = set()
        for owner in (plugin if isinstance(plugin, type) else type(plugin)).__mro__:
            listed = vars(owner).get("files", ())
            if not (listed and (module := self.module(owner.__module__))):
                continue
            for name in [listed] if isinstance(listed, str | Path) else listed:
                path = Path(os.path.normpath(Path(module.origin).parent / name))
                found = [path] if path.exists() else list(path.parent.glob(path.name))
                if not found:
                    raise BadInputError(f"{owner.__name__}.files lists {path}, which is not there")
                paths |= {p for top in found for p in (top, *top.rglob("*")) if p.is_file()}
        return paths


def _named_in(plugin: Any, modules: Iterable[Module]) -> set[str]:
    """The files that a task's MJCF names, which MuJoCo reads, and absolute paths in the code."""
    mjcf = "".join(str(getattr(plugin, part, "")) for part in ("tool", "scene"))
    spelled = (path for module in modules for path in _ABSOLUTE_PATH.findall(module.text))
    return set(filter(os.path.isfile, [*_MJCF_FILE.findall(mjcf), *spelled]))
