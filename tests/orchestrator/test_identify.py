import io
import json

import pandas as pd
import pytest

from orchestrator.api import load_results
from orchestrator.identify import plan
from tests.support import in_process, orchestrate, planned

ARGUMENTS = [
    *("identify", "--preset", "smoke", "--params", "Mass=3:9, friction", "--dummy-params", "1"),
    *("--simulators", "mujoco,dart"),
]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("identify")
    done = orchestrate(*ARGUMENTS, "--out", folder)
    assert done.returncode == 0, done.stderr
    assert "hopper, 3 parameters, in dart" in done.stdout
    return folder


def test_every_method_is_evaluated_in_both_simulators(run):
    results = pd.read_parquet(run / "results.parquet")
    pd.testing.assert_frame_equal(results, load_results(run))
    variants = ["nominal", "randomized", "oracle", "up-osi", "embedded", "embedded"]
    assert list(results["method"]) == [method for method in variants for _ in range(2)]
    assert list(results["embedding_dim"].dropna()) == [1, 1, 3, 3]
    assert list(results["osi_error"].notna()) == [False] * 6 + [True] * 6
    assert (results["mean_return"] > 0).all()
    assert list(load_results(run, "identifier")["osi_round"]) == [1, 2] * 6


def test_relevance_is_exported_for_each_parameter_and_component(run, capsys):
    _, out, _ = in_process(capsys, "export", run, "--table", "relevance", "--format", "csv")
    rows = pd.read_csv(io.StringIO(out))
    assert list(rows["parameter"].unique()) == ["mass", "friction", "dummy_0"]
    assert rows.groupby("embedding_dim").size().to_dict() == {1: 3, 3: 9}
    assert "| dummy\\_0 " in in_process(capsys, "export", run, "--table", "relevance")[1]


def test_the_same_command_again_does_nothing_and_other_commands_know_the_run(run, capsys, tmp_path):
    code, _, err = in_process(capsys, *ARGUMENTS, "--out", run)
    assert (code, "to run" in err) == (0, False)
    assert json.loads(in_process(capsys, "status", run, "--json")[1])["pending"] == 0
    assert in_process(capsys, "gc", run, "--dry-run")[1] == ""
    in_process(capsys, "report", run, "--figures", tmp_path, "--figure-format", "svg")
    names = {"embedding-3", "identifier-dart", "identifier-mujoco", "learning", "relevance-3"}
    assert {path.stem for path in tmp_path.iterdir()} == names
    choice = ["--task", "gutter", "--source", "panda", "--target", "panda", "--output", tmp_path]
    code, _, err = in_process(capsys, "policy", "export", run, *choice)
    assert (code, "identify run" in err) == (2, True)


def test_up_osi_shares_the_oracles_policy_and_a_new_set_changes_no_step():
    def steps(**flags):
        return planned(study="identify", **flags).steps

    assert [s.stage for s in steps(methods="oracle,up-osi").values()].count("universal") == 1
    assert steps(params=5).keys() < steps(params="2,5", seeds=2).keys()
    assert not steps(params=2).keys() & steps(params="2,mass=2:15").keys()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--params colour", "unknown parameter of hopper 'colour'; choose from mass, friction"),
        ("--params 7", "choose from 2, 5, 10, 13"),
        ("--params mass=5:5", "empty"),
        ("--params mass=9:2", "inverted"),
        ("--params mass=", "LOW:HIGH"),
        ("--params mass=nan:3", "LOW:HIGH"),
        ("--params mass=-1:3", "within 0.1:100"),
        ("--params 2,leg_mass=1:3", "none of the sets"),
        ("--env walker", "choose from hopper"),
        ("--env gutter --params mass", "choose from friction, servo_lag, delay"),
        ("--env gutter --simulators dart", "only the Hopper"),
        ("--env ball-catch --robot planar", "two joints"),
        ("--embedding-dims 0", "embedding_dims cannot be"),
        ("--dummy-params -1", "dummy_params cannot be"),
        ("--simulators dart", "DART is not installed"),
    ],
)
def test_bad_input_exits_2_with_the_cause(arguments, cause, capsys, tmp_path, monkeypatch):
    monkeypatch.setattr(plan, "find_spec", lambda name: None)
    code, _, err = in_process(capsys, "identify", *arguments.split(), "--out", tmp_path / "run")
    assert (code, cause in err, list(tmp_path.iterdir())) == (2, True, [])
