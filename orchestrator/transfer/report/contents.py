"""What the report of a transfer grid holds."""

from pathlib import Path

from orchestrator.report.contents import Contents, Section
from orchestrator.transfer.matrices import method_table, percent
from orchestrator.transfer.report import result_plots, training_plots
from orchestrator.transfer.report.heat_tables import HeatTable, heat_tables
from orchestrator.transfer.results import Run


def contents(run: Run) -> Contents:
    by_task: dict[str, list[HeatTable]] = {}
    for table in heat_tables(run):
        by_task.setdefault(table.task, []).append(table)
    headline = [of_task[0] for of_task in by_task.values()]
    methods, alignments = method_table(run.results), run.tables()["alignments"].texts()
    sections = [
        Section("Delay", list(result_plots.delay_plots(run.results))),
        Section(
            "Methods", list(result_plots.method_plots(run.results)), [methods] if methods else []
        ),
        Section(
            "Learning", [*training_plots.learning_curves(run), *training_plots.along_training(run)]
        ),
        Section(
            "Latent space",
            [*training_plots.latent_plots(run), *training_plots.latent_size_plots(run)],
            alignments,
        ),
        Section("Gutter", list(training_plots.gutter_plots(run))),
    ]
    context = {"verdict": _verdict(headline), "headline": headline, "by_task": by_task}
    template = Path(__file__).with_name("opening.html")
    return Contents(template, context, sections, result_plots.heat_maps(run.results))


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
