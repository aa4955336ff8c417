"""What a study puts into its report."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from orchestrator.report.style import Plot
from orchestrator.runs.text_table import TextTable


class Section(NamedTuple):
    """It is left out if it holds nothing."""

    title: str
    plots: Sequence[Plot] = ()
    tables: Sequence[TextTable] = ()
    #: Whether it comes right after the summary, before what the study's template shows.
    opens: bool = False


class Contents(NamedTuple):
    #: A Jinja template that extends `page.html`, and what it is given.
    template: Path
    context: dict[str, Any]
    sections: list[Section]
    #: Plots that only become files, because the page has the same as tables.
    files_only: Iterable[Plot] = ()
