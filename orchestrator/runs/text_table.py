"""A table for people, before it is given a format."""

from typing import NamedTuple

MISSING = "-"


class TextTable(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    #: How many of the first columns hold names; the rest hold figures.
    names: int = 1
    #: What its figures and intervals are, in sentences.
    note: str = ""
