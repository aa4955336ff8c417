"""What each study's report holds."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from orchestrator.engine.plan import Study
from orchestrator.identify import plots as identify_plots
from orchestrator.identify.results import IdentifyRun
from orchestrator.report.style import Plot
from orchestrator.transfer.matrices import method_table, percent
from orchestrator.transfer.report import result_plots, training_plots
from orchestrator.transfer.report.heat_tables import HeatTable, heat_tables
from orchestrator.transfer.results import Run


class Contents(NamedTuple):
    """Each is a function of the study's own kind of run."""

    #: What the study's template shows first, and the `tables` that go under sections.
    opening: Callable[[Any], dict[str, Any]]
    #: The plots, by section.
    sections: Callable[[Any], dict[str, list[Plot]]]
    #: Plots that only become files, because the page has the same as tables.
    files_only: Callable[[Any], Iterable[Plot]] = lambda _: ()


def _grid_opening(run: Run) -> dict[str, Any]:
    by_task: dict[str, list[HeatTable]] = {}
    for table in heat_tables(run):
        by_task.setdefault(table.task, []).append(table)
    headline = [of_task[0] for of_task in by_task.values()]
    methods, alignments = method_table(run.results), run.tables()["alignments"].texts()
    return {
        "verdict": _verdict(headline),
        "headline": headline,
        "by_task": by_task,
        "tables": {"Methods": [methods] if methods else [], "Latent space": alignments},
    }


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


def _grid_sections(run: Run) -> dict[str, list[Plot]]:
    return {
        "Delay": list(result_plots.delay_plots(run.results)),
        "Methods": list(result_plots.method_plots(run.results)),
        "Learning": [*training_plots.learning_curves(run), *training_plots.along_training(run)],
        "Latent space": [*training_plots.latent_plots(run), *training_plots.latent_size_plots(run)],
        "Gutter": list(training_plots.gutter_plots(run)),
    }


def _identify_opening(run: IdentifyRun) -> dict[str, Any]:
    tables = run.tables()
    return {
        "returns": tables["results"].texts(),
        "tables": {"Relevance": tables["relevance"].texts()},
    }


def _identify_sections(run: IdentifyRun) -> dict[str, list[Plot]]:
    return {
        "Identification": list(identify_plots.identifier_plots(run)),
        "Relevance": [*identify_plots.relevance_plots(run), *identify_plots.embedding_plots(run)],
        "Learning": list(identify_plots.learning_curves(run)),
    }


CONTENTS: dict[Study, Contents] = {
    "full-grid": Contents(
        _grid_opening, _grid_sections, lambda run: result_plots.heat_maps(run.results)
    ),
    "identify": Contents(_identify_opening, _identify_sections),
}
