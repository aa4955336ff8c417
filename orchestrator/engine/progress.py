"""Progress on standard error: bars on a terminal, plain lines elsewhere."""

import contextlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import timedelta

from orchestrator.engine.frontier import Frontier
from orchestrator.engine.step import Step
from orchestrator.engine.worker import Outcome


class TimeLeft:
    """Corrects the steps' guessed costs by how long they take here, stage by stage."""

    #: What is expected before any step has ended counts as this many guessed seconds.
    _PRIOR = 5.0

    def __init__(self, steps: Iterable[Step]) -> None:
        self._left: dict[str, float] = defaultdict(float)
        self._guessed: dict[str, float] = defaultdict(float)
        self._taken: dict[str, float] = defaultdict(float)
        self._count = 0
        for step in steps:
            self._left[step.stage] += step.cost
            self._count += 1

    def end(self, step: Step, seconds: float) -> None:
        """`seconds` is 0 for a step that failed or did not have to run."""
        self._left[step.stage] -= step.cost
        self._count -= 1
        if seconds:
            self._guessed[step.stage] += step.cost
            self._taken[step.stage] += seconds

    def seconds(self, cores: float) -> float:
        """A stage that has not run yet is taken to be as much slower as the others were."""
        prior = self._PRIOR
        overall = (sum(self._taken.values()) + prior) / (sum(self._guessed.values()) + prior)
        work = sum(
            cost * (self._taken[stage] + prior * overall) / (self._guessed[stage] + prior)
            for stage, cost in self._left.items()
        )
        return max(0.0, work) / max(1, min(cores, self._count))


@contextlib.contextmanager
def show_progress(frontier: Frontier) -> Iterator[None]:
    import ray
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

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
    time_left, ended = TimeLeft(left), 0

    def on_end(step: Step, outcome: Outcome, ran: bool) -> None:
        nonlocal ended
        ended += 1
        time_left.end(step, outcome.wall_s)
        seconds = time_left.seconds(ray.cluster_resources().get("CPU", 0))
        note = f"about {timedelta(seconds=round(seconds))} left"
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
