"""The reference pages against the code. `python -m tests.test_docs` rewrites the settings table."""

import json
import re

import pytest
import typer

from envs.data import Data
from orchestrator.cli import app
from orchestrator.engine.plan import Plan
from orchestrator.inputs.configuration import Request
from orchestrator.inputs.plugins.catalogue import Catalogue
from orchestrator.runs.columns import Column
from orchestrator.runs.planning import resolve_points
from orchestrator.study_list import STUDIES
from tests.support import ROOT

SETTINGS = ROOT / "docs" / "settings.md"
HEADER = "| setting | `standard` | `paper` | meaning |\n|---|---|---|---|\n"


def setting_rows(standard, paper, prefix=""):
    for name, field in type(standard).model_fields.items():
        ours, theirs = getattr(standard, name), getattr(paper, name)
        if isinstance(ours, Data):
            yield from setting_rows(ours, theirs, f"{prefix}{name}.")
        elif not field.exclude:
            shown = [json.dumps(round(v, 6) if isinstance(v, float) else v) for v in (ours, theirs)]
            values = f"{shown[0]} | {shown[1] if ours != theirs else ''}".replace('"', "")
            yield f"| `{prefix}{name}` | {values} | {field.description} |\n"


def settings_page():
    page = SETTINGS.read_text().partition("\n## ")[0]
    for command, study in STUDIES.items():
        standard, paper = (
            resolve_points(study.plan_class, Request({"preset": preset}), Catalogue(Plan("")))[0]
            for preset in ("standard", "paper")
        )
        rows = setting_rows(standard.settings, paper.settings)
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
    assert options - set(re.findall(r"--[a-z][a-z-]*", docs)) == set()
    columns = [c for study in STUDIES.values() for c in study.run_class.declared.columns]
    assert [c.name for c in columns if isinstance(c, Column) and f"`{c.name}`" not in docs] == []


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *(ROOT / "docs").glob("*.md")], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


if __name__ == "__main__":
    SETTINGS.write_text(settings_page())
