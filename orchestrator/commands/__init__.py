"""The commands. Each imports what it needs when it runs, so that `--help` answers at once."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from orchestrator.errors import BadInputError

RunArgument = Annotated[
    str, typer.Argument(metavar="RUN", help="What full-grid was given as --out.", show_default=False)
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def tell(message: str) -> None:
    """Say something that is not a result."""
    print(message, file=sys.stderr)


def write_output(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except OSError as error:
        raise BadInputError(f"cannot write {path}: {error.strerror}") from None
