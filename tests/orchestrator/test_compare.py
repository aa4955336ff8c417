"""`compare` and the summary, against values worked out another way."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from orchestrator.errors import BadInputError
from orchestrator.studies import compare, load_table
from tests.orchestrator.made_up import identification, output, transfers, varied_rate
from tests.support import in_process

TRANSFER = ["task", "source", "target"]
RATE = "train.ppo.learning_rate"


def worse_if(**axes):
    """Rates that lose 30 points in the cells with those values."""
    return lambda cell: varied_rate(cell) - 0.3 * (axes.items() <= cell.items())


@pytest.fixture(scope="module")
def methods(tmp_path_factory):
    folder, names = tmp_path_factory.mktemp("methods"), ("latent", "mine:Mine", "weak", "scratch")
    transfers(folder, worse_if(method="weak"), ("catch", "wipe"), names, seeds=range(5)).store(
        files=False
    )
    return folder


def across(folder, method):
    rows = load_table(folder)
    return rows[(rows["method"] == method) & (rows["source"] != rows["target"])]


def test_the_summary_is_over_the_transfers(methods):
    summary, rows = load_table(methods, "summary"), across(methods, "latent")
    figures = ["transfers", "seeds", "success_rate", "ci_low", "ci_high", "iqm", "weakest"]
    assert list(summary)[-7:] == figures
    assert len(summary) == 3 * 4
    for task, cells in (("all", rows), ("wipe", rows[rows["task"] == "wipe"])):
        (row,) = summary.query(f"method == 'latent' and task == '{task}'").itertuples()
        rates = cells["success_rate"]
        assert (row.transfers, row.seeds) == (len(cells) / 5, 5)
        assert row.success_rate == pytest.approx(rates.mean())
        assert row.iqm == pytest.approx(stats.trim_mean(rates, 0.25))
        assert row.weakest == pytest.approx(cells.groupby(TRANSFER)["success_rate"].mean().min())
        seeds = rates.groupby(cells["seed"]).mean()
        low, high = stats.ttest_1samp(seeds, 0).confidence_interval()
        assert row.ci_low <= low < high <= row.ci_high < row.ci_low + 0.1
    assert set(summary.query("method == 'scratch'")["transfers"]) == {0}


def test_one_seed_has_no_interval_and_no_verdict(tmp_path, capsys):
    transfers(tmp_path, worse_if(method="b"), methods="ab", seeds=[0]).store(files=False)
    assert load_table(tmp_path, "summary")[["ci_low", "ci_high"]].isna().all(axis=None)
    assert "too few seeds to tell" in output(capsys, "compare", tmp_path, "--by", "method")
    assert compare(tmp_path, "method")["ci_low"].isna().all()


def test_differences_agree_with_scipy(methods):
    found = compare(methods, "method").query("task == 'all'").set_index("method")
    ours, theirs = across(methods, "mine:Mine"), across(methods, "latent")
    row = found.loc["mine:Mine"]
    seeds = [side.groupby("seed")["success_rate"].mean() for side in (ours, theirs)]
    low, high = stats.ttest_rel(*seeds).confidence_interval()
    assert row["difference"] == pytest.approx((low + high) / 2)
    assert row["ci_low"] <= low + 1e-12 and high - 1e-12 <= row["ci_high"] < high + 0.02
    assert row["iqm"] == pytest.approx(stats.trim_mean(ours["success_rate"], 0.25))
    sides = (side.groupby(TRANSFER)["success_rate"] for side in (ours, theirs))
    wins = [stats.mannwhitneyu(a, b).statistic / 25 for (_, a), (_, b) in zip(*sides, strict=True)]
    assert row["probability_of_improvement"] == pytest.approx(np.mean(wins))
    assert (row["verdict"], row["baseline_conditions"]) == ("no clear difference", "alignment=time")
    assert (found.loc["weak", "verdict"], found.loc["weak", "matched"]) == ("lower", 12)
    # A method that has no source but its target is matched by target.
    assert found.loc["scratch", "matched"] == 6


def test_profiles_count_the_cells_above_each_threshold(methods):
    profile = compare(methods, "method", table="profiles")
    profile = profile.query("method == 'latent' and task == 'all'")
    rates = across(methods, "latent")["success_rate"]
    assert list(profile["share"]) == [(rates > at).mean() for at in profile["threshold"]]
    assert profile["share"].nunique() > 3


def test_pairing_removes_what_the_seeds_share(tmp_path):
    def rate(cell):
        return 0.3 + 0.2 * cell["seed"] + 0.1 * (cell["method"] == "b")

    transfers(tmp_path, rate, methods="ab").store(files=False)
    (row,) = compare(tmp_path, "method").itertuples()
    assert (row.verdict, row.paired, row.difference) == ("higher", True, pytest.approx(0.1))


def test_a_tasks_own_measure_is_compared(methods):
    rows = compare(methods, "method", "WEAK", measure="dirt_left").set_index("method")
    assert set(rows["task"]) == {"wipe"}
    assert rows.loc["latent", "difference"] == pytest.approx(-0.3, abs=0.03)


@pytest.mark.parametrize(
    ("key", "values", "typed"),
    [(RATE, [0.003, 0.0003], "3e-4"), ("train.module.hidden", [[64, 64], [8, 8]], "8, 8")],
)
def test_swept_values_are_compared(key, values, typed, tmp_path, capsys):
    transfers(tmp_path, worse_if(**{key: values[1]}), sweep={key: values}).store(files=False)
    arguments = ["compare", tmp_path, "--by", key, "--baseline", typed, "--format", "json"]
    (row,) = json.loads(output(capsys, *arguments))
    assert (row["verdict"], row["difference"]) == ("higher", pytest.approx(0.3, abs=0.05))


def test_grids_and_runs_are_compared(tmp_path, capsys):
    first, second = tmp_path / "a", tmp_path / "b"
    slow = {"settings": {"train": {"ppo": {"learning_rate": 0.0003}}}, "rate": worse_if()}
    transfers(first).store("usual", files=False)
    transfers(first, **slow).store("slow", files=False)
    identification(first).store(files=False)
    transfers(second, seeds=[7, 8, 9], **slow).store("far", files=False)
    (row,) = compare(first, "grid").itertuples()
    assert (row.grid, row.baseline, row.verdict, row.paired) == ("slow", "usual", "lower", True)
    assert compare(first, RATE, grids="all")["difference"].item() == row.difference
    (row,) = compare([first, second], "grid", "far", grids=["usual", "far"]).itertuples()
    assert (row.grid, row.verdict, row.paired) == (str(first), "higher", False)
    output(capsys, "compare", first, "--by", "method", "--output", tmp_path / "identify.csv")
    assert pd.read_csv(tmp_path / "identify.csv")["difference"].item() == -800
    with pytest.raises(BadInputError, match="cannot be compared"):
        compare([first, second], "grid")


def test_two_results_for_one_cell_are_never_averaged(tmp_path):
    transfers(tmp_path, methods="ab").store("one", files=False)
    other = {"evaluation": {"payload": 2.0}}
    transfers(tmp_path, worse_if(method="b"), methods="ab", settings=other).store(
        "two", files=False
    )
    rows = compare(tmp_path, "method", grids="all").set_index("grid")
    assert rows["difference"].to_dict() == pytest.approx({"one": 0, "two": -0.3}, abs=0.05)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--by colour", "unknown axis 'colour'; choose from method"),
        ("--by delay-mode", "there is only history"),
        ("--by method --baseline bam", "choose from latent, mine:Mine"),
        ("--by method --grid other", "unknown grid 'other'"),
        ("--by method --measure height", "choose from success_rate, dirt_left"),
    ],
)
def test_bad_input_exits_2_with_the_cause(arguments, cause, methods, capsys):
    code, _, err = in_process(capsys, "compare", methods, *arguments.split())
    assert (code, cause in err) == (2, True), err


def test_a_plug_in_can_be_the_baseline_by_its_class_alone(methods):
    assert set(compare(methods, "method", baseline="Mine")["baseline"]) == {"mine:Mine"}
