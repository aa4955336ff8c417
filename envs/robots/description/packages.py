"""Finds the ROS packages that lie near a file, with no ROS installed."""

import os
from collections import deque
from functools import cached_property
from pathlib import Path

from envs.robots.description.errors import DescriptionError
from envs.robots.description.markup import read_xml

_MANIFEST = "package.xml"
_DEEPEST = 4
_MOST_FOLDERS = 5000


class Packages:
    """The packages in the same clone or workspace as a file. The nearest of a name wins."""

    def __init__(self, file: Path) -> None:
        self._above = file.resolve().parents

    def find(self, name: str) -> Path | None:
        """By its manifest, or else by its folder's name, as when only a part was copied."""
        folders = (above / name for above in self._above)
        return self._by_manifest.get(name) or next(filter(os.path.isdir, folders), None)

    @cached_property
    def _by_manifest(self) -> dict[str, Path]:
        found: dict[str, Path] = {}
        seen: set[Path] = set()
        for top in self._tops():
            waiting = deque([(top, 0)])
            while waiting and len(seen) < _MOST_FOLDERS:
                folder, depth = waiting.popleft()
                if folder in seen:
                    continue
                seen.add(folder)
                if name := _package_name(folder):
                    found.setdefault(name, folder)
                if depth < _DEEPEST and (not name or depth == 0):
                    waiting.extend((child, depth + 1) for child in _subfolders(folder))
        return found

    def _tops(self) -> list[Path]:
        """The file's own package, two folders above it, and on up to any `src` or clone's root."""
        above = list(self._above)
        own = next((i for i, folder in enumerate(above) if _package_name(folder)), 0)
        ends = (
            i
            for i, folder in enumerate(above)
            if folder.name == "src" or os.path.exists(folder / ".git")  # noqa: PTH110
        )
        return above[own:-1][: max(own + 2, *ends, 0) - own + 1]


def _package_name(folder: Path) -> str | None:
    try:
        return read_xml(folder / _MANIFEST).findtext("name", "").strip()
    except DescriptionError:
        return None


def _subfolders(folder: Path) -> list[Path]:
    """Without hidden folders and a workspace's build products, which may be out of date."""
    _, names, _ = next(os.walk(folder), ("", [], []))
    skipped = ("build", "devel", "install", "log")
    return [folder / name for name in sorted(names) if name[0] != "." and name not in skipped]
