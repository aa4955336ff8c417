"""A step's key follows the code that computes it."""

import shutil
from collections import Counter

import pytest

from orchestrator.engine import code_digest
from orchestrator.engine.code_digest import OUR_PACKAGES, read_source
from orchestrator.engine.worker import job_of, perform
from orchestrator.inputs import roster
from orchestrator.store.steps import Store
from tests.support import ROOT, planned


@pytest.fixture
def edit(tmp_path, monkeypatch):
    """Appends to a module in a copy of the source, which the digests then read."""
    for package in OUR_PACKAGES:
        shutil.copytree(ROOT / package, tmp_path / package, ignore=lambda *_: ["__pycache__"])
    monkeypatch.setattr(code_digest, "ROOT", tmp_path)

    def append(path, text="\nEDITED = 1\n"):
        (tmp_path / path).write_text((tmp_path / path).read_text() + text)

    return append


def grid():
    return planned(
        robots="braccio,panda", tasks="peg-insertion,gutter", delays=0, delay_modes="unaware"
    )


def redone(before):
    return Counter(step.stage for key, step in grid().steps.items() if key not in before.steps)


@pytest.mark.parametrize(
    ("path", "stages"),
    [
        ("envs/tasks/peg_insertion.py", {"train": 2, "evaluate": 4}),
        ("rllib_models/ppo/sampler.py", {"train": 4, "evaluate": 8}),
        ("rllib_models/bases/losses.py", {"found": 1, "train": 4, "evaluate": 8}),
        (
            "envs/robots/placement.py",
            {"mount": 2, "record": 2, "found": 1, "train": 4, "evaluate": 8},
        ),
        ("envs/tasks/ball_catch.py", {}),
        ("pipelines/aligners/dtw.py", {}),
        ("orchestrator/report/page.py", {}),
    ],
)
def test_an_edit_redoes_what_it_could_change(path, stages, edit):
    before = grid()
    edit(path)
    assert redone(before) == stages


def test_a_comment_or_a_colour_changes_no_key(edit, monkeypatch):
    before = grid()
    edit("envs/tasks/peg_insertion.py", "\n# A remark.\n")
    built_in = roster.builtin_arm
    repainted = lambda name: built_in(name).model_copy(update={"colour": (1.0, 0.0, 0.0)})  # noqa: E731
    monkeypatch.setattr(roster, "builtin_arm", repainted)
    assert not redone(before)


def test_docstrings_and_layout_do_not_count_but_every_import_does():
    plain = read_source("def f(x):\n    if x:\n        from . import a\n    return 1", "p")
    dressed = '"""Top."""\ndef f( x ):\n  """Doc."""\n  if (x):\n    from . import a\n  return 1'
    assert read_source(dressed, "p") == plain
    assert "p.a" in plain.imports
    assert read_source(dressed.replace("1", "2"), "p").digest != plain.digest


def test_a_worker_refuses_a_step_that_was_planned_with_other_code(edit, tmp_path):
    step = next(iter(grid().steps.values()))
    edit("envs/robots/placement.py")
    assert (
        "not what the driver planned with" in perform(Store(tmp_path / "run"), job_of(step)).error
    )
