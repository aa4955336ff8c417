"""`orchestrate policy export`."""

from pathlib import Path
from typing import Annotated

import typer

from orchestrator import commands
from orchestrator.errors import BadInputError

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
    grid: commands.PolicyGridOption = None,
    sweep: commands.SweptValueOption = None,
    trust_code: commands.TrustCodeOption = False,
) -> None:
    """Write a module between a robot's bases as one ONNX file, with JSON that describes it."""
    if output.suffix.lower() in (".onnx", ".json"):
        raise BadInputError(f"--output is the folder for both files, not a file such as {output}")
    for name in ("policy.onnx", "policy.json"):
        commands.check_output(output / name)

    from orchestrator.deploy.policy_export import export_policy
    from orchestrator.transfer.selection import Selection

    swept = commands.swept_values(sweep)
    selection = Selection(
        task, source, target, method, align, delay, delay_mode, stage, seed, swept
    )
    files = export_policy(selection.find(location, grid), selection, trust_code)
    commands.write_outputs({output / name: content for name, content in files.items()})
    print(*(output / name for name in files), sep="\n")
