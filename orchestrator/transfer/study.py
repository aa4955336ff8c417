"""The study of skills moved between robots."""

from orchestrator.runs.study import Study

TRANSFER = Study(
    name="full-grid",
    plan="orchestrator.transfer.plan:TransferPlanner",
    run="orchestrator.transfer.results:Run",
    report="orchestrator.transfer.report.contents:contents",
    stored_tables=("results", "summary", "alignments"),
)
