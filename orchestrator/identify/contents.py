"""What the report of an `identify` grid holds."""

from pathlib import Path

from orchestrator.identify import plots
from orchestrator.identify.results import IdentifyRun
from orchestrator.report.contents import Contents, Section
from orchestrator.report.trends import sweep_plots
from orchestrator.runs.summary import measure_texts


def contents(run: IdentifyRun) -> Contents:
    tables = run.tables()
    relevance = [*plots.relevance_plots(run), *plots.embedding_plots(run)]
    sections = [
        Section("Sweep", list(sweep_plots(run)), opens=True),
        Section("Measures", tables=measure_texts(run.scored, run.design, run.measures)),
        Section("Identification", list(plots.identifier_plots(run))),
        Section("Relevance", relevance, tables["relevance"].texts()),
        Section("Learning", list(plots.learning_curves(run))),
    ]
    template = Path(__file__).with_name("opening.html")
    return Contents(template, {"returns": tables["results"].texts()}, sections)
