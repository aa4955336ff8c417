"""Puts the report together."""

import base64
import shlex
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import Any

import jinja2
import matplotlib
import yaml

from orchestrator.frontier import BLOCKED
from orchestrator.identify.run import IdentifyRun
from orchestrator.matrices import method_table, percent
from orchestrator.report import identify_plots, result_plots, training_plots
from orchestrator.report.heat_tables import HeatTable, heat_tables
from orchestrator.report.style import STYLE, Plot
from orchestrator.run import Run
from orchestrator.status import status_of
from orchestrator.stored_run import StoredRun


def _plots(run: StoredRun) -> dict[str, list[Plot]]:
    """By the section that they belong to."""
    with matplotlib.rc_context(STYLE):
        if isinstance(run, IdentifyRun):
            return {
                "Identification": list(identify_plots.identifier_plots(run)),
                "Relevance": [
                    *identify_plots.relevance_plots(run),
                    *identify_plots.embedding_plots(run),
                ],
                "Learning": list(identify_plots.learning_curves(run)),
            }
        assert isinstance(run, Run)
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


def figure_files(run: StoredRun, kind: str) -> Iterator[tuple[str, bytes]]:
    uses: Counter[str] = Counter()
    heat_maps = result_plots.heat_maps(run.results) if isinstance(run, Run) else ()
    with matplotlib.rc_context(STYLE):
        for plot in chain(heat_maps, *_plots(run).values()):
            uses[plot.name] += 1
            again = f"-{uses[plot.name]}" if uses[plot.name] > 1 else ""
            yield f"{plot.name}{again}.{kind}", plot.file(kind)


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


def _opening(run: StoredRun) -> dict[str, Any]:
    """What the study's own template shows first, and the `tables` that go under sections."""
    tables = {name: table.texts() for name, table in run.tables().items() if name != "results"}
    if not isinstance(run, Run):
        returns = run.tables()["results"].texts()
        return {"returns": returns, "tables": {"Relevance": tables["relevance"]}}
    by_task: dict[str, list[HeatTable]] = {}
    for table in heat_tables(run):
        by_task.setdefault(table.task, []).append(table)
    headline = [of_task[0] for of_task in by_task.values()]
    methods = method_table(run.results)
    return {
        "verdict": _verdict(headline),
        "headline": headline,
        "by_task": by_task,
        "tables": {"Methods": [methods] if methods else [], "Latent space": tables["alignments"]},
    }


def report_html(run: StoredRun) -> str:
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
    return environment.get_template(f"{run.record.study}.html").render(
        record=run.record,
        status=status,
        failures=[f for f in status["failures"] if not f["error"].startswith(BLOCKED)],
        sections={name: plots for name, plots in _plots(run).items() if plots},
        **_opening(run),
        command=shlex.join(run.record.command),
        settings=yaml.safe_dump(
            settings, sort_keys=False, allow_unicode=True, default_flow_style=None
        ),
    )
