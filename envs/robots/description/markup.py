"""Parses XML as leniently as the parsers of MuJoCo and ROS do."""

import re
from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from envs.robots.description.errors import DescriptionError

LARGEST_FILE = 8 * 2**20

_COMMENT = re.compile(rb"<!--.*?(?:-->|\Z)", re.DOTALL)


def read_xml(path: Path) -> Element:
    try:
        if (size := path.stat().st_size) > LARGEST_FILE:
            raise DescriptionError(f"it is {size / 2**20:.0f} MiB, and the limit is 8 MiB")
        return parse_xml(path.read_bytes())
    except OSError as error:
        raise DescriptionError(f"it cannot be read: {error.strerror}") from None


def parse_xml(content: bytes) -> Element:
    """Prefixes stay part of their tags and need no declaration, and a comment may hold anything."""
    content = _COMMENT.sub(lambda comment: b"\n" * comment[0].count(b"\n"), content)
    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.StartElementHandler = lambda tag, values: builder.start(tag, _unprefixed(values))
    parser.EndElementHandler, parser.CharacterDataHandler = builder.end, builder.data
    try:
        parser.Parse(content.lstrip(b"\xef\xbb\xbf \t\r\n"), True)
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise DescriptionError(f"it is not well-formed XML: {error}") from None
    return builder.close()


def _unprefixed(attributes: dict[str, str]) -> dict[str, str]:
    return {name: text for name, text in attributes.items() if ":" not in name and name != "xmlns"}
