"""What the report of a transfer grid holds."""

from pathlib import Path

from orchestrator.report.contents import Contents, Section
from orchestrator.report.trends import sweep_plots
from orchestrator.runs.columns import SUCCESS, percent
from orchestrator.runs.summary import measure_texts
from orchestrator.transfer.alignment_table import alignment_texts
from orchestrator.transfer.matrices import Matrix
from orchestrator.transfer.method_table import method_texts
from orchestrator.transfer.report import bases_plots, result_plots, training_plots
from orchestrator.transfer.report.heat_tables import HeatTable, colour_key
from orchestrator.transfer.results import Run

#: The page holds this many matrices besides each task's first. `export` has them all.
_MOST_MATRICES = 200


def contents(run: Run) -> Contents:
    first, colours = run.first_matrices(), dict[str, str]()
    headline = [HeatTable(run, matrix, colours) for matrix in first]
    rest = [matrix for matrix in run.matrices if not any(matrix is other for other in first)]
    others: dict[str, list[HeatTable]] = {}
    for matrix in rest[:_MOST_MATRICES]:
        others.setdefault(matrix.axes["task"], []).append(HeatTable(run, matrix, colours))
    context = {
        "verdict": _verdict(first),
        "headline": headline,
        "others": others,
        "left_out": max(0, len(rest) - _MOST_MATRICES),
        "colour_key": colour_key(),
        "metrics": run.metrics,
        "published": any(t.published for tables in (headline, *others.values()) for t in tables),
    }
    learning = [*training_plots.learning_curves(run), *training_plots.along_training(run)]
    bases = [*bases_plots.shared_state_plots(run), *bases_plots.error_plots(run)]
    sections = [
        Section("Sweep", list(sweep_plots(run, held=["delay_s"])), opens=True),
        Section("Delay", list(result_plots.delay_plots(run))),
        Section("Methods", list(result_plots.method_plots(run)), method_texts(run)),
        Section("Measures", tables=measure_texts(run.shown, run.design, run.measures)),
        Section("Learning", learning),
        Section("Latent space", bases, alignment_texts(run)),
        Section("Gutter", list(training_plots.gutter_plots(run))),
    ]
    template = Path(__file__).with_name("opening.html")
    return Contents(template, context, sections, result_plots.heat_maps(run))


def _verdict(matrices: list[Matrix]) -> str:
    rates = [
        (entry.mean, matrix.axes["task"], source, target)
        for matrix in matrices
        for (source, target), entry in matrix.entries[SUCCESS].items()
        if source != target and entry.seeds
    ]
    if not rates:
        return ""
    worst, task, source, target = min(rates)
    mean = sum(rate for rate, *_ in rates) / len(rates)
    if len(rates) == 1:
        return f"This transfer succeeds in {percent(mean)}% of episodes."
    verdict = f"These {len(rates)} transfers succeed in {percent(mean)}% of episodes on average."
    if worst < 1:
        verdict += f" The weakest is {task}, {source} to {target}, at {percent(worst)}%."
    return verdict
