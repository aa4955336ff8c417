"""Notes the files that a user's code reads while it runs."""

import contextlib
import os
import sys
from collections.abc import Container, Iterator
from contextvars import ContextVar
from functools import cache
from types import FrameType
from typing import Any

_WATCH: ContextVar["FileWatch | None"] = ContextVar("watch", default=None)
_LONGEST_PATH = 1000


class FileWatch:
    """`sources` holds the file names of the user's code."""

    def __init__(self, sources: Container[str]) -> None:
        self._sources = sources
        self._named: set[str] = set()
        self._written: set[str] = set()

    @property
    def read(self) -> set[str]:
        """The files, as the code spelled them. Its own outputs are not among them."""
        written = set(map(os.path.realpath, self._written))
        existing = filter(os.path.isfile, self._named)
        return {path for path in existing if os.path.realpath(path) not in written}

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        _install_audit_hook()
        token, before = _WATCH.set(self), sys.getprofile()
        sys.setprofile(self._on_call)
        try:
            yield
        finally:
            sys.setprofile(before)
            _WATCH.reset(token)

    def _on_call(self, frame: FrameType, event: str, _: Any) -> None:
        """Arrow and HDF5 open files without Python's knowledge, so any path passed on counts."""
        if event == "call" and frame.f_back and frame.f_back.f_code.co_filename in self._sources:
            for value in list(frame.f_locals.values()):
                if issubclass(type(value), str | os.PathLike):
                    # A path that is only being made has no text yet.
                    with contextlib.suppress(AttributeError):
                        self._named.add(os.fspath(value)[:_LONGEST_PATH])

    def on_open(self, path: str, writing: bool, frame: FrameType | None) -> None:
        """What a library opens while it is being imported is none of the user's."""
        while frame and "importlib._bootstrap" not in frame.f_code.co_filename:
            if frame.f_code.co_filename in self._sources:
                (self._written if writing else self._named).add(path)
                return
            frame = frame.f_back


@cache
def _install_audit_hook() -> None:
    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and (watch := _WATCH.get()):
            path, _, flags = arguments
            if isinstance(path, str | os.PathLike):
                writing = bool(flags & (os.O_WRONLY | os.O_TRUNC | os.O_APPEND))
                watch.on_open(os.fspath(path), writing, sys._getframe(1))

    sys.addaudithook(hook)
