"""Whole files in a run's folder or S3 prefix, each written all at once or not at all."""

import contextlib
import os
import secrets
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple, Protocol, TypeVar

from orchestrator.errors import BadInputError, StoreError, user_path

T = TypeVar("T")
U = TypeVar("U")

_S3 = "s3://"


class FileInfo(NamedTuple):
    size: int
    #: When it was written, in nanoseconds since 1970.
    mtime_ns: int


class Files(Protocol):
    """Where the files are. Each method raises `OSError` if it fails."""

    def read(self, path: str) -> bytes | None: ...
    def write(self, path: str, content: bytes) -> None: ...
    def delete(self, path: str) -> None: ...
    def exists(self, path: str) -> bool: ...
    def under(self, folder: str) -> dict[str, tuple[int, int]]: ...


class Storage:
    """A run's files, by their names within it.

    It can be sent to another machine. It holds no secret: each process finds its own.
    """

    def __init__(self, location: str | Path) -> None:
        self.location = location = str(location)
        self.remote = location.lower().startswith(_S3)
        if self.remote:
            from orchestrator.store.bucket import Bucket

            self.root = location[len(_S3) :].strip("/")
            self._files: Files = Bucket(self.root.partition("/")[0])
        elif "://" in location or not location.strip():
            raise BadInputError(
                f"a run lives in a folder or at s3://bucket/prefix, not {location!r}"
            )
        else:
            self.root = user_path(location).resolve().as_posix()
            self._files = _Disk()

    def read(self, name: str) -> bytes | None:
        """The file's content, or None if there is no such file."""
        with self._doing("read", name) as path:
            return self._files.read(path)

    def write(self, name: str, content: bytes) -> None:
        with self._doing("write", name) as path:
            self._files.write(path, content)

    def delete(self, name: str) -> None:
        with self._doing("delete", name) as path:
            self._files.delete(path)

    def exists(self, name: str) -> bool:
        """Whether there is such a file or folder."""
        with self._doing("look for", name) as path:
            return self._files.exists(path)

    def files(self, folder: str) -> dict[str, FileInfo]:
        """The files at any depth under `folder`, by their names within it. "" is the whole run."""
        with self._doing("list", folder) as path:
            found = self._files.under(path.rstrip("/"))
        return {name: FileInfo(*facts) for name, facts in found.items()}

    def map(self, request: Callable[[T], U], items: Iterable[T]) -> list[U]:
        """`request` for each item, many at a time where each waits on the network."""
        if not self.remote:
            return list(map(request, items))
        with ThreadPoolExecutor(16) as pool:
            return list(pool.map(request, items))

    @contextlib.contextmanager
    def _doing(self, action: str, name: str) -> Iterator[str]:
        """Yields the file's full path. A name comes from a run's own records, which may be someone
        else's, so one that leads out of the run is refused.
        """
        if ".." in name.split("/"):
            raise StoreError(f"cannot {action} {name}: it is outside {self.location}")
        try:
            yield f"{self.root}/{name}"
        except OSError as error:
            reason = os.strerror(error.errno) if error.errno else str(error)
            raise StoreError(f"cannot {action} {name} in {self.location}: {reason}") from None


class _Disk:
    def read(self, path: str) -> bytes | None:
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            return Path(path).read_bytes()
        return None

    def write(self, path: str, content: bytes) -> None:
        partial = Path(f"{path}.{secrets.token_hex(4)}.partial")
        try:
            with contextlib.suppress(FileExistsError):
                partial.parent.mkdir(parents=True)
            partial.write_bytes(content)
            partial.replace(path)
        finally:
            with contextlib.suppress(OSError):
                partial.unlink()

    def delete(self, path: str) -> None:
        Path(path).unlink(missing_ok=True)

    def exists(self, path: str) -> bool:
        return os.path.lexists(path)

    def under(self, folder: str) -> dict[str, tuple[int, int]]:
        """Other processes may remove files meanwhile. Links to folders are not followed."""
        found: dict[str, tuple[int, int]] = {}
        with contextlib.suppress(FileNotFoundError, NotADirectoryError), os.scandir(folder) as scan:
            for entry in scan:
                if entry.is_dir(follow_symlinks=False):
                    found |= {f"{entry.name}/{n}": f for n, f in self.under(entry.path).items()}
                elif entry.is_file():
                    with contextlib.suppress(FileNotFoundError):
                        found[entry.name] = (entry.stat().st_size, entry.stat().st_mtime_ns)
        return found
