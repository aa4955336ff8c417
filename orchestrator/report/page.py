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
from orchestrator.report.contents import Contents
from orchestrator.report.style import STYLE
from orchestrator.runs.status import status_of
from orchestrator.runs.stored_run import StoredRun


def _contents(run: StoredRun) -> Contents:
    with matplotlib.rc_context(STYLE):
        return run.study.report_contents(run)


def figure_files(run: StoredRun, kind: str) -> Iterator[tuple[str, bytes]]:
    uses: Counter[str] = Counter()
    contents = _contents(run)
    with matplotlib.rc_context(STYLE):
        for plot in chain(contents.files_only, *(section.plots for section in contents.sections)):
            uses[plot.name] += 1
            again = f"-{uses[plot.name]}" if uses[plot.name] > 1 else ""
            yield f"{plot.name}{again}.{kind}", plot.file(kind)


def report_html(run: StoredRun) -> str:
    status, contents = status_of(run), _contents(run)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("orchestrator.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["image"] = lambda plot: base64.b64encode(plot.file("svg")).decode()
    settings = run.record.model_dump(mode="json", include={"settings"})["settings"]
    return environment.from_string(contents.template.read_text(encoding="utf-8")).render(
        record=run.record,
        status=status,
        failures=[f for f in status["failures"] if not f["error"].startswith(BLOCKED)],
        sections=[section for section in contents.sections if section.plots or section.tables],
        **contents.context,
        command=shlex.join(run.record.command),
        settings=yaml.safe_dump(
            settings, sort_keys=False, allow_unicode=True, default_flow_style=None
        ),
    )
