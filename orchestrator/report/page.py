"""Puts the report together."""

import base64
import shlex
from collections import Counter
from collections.abc import Iterator
from itertools import chain

import jinja2
import matplotlib
import yaml

from orchestrator.engine.frontier import BLOCKED
from orchestrator.report.contents import CONTENTS
from orchestrator.report.style import STYLE, Plot
from orchestrator.runs.status import status_of
from orchestrator.runs.stored_run import StoredRun


def _plots(run: StoredRun) -> dict[str, list[Plot]]:
    """By the section that they belong to."""
    with matplotlib.rc_context(STYLE):
        return CONTENTS[run.record.study].sections(run)


def figure_files(run: StoredRun, kind: str) -> Iterator[tuple[str, bytes]]:
    uses: Counter[str] = Counter()
    extra = CONTENTS[run.record.study].files_only(run)
    with matplotlib.rc_context(STYLE):
        for plot in chain(extra, *_plots(run).values()):
            uses[plot.name] += 1
            again = f"-{uses[plot.name]}" if uses[plot.name] > 1 else ""
            yield f"{plot.name}{again}.{kind}", plot.file(kind)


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
        **CONTENTS[run.record.study].opening(run),
        command=shlex.join(run.record.command),
        settings=yaml.safe_dump(
            settings, sort_keys=False, allow_unicode=True, default_flow_style=None
        ),
    )
