"""The `orchestrate` command."""

import os
import sys
import tempfile

import typer

from orchestrator.commands import (
    dataset,
    full_grid,
    identify,
    pictures,
    policy,
    results,
    robot,
    tell,
)
from orchestrator.errors import BadInputError, StoreError

app = typer.Typer(
    help="Transfer skills between robots, and measure how well they hold.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(full_grid.full_grid)
app.command()(identify.identify)
app.command()(results.status)
app.command()(results.export)
app.command()(pictures.report)
app.command()(pictures.render)
app.command()(results.gc)
app.add_typer(robot.app, name="robot")
app.add_typer(dataset.app, name="dataset")
app.add_typer(policy.app, name="policy")


def main() -> None:
    """Exits with 0 when all is done, 1 if some work failed, 2 on bad input, 130 if interrupted."""
    try:
        # Matplotlib would otherwise index the machine's fonts, into the user's home.
        with tempfile.TemporaryDirectory() as folder:
            os.environ.update(MPLCONFIGDIR=folder, MPL_IGNORE_SYSTEM_FONTS="1")
            app()
    except BadInputError as error:
        tell(f"error: {error}")
        sys.exit(2)
    except (StoreError, ConnectionError) as error:
        tell(f"error: {error}\nFinished steps are kept, and the same command carries on from them.")
        sys.exit(1)
