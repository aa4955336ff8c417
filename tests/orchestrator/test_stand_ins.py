"""Exported policies on other people's models, played by `benchmarks/stand_ins`."""

import ast
import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ROOT, compute, in_process, planned, shared_robot

STAND_INS = ROOT / "benchmarks" / "stand_ins"


def test_the_stand_ins_import_nothing_of_the_project():
    imported = {
        (getattr(node, "module", None) or alias.name).partition(".")[0]
        for file in STAND_INS.glob("*.py")
        for node in ast.walk(ast.parse(file.read_text()))
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    }
    assert "onnxruntime" in imported
    assert not imported & {"runpy", "importlib", *(path.name for path in ROOT.iterdir())}


def trained(folder, **flags):
    settings = {"sources": "ur10", "delays": "0", "delay_modes": "unaware", "episodes": 20}
    compute(planned(seed=10, **settings, **flags), folder)
    return folder


def played(run, task, folder, capsys, *options):
    names = ["--task", task, "--source", "ur10", "--target", "panda", "--output", folder]
    assert in_process(capsys, "policy", "export", run, *names)[0] == 0
    command = [sys.executable, STAND_INS / "play.py", folder, "--episodes", "40", *options]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])


@pytest.fixture(scope="module")
def menagerie():
    return shared_robot("panda/menagerie.xml")


@pytest.fixture(scope="module")
def thesis(menagerie, tmp_path_factory):
    return trained(tmp_path_factory.mktemp("thesis"), robots="ur10,panda")


@pytest.mark.slow
@pytest.mark.parametrize("task", ["peg-insertion", "pick-place", "ball-catch", "gutter"])
def test_a_policy_works_gently_on_position_servos_under_real_gravity(
    task, thesis, menagerie, tmp_path, capsys
):
    figures = played(thesis, task, tmp_path, capsys, "--mujoco", menagerie)
    assert figures["success_rate"] >= (0.9 if task == "ball-catch" else 0.95)
    assert figures["median_final_force_n"] <= 20
    assert figures["median_lasting_force_n"] <= (200 if task == "pick-place" else 50)


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    panda = Path(pytest.importorskip("pybullet_data").getDataPath(), "franka_panda", "panda.urdf")
    flags = {"setup": "bench", "robots": f"ur10,{panda}", "tasks": "peg-insertion,pick-place"}
    return trained(tmp_path_factory.mktemp("bench"), **flags)


@pytest.mark.slow
@pytest.mark.parametrize("task", ["peg-insertion", "pick-place"])
def test_a_true_size_policy_works_in_pybullet(task, bench, tmp_path, capsys):
    options = ["--pybullet", "franka_panda/panda.urdf", "--latency", "0.05", "--force-rule"]
    # Forty episodes leave the rate uncertain by ten points.
    options += ["--episodes", "400"]
    assert played(bench, task, tmp_path, capsys, *options)["success_rate"] >= 0.9
