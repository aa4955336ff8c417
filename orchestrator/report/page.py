"""Puts the report together."""

import base64
import shlex
from collections import Counter
from collections.abc import Iterator
from itertools import chain

import jinja2
import matplotlib
import yaml

from orchestrator.frontier import BLOCKED
from orchestrator.matrices import TextTable, method_table, percent
from orchestrator.report import result_plots, training_plots
from orchestrator.report.heat_tables import HeatTable, heat_tables
from orchestrator.report.style import STYLE, Plot
from orchestrator.run import Run
from orchestrator.status import status_of


def _plots(run: Run) -> dict[str, list[Plot]]:
    """By the section that they belong to."""
    with matplotlib.rc_context(STYLE):
        return {
            "Delay": list(result_plots.delay_plots(run.results)),
            "Methods": list(result_plots.method_plots(run.results)),
            "Learning": [*training_plots.learning_curves(run), *training_plots.along_training(run)],
            "Latent space": [
                *training_plots.latent_plots(run),
                *training_plots.latent_size_plots(run),
            ],
            "Gutter": list(training_plots.gutter_plots(run)),
        }


def figure_files(run: Run, kind: str) -> Iterator[tuple[str, bytes]]:
    uses: Counter[str] = Counter()
    with matplotlib.rc_context(STYLE):
        for plot in chain(result_plots.heat_maps(run.results), *_plots(run).values()):
            uses[plot.name] += 1
            again = f"-{uses[plot.name]}" if uses[plot.name] > 1 else ""
            yield f"{plot.name}{again}.{kind}", plot.file(kind)


def _alignment_table(run: Run) -> TextTable | None:
    errors = run.alignments().groupby(["robot", "alignment"], sort=False)
    means = errors[["cross_decoding_error", "reconstruction_error"]].mean()
    rows = [[*names, *(f"{error:.3f}" for error in row)] for names, row in means.iterrows()]
    title = "Held-out error, as a share of the states' spread"
    header = ["robot", "alignment", "cross-decoding", "reconstruction"]
    return TextTable(title, header, rows, 2) if rows else None


def _verdict(tables: list[HeatTable]) -> str:
    rates = [
        (entry.mean, table.task, source, target)
        for table in tables
        for (source, target), entry in table.entries.items()
        if source != target and entry.seeds
    ]
    if not rates:
        return ""
    worst, task, source, target = min(rates)
    mean = sum(rate for rate, *_ in rates) / len(rates)
    verdict = (
        f"The {len(rates)} transfers below succeed in {percent(mean)}% of episodes on average."
    )
    if worst < 1:
        verdict += f" The weakest is {task}, {source} to {target}, at {percent(worst)}%."
    return verdict


def report_html(run: Run) -> str:
    by_task: dict[str, list[HeatTable]] = {}
    for table in heat_tables(run):
        by_task.setdefault(table.task, []).append(table)
    headline = [tables[0] for tables in by_task.values()]
    tables = {"Methods": method_table(run.results), "Latent space": _alignment_table(run)}
    status = status_of(run)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("orchestrator.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["image"] = lambda plot: base64.b64encode(plot.file("svg")).decode()
    settings = run.record.model_dump(mode="json", include={"settings"})["settings"]
    return environment.get_template("report.html").render(
        record=run.record,
        status=status,
        failures=[f for f in status["failures"] if not f["error"].startswith(BLOCKED)],
        verdict=_verdict(headline),
        headline=headline,
        by_task=by_task,
        sections=[(name, plots, tables.get(name)) for name, plots in _plots(run).items() if plots],
        command=shlex.join(run.record.command),
        settings=yaml.safe_dump(
            settings, sort_keys=False, allow_unicode=True, default_flow_style=None
        ),
    )
