"""The commands. Each imports what it needs when it runs, so that `--help` answers at once."""

import contextlib
import os
import secrets
import shutil
import sys
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Annotated

import typer

from orchestrator.errors import BadInputError, user_path

_TABLES = ("results", "steps", "alignments", "relevance", "identifier", "summary")
#: What a run keeps in its folder. Its reports are left out, since `report` rewrites them.
_RUN_ENTRIES = {
    *("grid.json", "grids", "steps", "files", "failures", "checkpoints", "tensorboard", "code"),
    *(f"{table}.parquet" for table in _TABLES),
}
_DATASET = ("dataset.json", "reaching.parquet")
#: A folder is a run if it has a grid's record, in today's format or in format 1.
_RECORDS = ("grids/*/grid.json", f"grids/{'[0-9a-f]' * 20}.json")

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
PolicyGridOption = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Which grid.", show_default="the latest that has the policy"),
]
SweptValueOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="KEY=VALUE",
        help="Which value of a swept setting. Repeatable.",
        show_default="the grid's first",
    ),
]
TrustCodeOption = Annotated[
    bool, typer.Option("--trust-code", help="Run the run's stored code, though it is not yours.")
]


def swept_values(given: list[str] | None) -> dict[str, str]:
    """The values of a `SweptValueOption` by their keys."""
    if wrong := [item for item in given or () if "=" not in item]:
        raise BadInputError(f"--sweep takes KEY=VALUE, as in setup=bench, not {wrong[0]!r}")
    return dict(item.split("=", 1) for item in given or ())


def tell(message: str) -> None:
    """Say something that is not a result."""
    print(message, file=sys.stderr)


def check_output(
    path: Path, suffixes: Collection[str] = (), inputs: Iterable[str | Path] = ()
) -> Path:
    """Where `path` leads, if a command may write a file there. Call it before the work.

    `suffixes` are those that fit the content, in lower case; a name without one always fits.
    `inputs` are the files and folders that the command reads. A run's files need no mention.
    """
    given = user_path(path)
    if suffixes and given.suffix.lower() not in ("", *suffixes):
        raise BadInputError(
            f"cannot write {path}: this output is not a {given.suffix} file;"
            f" end its name in {' or '.join(suffixes)}"
        )
    if given.exists() and not given.is_file() and not given.is_dir():
        return given  # A device or a pipe, such as /dev/stdout.
    target = given.resolve()
    if run := _run_storing(given.absolute()) or _run_storing(target):
        raise BadInputError(f"cannot write {path}: the run in {run} keeps its own files there")
    # Only `dataset import` may replace a dataset, and it names its files itself.
    if suffixes and target.name in _DATASET and all(target.with_name(n).exists() for n in _DATASET):
        raise BadInputError(f"cannot write {path}: it is part of the dataset in {target.parent}")
    nearest = next(place for place in (target, *target.parents) if place.exists())
    if nearest == target:
        for source in filter(Path.exists, map(user_path, inputs)):
            if any(map(source.samefile, (target, *target.parents, *given.parents[:-1]))):
                raise BadInputError(f"cannot write {path}: it would overwrite its own input")
    if nearest.is_dir() == (nearest == target):
        kind = "a folder" if nearest == target else "not a folder"
        raise BadInputError(f"cannot write {path}: {nearest} is {kind}")
    if not os.access(nearest, os.W_OK):
        raise BadInputError(f"cannot write {path}: {nearest} is read-only")
    return target


def write_output(
    path: Path, content: bytes, suffixes: Collection[str] = (), inputs: Iterable[str | Path] = ()
) -> None:
    """Write a file whole or not at all, where `check_output` allows it."""
    write_outputs({check_output(path, suffixes, inputs): content})


def write_outputs(files: Mapping[Path, bytes], inputs: Iterable[str | Path] = ()) -> None:
    """Write files that belong together. None is replaced until all are on the disk."""
    inputs = list(inputs)
    contents = {check_output(path, inputs=inputs): content for path, content in files.items()}
    partials: dict[Path, Path] = {}
    try:
        for target, content in contents.items():
            if target.exists() and not target.is_file():
                target.write_bytes(content)
                continue
            target.parent.mkdir(parents=True, exist_ok=True)
            partials[target] = target.with_name(f".{secrets.token_hex(4)}.partial")
            partials[target].write_bytes(content)
            if target.exists():
                shutil.copymode(target, partials[target])
        for target, partial in partials.items():
            partial.replace(target)
    except OSError as error:
        raise BadInputError(f"cannot write {target}: {error.strerror}") from None
    finally:
        for partial in partials.values():
            with contextlib.suppress(OSError):
                partial.unlink()


def _run_storing(path: Path) -> Path | None:
    """The folder of the run that `path` is, or would be, one of the stored files of."""
    for entry in (path, *path.parents):
        folder = entry.parent
        if entry.name.lower() in _RUN_ENTRIES and any(any(folder.glob(g)) for g in _RECORDS):
            return None if path.match("grids/*/report.html") else folder
    return None
