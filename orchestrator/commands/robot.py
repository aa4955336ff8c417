"""`orchestrate robot check`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from orchestrator.commands import JsonOption
from orchestrator.errors import BadInputError, choose

app = typer.Typer(help="Look at an arm's description.", no_args_is_help=True)

ArgOption = Annotated[
    list[str] | None,
    typer.Option("--arg", metavar="NAME=VALUE", help="An argument of a xacro file; repeatable."),
]


def xacro_arguments(given: list[str] | None) -> dict[str, str]:
    """The values of `--arg` by name. ROS's own `NAME:=VALUE` is taken too."""
    arguments = {}
    for text in given or []:
        name, equals, value = text.partition("=")
        if not (name := name.removesuffix(":").strip()) or not equals:
            raise BadInputError(f"--arg takes NAME=VALUE, not {text!r}")
        arguments[name] = value.strip()
    return arguments


@app.command()
def check(
    file: Annotated[Path, typer.Argument(help="URDF, xacro, MJCF, or a YAML override.")],
    tip: Annotated[str | None, typer.Option(help="The link or site that holds the tool.")] = None,
    arg: ArgOption = None,
    setup: Annotated[str, typer.Option(help="thesis, bench or desk.")] = "thesis",
    as_json: JsonOption = False,
) -> None:
    """Say what was found and assumed, and which tasks the arm can do."""
    from envs.workspace import SETUPS
    from orchestrator.deploy.robot_check import check_robot, in_words
    from orchestrator.inputs.robot_files import read_robot_file

    chosen = SETUPS[choose("set-up", setup, SETUPS)]
    found = check_robot(read_robot_file(file, tip, xacro_arguments(arg)), chosen)
    print(json.dumps(found, indent=1) if as_json else in_words(found))
    if found["refusal"]:
        raise BadInputError(f"{file} cannot do the tasks: {found['refusal']}")
