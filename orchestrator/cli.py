"""The `orchestrate` command."""

import functools
import gc
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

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
from orchestrator.errors import BadInputError, StoreError, user_path
from rllib_models.rllib.signals import terminating_as_ctrl_c

app = typer.Typer(
    help="Transfer skills between robots, and measure how well they hold.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command(cls=full_grid.ListingBuiltIns)(full_grid.full_grid)
app.command()(identify.identify)
app.command()(results.status)
app.command()(results.export)
app.command("list")(results.list_grids)
app.command()(results.compare)
app.command()(results.report)
app.command()(pictures.render)
app.command()(results.gc)
app.add_typer(robot.app, name="robot")
app.add_typer(dataset.app, name="dataset")
app.add_typer(policy.app, name="policy")


def _check_paths(group: Any) -> None:
    """Has every path that is given to a command of `group` go through `user_path` first."""

    def checked(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(checked, value))
        return user_path(value) if isinstance(value, Path) else value

    def call(function: Any, /, **given: Any) -> None:
        function(**{name: checked(value) for name, value in given.items()})

    for command in group.registered_commands:
        function = command.callback
        command.callback = functools.update_wrapper(functools.partial(call, function), function)
    for subgroup in group.registered_groups:
        _check_paths(subgroup.typer_instance)


_check_paths(app)


def _interrupted(error: BaseException | None) -> bool:
    return isinstance(error, KeyboardInterrupt) or bool(error and _interrupted(error.__cause__))


def main() -> None:
    """Exits with 0 when all is done, 1 if some work failed, 2 on bad input, 130 if interrupted."""
    # By default, a quarter of the time spent importing goes on looking for garbage.
    gc.set_threshold(200_000)
    try:
        # Matplotlib would otherwise index the machine's fonts, into the user's home.
        with terminating_as_ctrl_c(), tempfile.TemporaryDirectory() as folder:
            os.environ.update(MPLCONFIGDIR=folder, MPL_IGNORE_SYSTEM_FONTS="1")
            app()
    except KeyboardInterrupt:
        sys.exit(130)
    except (ImportError, RuntimeError) as error:
        # An extension module that is interrupted as it loads reports an error of its own.
        if not _interrupted(error):
            raise
        sys.exit(130)
    except BadInputError as error:
        tell(f"error: {error}")
        sys.exit(2)
    except (StoreError, ConnectionError) as error:
        tell(f"error: {error}\nFinished steps are kept, and the same command carries on from them.")
        sys.exit(1)
    except OSError as error:
        if error.filename is None:
            raise
        tell(f"error: cannot use {error.filename!s:.300}: {error.strerror}")
        sys.exit(2)
    finally:
        # Or Python would look through every library's objects once more, as it exits.
        gc.freeze()
