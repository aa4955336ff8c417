"""What commit 644d0cd stored opens whole.

That commit made everything in `data/format-1.tar.xz`, with the smoke preset and tiny networks:
`grid`, a run of two grids, whose records hold their commands; `identify`; `dataset`; their tables
as CSV; and the first action of the gutter's policy from the Panda on the Braccio. The reports and
TensorBoard's files are left out for their size.
"""

import json
import tarfile

import numpy as np
import pandas as pd
import pytest

from orchestrator.api import load_policy, make_env
from orchestrator.execution import add_finished_grid
from orchestrator.store.steps import Store
from orchestrator.studies import list_grids, load_table
from tests.orchestrator.made_up import output, transfers
from tests.support import ROOT


@pytest.fixture(autouse=True)
def released(tmp_path, monkeypatch):
    with tarfile.open(ROOT / "tests" / "data" / "format-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    ("run", "table", "exported"),
    [
        ("grid", "results", "grid.csv"),
        ("grid", "alignments", "alignments.csv"),
        ("identify", "results", "identify.csv"),
        ("identify", "relevance", "relevance.csv"),
        ("identify", "identifier", "identifier.csv"),
    ],
)
def test_its_tables_are_the_same_with_new_columns_after_them(run, table, exported, capsys):
    output(capsys, "export", run, "--table", table, "--output", "now.csv")
    then = pd.read_csv(exported)
    assert len(then) > 1
    pd.testing.assert_frame_equal(pd.read_csv("now.csv").iloc[:, : then.shape[1]], then)


def test_it_has_the_new_tables_too():
    results, summary = load_table("grid"), load_table("grid", "summary")
    assert (results["zero_shot"] == (results["method"] == "latent")).all()
    assert set(summary["task"]) == {"all", "gutter", "follow_path:FollowPath"}
    assert set(summary["setup"]) == {"thesis"}
    episodes = load_table("grid", "episodes").groupby(
        ["task", "method", "target", "delay_s"], sort=False
    )
    np.testing.assert_allclose(episodes["return"].mean(), results["mean_return"], rtol=1e-5)
    assert load_table("grid", "curves")["key"].nunique() == 2 * (1 + 2)
    assert load_table("identify", "curves")["key"].nunique() == 2


def test_its_earlier_grid_is_visible_and_a_new_one_hides_neither(released, capsys):
    latest, earlier = list_grids("grid")["name"]
    stored = (released / "grid" / "results.parquet").read_bytes()
    own = pd.DataFrame({"mine": [1]})
    own.to_parquet("grid/summary.parquet")
    grid = transfers("grid", robots=["panda"], seeds=[0])
    grid.commit()
    add_finished_grid(Store("grid"), grid.record("new"))
    assert output(capsys, "gc", "grid") == ""
    assert list(list_grids("grid")["name"]) == ["new", latest, earlier]
    assert list(load_table("grid", grid=earlier)["task"]) == ["ball-catch"]
    assert (released / "grid" / "grids" / latest / "results.parquet").read_bytes() == stored
    assert pd.read_parquet("grid/summary.parquet").equals(own)
    assert load_policy("grid", "ball-catch", "panda", "panda")


@pytest.mark.parametrize(
    ("run", "captions"),
    [
        ("grid", ["reconstruction error against latent_size", "tracking error against delay"]),
        ("identify", ["Relevance among 2 parameters", "Training episodes"]),
    ],
)
def test_it_has_a_report(run, captions, released, capsys):
    assert output(capsys, "report", run) == f"{run}/report.html\n"
    page = (released / run / "report.html").read_text()
    assert [caption for caption in captions if caption not in page] == []


def test_its_policy_acts_as_it_did_and_is_exported(released, capsys):
    environment = make_env("gutter", "braccio")
    environment.reset(seed=0)
    action = environment.action_of(load_policy("grid", "gutter", "panda", "braccio").act)
    np.testing.assert_allclose(
        action, json.loads((released / "first-action.json").read_text()), atol=1e-5
    )
    choice = ["--task", "follow_path:FollowPath", "--source", "panda", "--target", "braccio"]
    output(capsys, "policy", "export", "grid", *choice, "--output", "policy")
    assert len(json.loads((released / "policy" / "policy.json").read_text())["joints"]) == 5
    assert (released / "policy" / "policy.onnx").stat().st_size > 1000


def test_its_dataset_joins_a_grid(capsys):
    arguments = ["--preset", "smoke", "--robots", "panda,dataset", "--tasks", "pick-place"]
    assert "  import " in output(capsys, "full-grid", *arguments, "--out", "grid", "--dry-run")
