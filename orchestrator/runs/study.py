"""A study: one kind of experiment, with its own plan, tables and report."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

REPORT = "report.html"


@dataclass(frozen=True)
class Study:
    """Its parts are named as `module:attribute`, and each is imported only when it is used."""

    #: The command that runs it.
    name: str
    #: Its subclass of `Planner`, which has its settings and plans its steps.
    plan: str
    #: Its subclass of `StoredRun`, which gives its tables.
    run: str
    #: The function from such a run to its report's `Contents`.
    report: str
    #: The tables that a finished grid keeps as Parquet files, besides `steps`.
    stored_tables: tuple[str, ...]

    @property
    def published_files(self) -> list[str]:
        return [*(f"{name}.parquet" for name in (*self.stored_tables, "steps")), REPORT]

    @property
    def plan_class(self) -> Any:
        return resolve_name(self.plan)

    @property
    def run_class(self) -> Any:
        return resolve_name(self.run)

    @property
    def report_contents(self) -> Any:
        return resolve_name(self.report)
