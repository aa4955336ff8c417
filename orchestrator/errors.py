"""The errors that end a command with a message instead of a traceback."""

import contextlib
import errno
import os
from collections.abc import Iterable
from pathlib import Path

#: In bytes, for one file or folder.
_LONGEST_NAME = 255


class BadInputError(ValueError):
    """Something that the user gave is wrong. It is found before any work starts."""


class StoreError(OSError):
    """The run's folder or bucket cannot be read or written."""


class DamagedError(StoreError):
    """A stored file is missing, or does not match its checksum."""


def unknown(what: str, value: object, choices: Iterable[object]) -> BadInputError:
    return BadInputError(f"unknown {what} {value!r}; choose from {', '.join(map(str, choices))}")


def user_path(given: str | Path) -> Path:
    """A path that the user gave, with `~` expanded. It need not exist, but must be possible."""
    try:
        path = Path(given).expanduser()
    except RuntimeError:
        user = Path(given).parts[0]
        raise BadInputError(f"cannot use {given}: no home folder is known for {user}") from None
    try:
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            path.stat()
        if any(len(os.fsencode(part)) > _LONGEST_NAME for part in path.parts):
            raise OSError(errno.ENAMETOOLONG, os.strerror(errno.ENAMETOOLONG))
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise BadInputError(f"cannot use {given!s:.300}: {reason}") from None
    return path


def plain(name: str) -> str:
    """A name as it is compared: without regard to case, outer spaces, or `-` against `_`."""
    return name.strip().lower().replace("_", "-")


def choose(what: str, name: str, choices: Iterable[str]) -> str:
    """The one of `choices` that `name` spells."""
    choices = list(dict.fromkeys(choices))
    matches = [name] if name in choices else [c for c in choices if plain(c) == plain(name)]
    if len(matches) != 1:
        raise unknown(what, name, choices)
    return matches[0]
