"""Expands a xacro file into plain XML."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from xml.etree.ElementTree import Element

from envs.robots.description.errors import DescriptionError
from envs.robots.description.markup import parse_xml
from envs.robots.description.packages import Packages

_ARGUMENT = re.compile(rb"""(?:\$\(\s*arg\s+|\barg\(['"]|:arg\s[^>]*?name\s*=\s*['"])([\w./-]+)""")
_NOWHERE = "/no-such-package/"


def is_xacro(path: Path, root: Element) -> bool:
    return path.suffix.lower() == ".xacro" or any(e.tag.startswith("xacro:") for e in root.iter())


def expand_xacro(path: Path, arguments: Mapping[str, str], packages: Packages) -> Element:
    try:
        import xacro
        from xacrodoc import packages as installed
    except ImportError:
        raise DescriptionError(
            "reading xacro needs the `xacro` extra: pip install '.[xacro]'"
        ) from None

    def find(name: str) -> str:
        """Files name packages for Gazebo and drivers too. Only opening a missing one fails."""
        try:
            return str(packages.find(name) or installed.get_path(name))
        except installed.PackageNotFoundError:
            return _NOWHERE + name

    xacro.substitution_args._eval_find = find
    xacro.init_stacks(str(path.resolve()))
    xacro.all_includes.clear()
    try:
        with path.open("rb") as file:
            document = xacro.parse(file)
        # The model's name is not used, and is often an argument with no default.
        if document.documentElement.hasAttribute("name"):
            document.documentElement.setAttribute("name", "arm")
        xacro.process_doc(document, mappings=dict(arguments))
    except Exception as error:
        taken = _argument_names([path, *map(Path, xacro.all_includes)])
        raise DescriptionError(_explain(" ".join(str(error).split()), taken)) from None
    taken = _argument_names([path, *map(Path, xacro.all_includes)])
    if unknown := [name for name in arguments if name not in taken]:
        raise DescriptionError(
            f"it has no argument {unknown[0]!r}; it takes {', '.join(taken) or 'none'}"
        )
    return parse_xml(document.toxml(encoding="utf-8"))


def _argument_names(files: Iterable[Path]) -> list[str]:
    texts = (file.read_bytes() for file in dict.fromkeys(files) if file.is_file())
    return list(dict.fromkeys(name.decode() for text in texts for name in _ARGUMENT.findall(text)))


def _explain(failure: str, arguments: list[str]) -> str:
    if missing := re.search(_NOWHERE + r"([\w.-]+)", failure):
        return (
            f"it needs the ROS package {missing[1]!r}, which is not in its clone or workspace;"
            " put it there, or on ROS_PACKAGE_PATH"
        )
    hint = (
        f"; its arguments are {', '.join(arguments)}."
        " Give them with --arg NAME=VALUE, or under `arguments` in an override file"
    )
    return f"its xacro does not expand: {failure}{hint if arguments else ''}"
