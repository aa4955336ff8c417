"""The errors that end a command with a message instead of a traceback."""

from collections.abc import Iterable


class BadInputError(ValueError):
    """Something that the user gave is wrong. It is found before any work starts."""


class StoreError(OSError):
    """The run's folder or bucket cannot be read or written."""


class DamagedError(StoreError):
    """A stored file is missing, or does not match its checksum."""


def unknown(what: str, value: object, choices: Iterable[object]) -> BadInputError:
    return BadInputError(f"unknown {what} {value!r}; choose from {', '.join(map(str, choices))}")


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
