"""Digests of Python code, which put what a step computes into its key.

A digest covers a module and every module of ours that it imports, at any depth and also inside
functions. Comments, docstrings and layout do not count.
"""

import ast
import importlib.util
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from orchestrator.store.digests import digest, json_digest

OUR_PACKAGES = ("envs", "rllib_models", "pipelines", "orchestrator")
ROOT = Path(__file__).parents[2]

#: These only schedule steps and move their bytes, so a change in them makes no output stale.
_PLUMBING = (
    "orchestrator.engine",
    "orchestrator.errors",
    "orchestrator.store.steps",
    "rllib_models.rllib.embedded_ray",
    "rllib_models.rllib.fork_server",
    "rllib_models.rllib.importing",
    "rllib_models.rllib.signals",
)
_DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)


class Source(NamedTuple):
    """What matters of a module's text."""

    digest: str
    #: Every dotted name that it imports. Some are attributes of modules, not modules.
    imports: frozenset[str]


@lru_cache(maxsize=4096)
def read_source(text: str, package: str, file: str = "") -> Source:
    """`package` is where its relative imports start, and `file` is named in a syntax error."""
    tree, imports = ast.parse(text, file), set()
    for node in _statements(tree):
        if isinstance(node, _DOCUMENTED) and ast.get_docstring(node, clean=False) is not None:
            del node.body[0]
        elif isinstance(node, ast.Import):
            imports |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            imports |= {module, *(f"{module}.{alias.name}" for alias in node.names)}
    return Source(digest(ast.unparse(tree).encode())[:20], frozenset(imports))


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """The node and the statements within it, but for those that only a type checker reads."""
    yield node
    if not (isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING")):
        for block in ("body", "orelse", "finalbody", "handlers", "cases"):
            for child in getattr(node, block, ()):
                yield from _statements(child)


@lru_cache(maxsize=4096)
def _possible_files(root: Path, name: str) -> list[tuple[Path, str]]:
    """Where the module `name` may be, each with the package that it would then be in."""
    path = root.joinpath(*name.split("."))
    return [(path.with_suffix(".py"), name.rpartition(".")[0]), (path / "__init__.py", name)]


def module_digests(names: Iterable[str]) -> dict[str, str]:
    """The digest of each of our modules among `names`, and of each that those import."""
    digests: dict[str, str] = {}
    waiting, seen = set(names), set()
    while waiting:
        seen.add(name := waiting.pop())
        if name.partition(".")[0] not in OUR_PACKAGES or name.startswith(_PLUMBING):
            continue
        for file, package in _possible_files(ROOT, name):
            if file.is_file():
                source = read_source(file.read_text(encoding="utf-8"), package)
                digests[name] = source.digest
                waiting |= source.imports - seen
    return digests


def code_digest(names: Iterable[str]) -> str:
    return json_digest(module_digests(names))[:20]


def check_code(names: Iterable[str], expected: str) -> None:
    """Refuse to compute a step with other code than its key stands for."""
    if code_digest(names) != expected:
        raise RuntimeError(
            "the orchestrator's code here is not what the driver planned with: it was edited during"
            " the run, or this node has another version"
        )
