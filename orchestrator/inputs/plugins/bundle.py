"""A user's modules and data files as a value, to be stored and run on another machine."""

import builtins
import contextlib
import importlib
import importlib.abc
import importlib.machinery
import json
import os
import posixpath
import sys
import tempfile
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from importlib.resources.readers import FileReader
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any, NamedTuple

from orchestrator.engine.code_digest import Source, read_source
from orchestrator.store.digests import digest, json_digest
from orchestrator.store.steps import FORMAT_VERSION, Manifest, Store


class Module(NamedTuple):
    name: str
    is_package: bool
    text: str
    #: Where it is imported from, relative to where the plug-in's own module is.
    folder: str = "."
    #: The user's file, for error messages. It is not stored.
    origin: str = ""

    @property
    def path(self) -> str:
        """Its file, relative to the folder that it is imported from."""
        return self.name.replace(".", "/") + ("/__init__.py" if self.is_package else ".py")

    @property
    def source(self) -> Source:
        package = self.name if self.is_package else self.name.rpartition(".")[0]
        return read_source(self.text, package, self.origin or self.path)


class TextImporter(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Imports modules from their text, so neither `sys.modules` nor a `.pyc` can be stale."""

    def __init__(self) -> None:
        self._imported: dict[str, ModuleType] = {}
        self._active = False

    @abstractmethod
    def module(self, name: str) -> Module | None:
        """The module of that name, if it is this importer's."""

    @abstractmethod
    def file_of(self, module: Module) -> Path:
        """What its `__file__` is."""

    def find_spec(self, name: str, *_: Any) -> importlib.machinery.ModuleSpec | None:
        if not (module := self.module(name)):
            return None
        file = self.file_of(module)
        spec = importlib.machinery.ModuleSpec(name, self, origin=str(file), loader_state=module)
        spec.has_location = True
        spec.submodule_search_locations = [str(file.parent)] if module.is_package else None
        return spec

    def exec_module(self, module: ModuleType) -> None:
        found: Module = module.__spec__.loader_state  # type: ignore[union-attr]
        self._imported[found.name] = module
        vars(module)["__builtins__"] = vars(builtins) | {"__import__": self._import}
        exec(compile(found.text, found.origin or found.path, "exec"), vars(module))

    def get_data(self, path: str) -> bytes:
        """For `pkgutil.get_data`."""
        return Path(path).read_bytes()

    def get_resource_reader(self, name: str) -> FileReader:
        """For `importlib.resources`."""
        return FileReader(SimpleNamespace(path=self._imported[name].__file__))  # type: ignore[arg-type]

    def _import(self, name: str, *arguments: Any, **named: Any) -> ModuleType:
        """An import inside one of the modules' functions finds these modules too."""
        with self.importing():
            return builtins.__import__(name, *arguments, **named)

    @abstractmethod
    def hidden(self) -> list[str]:
        """The names in `sys.modules` that must make way for this importer's."""

    @abstractmethod
    def known_modules(self) -> list[Module]:
        """The modules that it has come upon so far."""

    @contextlib.contextmanager
    def importing(self) -> Iterator[None]:
        """Within the block, imports find these modules. Afterwards all is as it was."""
        if self._active:
            yield
            return
        hidden = {name: sys.modules.pop(name) for name in self.hidden()}
        sys.modules.update(self._imported)
        sys.meta_path.insert(0, self)
        self._active = True
        try:
            yield
        finally:
            self._active = False
            sys.meta_path.remove(self)
            for name in self._imported:
                sys.modules.pop(name, None)
            sys.modules.update(hidden)


@dataclass(eq=False)
class Bundle(TextImporter):
    """All of a user's own that one plug-in needs."""

    modules: dict[str, Module]
    #: The data files, by their paths from the folder that the plug-in's module is imported from.
    files: dict[str, bytes] = field(default_factory=dict)
    #: The checksums of files that it reads by absolute paths. Those cannot travel.
    fixed_files: list[str] = field(default_factory=list)
    #: Where its relative paths start, from that same folder.
    current_folder: str = "."

    def __post_init__(self) -> None:
        TextImporter.__init__(self)

    @property
    def digest(self) -> str:
        """It changes with the code and the data, but not with a comment."""
        code = {name: module.source.digest for name, module in self.modules.items()}
        return json_digest(
            [code, Manifest.checksums(self.files), self.fixed_files, self.current_folder]
        )

    @property
    def imports(self) -> set[str]:
        return {name for module in self.modules.values() for name in module.source.imports}

    def stored_files(self) -> dict[str, bytes]:
        index = {
            "format_version": FORMAT_VERSION,
            "modules": [module[:4] for module in self.modules.values()],
            "files": Manifest.checksums(self.files),
            "fixed_files": self.fixed_files,
            "current_folder": self.current_folder,
        }
        data = {f"{digest(content)[:20]}.bin": content for content in self.files.values()}
        return data | {"code.json": json.dumps(index, indent=1).encode()}

    @staticmethod
    def read(store: Store, key: str) -> "Bundle":
        """From the `code` step that holds it. Nothing in it is run."""
        manifest = store.require(key)
        index = json.loads(store.read(manifest, "code.json"))
        return Bundle(
            {entry[0]: Module(*entry[:4]) for entry in index["modules"]},
            {
                path: store.read(manifest, f"{checksum[:20]}.bin")
                for path, checksum in index["files"].items()
            },
            index["fixed_files"],
            index["current_folder"],
        )

    @cached_property
    def _root(self) -> Path:
        """Where the plug-in's module would be, in a temporary copy of the data files."""
        self._temporary = tempfile.TemporaryDirectory()
        modules = (f"{module.folder}/{module.path}" for module in self.modules.values())
        paths = [
            posixpath.normpath(f"./{p}")
            for p in (*self.files, *modules, f"{self.current_folder}/-")
        ]
        # A path may climb above the root, but never out of the temporary folder.
        depth = max(path.split("/").count("..") for path in paths)
        root = Path(self._temporary.name, *["up"] * depth)
        root.mkdir(parents=True, exist_ok=True)
        for path in paths:
            (root / path).parent.mkdir(parents=True, exist_ok=True)
        for path, content in zip(paths, self.files.values(), strict=False):
            (root / path).write_bytes(content)
        return root

    def _place(self, path: str) -> Path:
        return Path(os.path.normpath(f"{self._root}/{path}"))

    @property
    def folder(self) -> Path:
        """The current folder for its relative paths."""
        return self._place(self.current_folder)

    def module(self, name: str) -> Module | None:
        return self.modules.get(name)

    def file_of(self, module: Module) -> Path:
        return self._place(f"{module.folder}/{module.path}")

    def hidden(self) -> list[str]:
        return [name for name in self.modules if name in sys.modules]

    def known_modules(self) -> list[Module]:
        return list(self.modules.values())

    @contextlib.contextmanager
    def active(self) -> Iterator[None]:
        """Within the block, its relative paths and its imports work as in the user's folder."""
        moved = contextlib.chdir(self.folder) if self.files else contextlib.nullcontext()
        with self.importing(), moved:
            yield

    def load(self, module: str) -> ModuleType:
        """Run one of its modules."""
        with self.active():
            return importlib.import_module(module)
