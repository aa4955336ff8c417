"""The study of policies moved between physics."""

from orchestrator.runs.study import Study

IDENTIFY = Study(
    name="identify",
    plan="orchestrator.identify.plan:IdentifyPlanner",
    run="orchestrator.identify.results:IdentifyRun",
    report="orchestrator.identify.contents:contents",
    stored_tables=("results", "summary", "relevance", "identifier"),
)
