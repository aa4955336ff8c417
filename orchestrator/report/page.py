"""Puts a grid's report together."""

import base64
import shlex
from collections import Counter
from collections.abc import Iterator
from itertools import chain

import jinja2
import matplotlib
import yaml

from orchestrator.report.contents import Contents
from orchestrator.report.style import STYLE
from orchestrator.runs.columns import value_text
from orchestrator.runs.status import causes, status_of
from orchestrator.runs.stored_run import StoredRun


class Report:
    def __init__(self, run: StoredRun) -> None:
        self._run = run
        with matplotlib.rc_context(STYLE):
            self._contents: Contents = run.study.report_contents(run)

    def figure_files(self, kind: str) -> Iterator[tuple[str, bytes]]:
        """The name and content of each plot's file; `kind` is its suffix."""
        uses: Counter[str] = Counter()
        shown = (section.plots for section in self._contents.sections)
        with matplotlib.rc_context(STYLE):
            for plot in chain(self._contents.files_only, *shown):
                uses[plot.name] += 1
                again = f"-{uses[plot.name]}" if uses[plot.name] > 1 else ""
                yield f"{plot.name}{again}.{kind}", plot.file(kind)

    def html(self) -> str:
        run, contents, status = self._run, self._contents, status_of(self._run)
        environment = jinja2.Environment(
            loader=jinja2.PackageLoader("orchestrator.report", "."),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        environment.filters["image"] = lambda plot: base64.b64encode(plot.file("svg")).decode()
        environment.filters["value"] = value_text
        return environment.from_string(contents.template.read_text(encoding="utf-8")).render(
            record=run.record,
            status=status,
            failures=causes(status["failures"]),
            summary=run.summary_texts(),
            sections=[section for section in contents.sections if section.plots or section.tables],
            command=shlex.join(run.record.command),
            settings=self._config_file(),
            versions=run.versions(),
            **contents.context,
        )

    def _config_file(self) -> str:
        record = self._run.record
        settings = record.fixed_settings | ({"sweep": record.sweep} if record.sweep else {})
        return yaml.safe_dump(
            settings, sort_keys=False, allow_unicode=True, default_flow_style=None
        )
