"""`orchestrate robot check`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from orchestrator.commands import JsonOption
from orchestrator.errors import BadInputError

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
    as_json: JsonOption = False,
) -> None:
    """Say what was found and assumed, and whether the arm can do the tasks."""
    from envs.episodes.fitness import shortcoming
    from envs.robots.placement import place, reachable_share
    from envs.tasks import TASKS
    from orchestrator.inputs.robot_files import read_robot_file

    described = read_robot_file(file, tip)
    robot = place(described.arm)
    refusal = shortcoming(robot, TASKS)
    x, y, z = robot.mount.xyz
    found = {
        "dof": described.arm.dof,
        "joints": described.arm.joint_names,
        "locked": described.locked,
        "tip": described.tip,
        "tip_candidates": described.tip_candidates,
        "direction": (described.arm.flange.rotation.apply([0, 0, 1]).round(4) + 0).tolist(),
        "scale": robot.scale,
        "standing": {"distance": round((x**2 + y**2) ** 0.5, 3), "height": round(z, 3)},
        "reachable": reachable_share(robot),
        "assumptions": described.assumptions,
        "refusal": refusal,
    }
    if as_json:
        print(json.dumps(found, indent=1))
    else:
        others = [name for name in described.tip_candidates if name != described.tip]
        lines = [
            ("joints", f"{found['dof']}: {', '.join(described.arm.joint_names)}"),
            ("locked", ", ".join(described.locked) or "none"),
            ("tip", f"{described.tip}, pointing along {found['direction']} of the last link"),
            *([("for --tip", ", ".join(others))] if others else []),
            ("scale", f"{robot.scale:g}"),
            (
                "standing",
                "{distance} m away, {height} m above the table".format(**found["standing"]),
            ),
            ("reachable", f"{found['reachable']:.0%} of the workspace"),
            *(("assumed", assumption) for assumption in described.assumptions),
        ]
        print("\n".join(f"{name:<10} {text}" for name, text in lines))
    if refusal:
        raise BadInputError(f"{file} cannot do the tasks: {refusal}")
