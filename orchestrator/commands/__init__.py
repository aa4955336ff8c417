"""The commands. Each imports what it needs when it runs, so that `--help` answers at once."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from orchestrator.errors import BadInputError

RunArgument = Annotated[
    str,
    typer.Argument(metavar="RUN", help="What was given as --out.", show_default=False),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]

# The options that pick one policy of a run.
TaskOption = Annotated[str, typer.Option(help="One of the run's tasks.")]
SourceOption = Annotated[str, typer.Option(help="The robot that the module was trained on.")]
MethodOption = Annotated[str | None, typer.Option(show_default="the grid's first")]
AlignOption = Annotated[str | None, typer.Option(show_default="the grid's first")]
DelayOption = Annotated[
    float | None, typer.Option(help="Seconds.", show_default="the grid's first")
]
DelayModeOption = Annotated[
    str | None, typer.Option(show_default="with --delay the most aware, else the grid's first")
]
StageOption = Annotated[str | None, typer.Option(help="zero-shot (the default) or fine-tuned.")]
SeedOption = Annotated[int | None, typer.Option(show_default="the grid's first")]


def tell(message: str) -> None:
    """Say something that is not a result."""
    print(message, file=sys.stderr)


def write_output(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except OSError as error:
        raise BadInputError(f"cannot write {path}: {error.strerror}") from None
