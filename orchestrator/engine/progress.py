"""Progress on standard error: bars on a terminal, plain lines elsewhere."""

import contextlib
import time
from collections import Counter
from collections.abc import Iterator
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

from orchestrator.engine.frontier import Frontier
from orchestrator.engine.step import Step
from orchestrator.engine.worker import Outcome


@contextlib.contextmanager
def show_progress(frontier: Frontier) -> Iterator[None]:
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    left = [step for key, step in frontier.steps.items() if key not in frontier.outcomes]
    columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn()
    bars = Progress(
        *columns,
        TextColumn("{task.fields[note]}"),
        console=console,
        disable=not console.is_terminal,
        redirect_stdout=False,
    )
    counts = Counter(step.stage for step in left)
    rows = {stage: bars.add_task(stage, total=count, note="") for stage, count in counts.items()}
    overall = bars.add_task("all", total=len(left), note="")
    started, spent, remaining, ended = time.monotonic(), 0.0, sum(s.cost for s in left), 0

    def on_end(step: Step, outcome: Outcome, ran: bool) -> None:
        nonlocal spent, remaining, ended
        spent, remaining, ended = spent + ran * step.cost, remaining - step.cost, ended + 1
        # Until a twentieth is done, the pace says more about starting up than about the work.
        pace = (time.monotonic() - started) / spent if spent > remaining / 19 else 0.5
        note = f"about {timedelta(seconds=round(max(0, remaining * pace)))} left"
        bars.advance(rows[step.stage])
        bars.update(overall, advance=1, note=note)
        if ran and outcome.error:
            console.print(f"[{ended}/{len(left)}] FAILED {step.stage} {step.label}")
        elif ran and not console.is_terminal:
            took = f"{outcome.wall_s:.1f} s"
            console.print(f"[{ended}/{len(left)}] {step.stage} {step.label} ({took}; {note})")

    console.print(f"{len(frontier.outcomes)} steps are stored already; {len(left)} to run")
    frontier.on_end = on_end
    with bars if console.is_terminal else contextlib.nullcontext():
        yield
