"""What a grid may be called, and the names that unnamed grids get."""

import re
from collections.abc import Iterable
from itertools import count

from orchestrator.errors import BadInputError, plain

#: What `--grid` takes for every grid at once.
ALL = "all"
_ADJECTIVES = """amber bold brisk calm clear cool crisp deep eager early fair fond glad grand green
keen kind late light lively mild neat noble plain proud quick quiet rapid sharp steady swift warm"""
_NOUNS = """badger bison crane deer dove eagle falcon finch fox gecko hare heron ibis koala lark
lemur lynx marten moose newt otter owl panther raven robin seal stork swan tiger trout wolf wren"""


def check_name(name: str) -> str:
    """The name without outer spaces. It becomes a folder's name, on any system."""
    name = name.strip()
    if plain(name) == ALL:
        raise BadInputError(f"a grid cannot be named {name!r}, since --grid {ALL} means every grid")
    if not re.fullmatch(r"\w[\w.+=-]{0,59}", name) or name.endswith(".json"):
        raise BadInputError(
            f"a grid cannot be named {name!r}; use up to 60 letters, digits, and . + = - or _"
            " after the first, not ending in .json"
        )
    return name


def readable_name(digest: str) -> str:
    """A name such as `calm-heron-42`, which is always the same for one hexadecimal digest."""
    number = int(digest, 16)
    words = []
    for choices in (_ADJECTIVES.split(), _NOUNS.split(), range(10, 100)):
        number, index = divmod(number, len(choices))
        words.append(str(choices[index]))
    return "-".join(words)


def numbered(name: str, taken: Iterable[str]) -> str:
    """The first of `name.1`, `name.2` and so on that is free."""
    taken = set(map(plain, taken))
    return next(f"{name}.{n}" for n in count(1) if plain(f"{name}.{n}") not in taken)
