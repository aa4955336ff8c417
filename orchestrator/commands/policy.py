"""`orchestrate policy export`."""

from pathlib import Path
from typing import Annotated

import typer

from orchestrator import commands

app = typer.Typer(help="Take a policy away.", no_args_is_help=True)


@app.command()
def export(
    location: commands.RunArgument,
    task: commands.TaskOption,
    source: commands.SourceOption,
    target: Annotated[str, typer.Option(help="The robot that the policy will drive.")],
    output: Annotated[Path, typer.Option(help="The folder for policy.onnx and policy.json.")],
    method: commands.MethodOption = None,
    align: commands.AlignOption = None,
    delay: commands.DelayOption = None,
    delay_mode: commands.DelayModeOption = None,
    stage: commands.StageOption = None,
    seed: commands.SeedOption = None,
) -> None:
    """Write a module between a robot's bases as one ONNX file, with JSON that describes it."""
    from orchestrator.deploy.policy_export import export_policy
    from orchestrator.transfer.results import Run
    from orchestrator.transfer.selection import Selection

    selection = Selection(task, source, target, method, align, delay, delay_mode, stage, seed)
    for name, content in export_policy(Run.open(location), selection).items():
        commands.write_output(output / name, content)
        print(output / name)
