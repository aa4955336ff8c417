"""The reference pages against the code. `python -m tests.test_docs` rewrites the settings table."""

import json
import re

import pytest
import typer
from orchestrator.configuration import resolve_experiment, resolve_identification

from envs.data import Data
from orchestrator.cli import app
from orchestrator.identify import results as identify
from orchestrator.transfer.results import COLUMNS
from tests.support import ROOT

SETTINGS = ROOT / "docs" / "settings.md"
HEADER = "| setting | `standard` | `paper` | meaning |\n|---|---|---|---|\n"


def setting_rows(standard, paper, prefix=""):
    for name, field in type(standard).model_fields.items():
        ours, theirs = getattr(standard, name), getattr(paper, name)
        if isinstance(ours, Data):
            yield from setting_rows(ours, theirs, f"{prefix}{name}.")
        else:
            shown = [json.dumps(round(v, 6) if isinstance(v, float) else v) for v in (ours, theirs)]
            values = f"{shown[0]} | {shown[1] if ours != theirs else ''}".replace('"', "")
            yield f"| `{prefix}{name}` | {values} | {field.description} |\n"


def settings_page():
    page = SETTINGS.read_text().partition("\n## ")[0]
    for command, resolve in (
        ("full-grid", resolve_experiment),
        ("identify", resolve_identification),
    ):
        rows = setting_rows(resolve({}), resolve({"preset": "paper"}))
        page += f"\n## `{command}`\n\n{HEADER}{''.join(rows)}"
    return page


def test_the_settings_table_is_current():
    assert SETTINGS.read_text() == settings_page()


def test_every_option_and_column_is_documented():
    docs = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    commands = list(typer.main.get_command(app).commands.values())
    commands += [
        inner for command in commands for inner in getattr(command, "commands", {}).values()
    ]
    options = {
        o for command in commands for p in command.params for o in p.opts if o.startswith("--")
    }
    assert [
        name
        for name in [
            *options,
            *(f"`{column}`" for column in COLUMNS | identify.COLUMNS | identify.RELEVANCE_COLUMNS),
        ]
        if name not in docs
    ] == []


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *(ROOT / "docs").glob("*.md")], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


if __name__ == "__main__":
    SETTINGS.write_text(settings_page())
