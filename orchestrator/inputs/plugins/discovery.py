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
from collections.abc import Iterator
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from types import FrameType
from typing import Any

from orchestrator.engine.code_digest import OUR_PACKAGES, ROOT
from orchestrator.errors import BadInputError
from orchestrator.inputs.plugins.bundle import Bundle, Module, TextImporter
from orchestrator.store.digests import digest

MOST_DATA = 256 * 2**20

#: Files here are neither a user's code nor their data.
_INSTALLED = (
    *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")),
    *(*site.getsitepackages(), site.getusersitepackages()),
    *(str(ROOT / package) for package in OUR_PACKAGES),
    *("/proc", "/sys", "/dev", "/etc"),
)
_QUOTED_ABSOLUTE_PATH = re.compile(r"""(?<=["'])/[^"'\n]{1,250}(?=["'])""")
_WATCHER: ContextVar["UserModules | None"] = ContextVar("watcher", default=None)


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
        #: The files that the modules opened, as they spelled them.
        self._opened: set[str] = set()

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
        return Module(name, is_package, text, str(file))

    def file_of(self, module: Module) -> Path:
        self._used.add(module.name)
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
        _install_audit_hook()
        token = _WATCHER.set(self)
        try:
            with self.importing():
                yield
        finally:
            _WATCHER.reset(token)

    def note_opened(self, path: str, frame: FrameType | None) -> None:
        """Unless it is a library that reads a file of its own while it is imported."""
        origins = {module.origin for module in self.known_modules()}
        while frame and "importlib" not in frame.f_code.co_filename:
            if frame.f_code.co_filename in origins:
                self._opened.add(path)
                return
            frame = frame.f_back

    def bundle(self, plugin_class: type) -> Bundle:
        """What was used while active, what that imports, and the files that the class lists."""
        modules: dict[str, Module] = {}
        waiting = set(self._used)
        while waiting:
            if (name := waiting.pop()) not in modules and (module := self.module(name)):
                modules[name] = module
                waiting |= {name.rpartition(".")[0], *module.source.imports}
        roots = [self.root_of(self._entry), *map(self.root_of, sorted(modules))]
        paths = self._listed_files(plugin_class)
        # MuJoCo and Arrow open files without Python's knowledge, so the text is searched too.
        spelled = (p for m in modules.values() for p in _QUOTED_ABSOLUTE_PATH.findall(m.text))
        fixed = {path for path in spelled if os.path.isfile(path) and not _installed(path)}  # noqa: PTH113
        for path in map(Path, sorted(self._opened)):
            if not path.is_file() or _installed(str(path.absolute())):
                continue
            root = next((root for root in roots if path.is_relative_to(root)), None)
            if not path.is_absolute():
                paths[os.path.normpath(path)] = path
            elif root:
                paths[os.path.relpath(path, root)] = path
            elif not any(path.samefile(listed) for listed in paths.values()):
                fixed.add(str(path))
        if sum(path.stat().st_size for path in paths.values()) > MOST_DATA:
            raise BadInputError(f"the data files of {self._entry} are over 256 MiB, the limit")
        return Bundle(
            dict(sorted(modules.items())),
            {name: path.read_bytes() for name, path in sorted(paths.items())},
            sorted(digest(Path(path).read_bytes()) for path in fixed),
        )

    def _listed_files(self, plugin_class: type) -> dict[str, Path]:
        """Those in `files`, each relative to the module of the class that lists it."""
        paths = {}
        for owner in plugin_class.__mro__:
            listed = vars(owner).get("files", ())
            if not (listed and (module := self.module(owner.__module__))):
                continue
            for name in [listed] if isinstance(listed, str | Path) else listed:
                path = Path(module.origin).parent / name
                if not path.exists():
                    raise BadInputError(f"{owner.__name__}.files lists {path}, which is not there")
                for file in filter(Path.is_file, [path, *path.rglob("*")]):
                    paths[os.path.relpath(file, self.root_of(module.name))] = file
        return paths


@cache
def _install_audit_hook() -> None:
    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and (watcher := _WATCHER.get()):
            path, _, flags = arguments
            if isinstance(path, str | os.PathLike) and not flags & (os.O_WRONLY | os.O_RDWR):
                watcher.note_opened(os.fspath(path), sys._getframe(1))

    sys.addaudithook(hook)


def is_users_own(name: str, bundle: Bundle) -> bool:
    """Whether the user has the same code and data as a stored bundle. Nothing is run."""
    entry = name.partition(":")[0]
    local = UserModules(entry)
    try:
        for stored in bundle.modules.values():
            own = local.module(stored.name)
            if not own or own.source.digest != stored.source.digest:
                return False
    except (SyntaxError, ValueError, ImportError):
        return False
    roots = {Path.cwd(), *map(local.root_of, bundle.modules)}
    return all(
        any((root / path).is_file() and (root / path).read_bytes() == content for root in roots)
        for path, content in bundle.files.items()
    )


def vet_stored_code(name: str, bundle: Bundle, trust_code: bool) -> None:
    """Refuse to run code from a run, unless the user has that very code or vouches for it."""
    if not (trust_code or is_users_own(name, bundle)):
        raise BadInputError(
            f"this would run {name!r} as the run has stored it, and no module here is the same."
            " Work from the folder that holds your copy or, if you trust whoever made the run,"
            " give --trust-code (trust_code=True in Python)"
        )
