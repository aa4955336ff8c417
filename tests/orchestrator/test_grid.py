"""Whole runs, through the command, on real Ray and MuJoCo."""

import dataclasses
import ipaddress
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pandas as pd
import psutil
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from orchestrator.api import load_policy, load_results, make_env, run_grid
from orchestrator.engine.frontier import Frontier
from orchestrator.engine.scheduler import run_steps
from orchestrator.store.steps import Store
from orchestrator.transfer.results import Run
from rllib_models.rllib.embedded_ray import embedded_ray
from tests.support import (
    COMMAND,
    ODD_NAMES,
    alive,
    in_process,
    orchestrate,
    planned,
    require,
    wait_for,
)

FIXED_COLUMNS = """task method alignment source target delay_s delay_mode seed stage status error
episodes successes success_rate ci_low ci_high mean_return tracking_error train_steps finetune_steps
preset"""


def manifests(run):
    return {path.stem: path.read_bytes() for path in run.glob("steps/*.json")}


@pytest.fixture
def copied(smoke, tmp_path):
    return shutil.copytree(smoke.folder, tmp_path / "moved")


def test_it_ends_in_a_table(smoke):
    results = pd.read_parquet(smoke.run / "results.parquet")
    assert set(FIXED_COLUMNS.split()) <= set(results)
    assert len(results) == 2 * 2 * 2 * (3 + 2)
    assert (results["status"] == "ok").all()
    assert (results["success_rate"] == results["successes"] / 8).all()
    assert (results["tracking_error"].notna() == (results["task"] == "gutter")).all()
    assert (results["train_steps"] == 800).all()
    assert ((results["finetune_steps"] > 0) == (results["stage"] == "fine-tuned")).all()
    assert (
        "gutter, latent (time), zero-shot, unaware, delay 0 s: tracking error" in smoke.done.stdout
    )


def test_progress_is_plain_and_free_of_rays_noise(smoke):
    first, *steps, last = smoke.done.stderr.splitlines()
    # The driver itself stores the own task's code.
    assert first == f"1 steps are stored already; {len(steps)} to run"
    assert all(re.fullmatch(r"\[\d+/\d+\] .* about \d+:\d\d:\d\d left\)", line) for line in steps)
    assert last.startswith("The results are in run/results.parquet")


def test_it_stores_no_pickles_and_leaves_nothing_elsewhere(smoke):
    files = [p for p in smoke.run.rglob("*") if p.is_file() and "tensorboard" not in p.parts]
    assert {path.suffix for path in files} == {".json", ".parquet", ".safetensors", ".html"}
    assert smoke.litter == []
    recording = pd.read_parquet(next(smoke.run.glob("files/record-*/*.parquet")))
    assert list(recording)[:2] == ["trajectory", "time_s"]
    assert recording.columns[-1].endswith(".velocity_rad_s")
    assert json.loads((smoke.run / "grid.json").read_text())["versions"]["ray"] == "2.61.0"


def test_it_listens_and_connects_only_on_loopback(smoke):
    require("strace")
    pattern = r'port=htons\((\d+)\).*?(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"'
    found = set(re.findall(pattern, smoke.trace.read_text()))
    assert len(found) > 3
    addresses = [(port, ipaddress.ip_address(host.removeprefix("::ffff:"))) for port, host in found]
    assert [(port, address) for port, address in addresses if not address.is_loopback] == []


def test_the_same_command_again_runs_nothing_even_after_the_robot_file_moved(smoke, copied):
    (copied / "arm.urdf").rename(copied / "elsewhere.urdf")
    again = orchestrate(
        *(a.replace("arm.urdf", "elsewhere.urdf") for a in smoke.arguments), cwd=copied
    )
    assert (again.returncode, again.stdout) == (0, smoke.done.stdout)
    assert manifests(copied / "run") == manifests(smoke.run)


def test_status_and_dry_run(smoke, capsys, monkeypatch):
    steps = len(manifests(smoke.run))
    status = json.loads(in_process(capsys, "status", smoke.run, "--json")[1])
    assert (status["done"], status["failed"], status["pending"]) == (steps, 0, 0)
    assert status["stages"]["train"]["cpu_s"] > 0
    monkeypatch.chdir(smoke.folder)
    _, out, _ = in_process(capsys, *smoke.arguments, "--delays", "0,0.1", "--dry-run")
    assert f"20 of {steps} steps to run" in out


def test_training_curves_reach_tensorboard(smoke):
    events = EventAccumulator(str(next(smoke.run.glob("tensorboard/*.train-*")))).Reload()
    assert [point.step for point in events.Scalars("mean_return")] == [400, 800]


def test_gc_removes_only_what_no_recorded_grid_uses(smoke, copied, capsys, monkeypatch):
    monkeypatch.chdir(copied)
    (copied / "run" / "files" / "notes.txt").write_text("mine")
    assert in_process(capsys, *smoke.arguments, "--tasks", "gutter")[0] == 0
    before = manifests(copied / "run")
    assert in_process(capsys, "gc", "run")[1] == ""
    listed = in_process(capsys, "gc", "run", "--only-latest", "--dry-run")[1]
    assert manifests(copied / "run") == before
    assert in_process(capsys, "gc", "run", "--only-latest")[1] == listed
    run = Run.open("run")
    assert manifests(copied / "run").keys() == run.record.steps.keys() < before.keys()
    assert all(map(run.store.intact, run.manifests.values()))
    assert (copied / "run" / "files" / "notes.txt").exists()


def test_a_loaded_policy_drives_a_gymnasium_environment(smoke):
    policy = load_policy(smoke.run, "gutter", ODD_NAMES[0], ODD_NAMES[1], delay_mode="history")
    environment = make_env("gutter", "braccio", delay=0.3)
    environment.reset(seed=0)
    action = environment.action_of(policy.act)
    assert action.any() and environment.action_space.contains(action)
    pd.testing.assert_frame_equal(
        load_results(smoke.run), pd.read_parquet(smoke.run / "results.parquet")
    )


def test_sigterm_ends_a_run_as_ctrl_c_does_and_leaves_nothing_behind(tmp_path):
    arguments = ["full-grid", "--tasks", "gutter", "--methods", "scratch", "--out", tmp_path]
    with (
        tempfile.TemporaryDirectory(dir="/tmp", prefix="t") as temporary,
        subprocess.Popen([COMMAND, *arguments], env=os.environ | {"TMPDIR": temporary}) as driver,
    ):
        wait_for((tmp_path / "grid.json").exists)
        family = psutil.Process(driver.pid).children(recursive=True)
        driver.terminate()
        assert driver.wait(timeout=60) == 130
        wait_for(lambda: not any(map(alive, family)), seconds=10)
        assert not any(Path(temporary).iterdir())


FRAGILE = """
from follow_path import FollowPath
class Fragile(FollowPath):
    def after_step(self):
        if self.simulation.robot.arm.dof == 5:
            raise RuntimeError("five joints")
"""


def test_ctrl_c_loses_nothing_and_then_a_failure_stops_only_its_own_cells(smoke, copied):
    (copied / "fragile.py").write_text(FRAGILE)
    arguments = ["full-grid", "--preset", "smoke", "--out", "run", "--robots", "panda,braccio"]
    arguments += ["--tasks", "fragile:Fragile", "--delay-modes", "unaware"]
    arguments += ["--methods", "latent,cartesian,bam,scratch,naive"]
    before = manifests(copied / "run")
    with subprocess.Popen(
        [COMMAND, *arguments],
        cwd=copied,
        stderr=subprocess.PIPE,
        text=True,
        process_group=0,
        # A shell starts its background jobs, and so perhaps these tests, with Ctrl-C ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as driver:
        wait_for(
            lambda: any(k.startswith("evaluate") for k in manifests(copied / "run").keys() - before)
        )
        family = psutil.Process(driver.pid).children(recursive=True)
        os.killpg(driver.pid, signal.SIGINT)
        error = driver.communicate(timeout=60)[1]
    assert (driver.returncode, "Traceback" in error) == (130, False)
    wait_for(lambda: not any(map(alive, family)), seconds=10)
    finished = manifests(copied / "run")
    assert json.loads(orchestrate("status", "run", "--json", cwd=copied).stdout)["pending"] > 0

    done = orchestrate(*arguments, cwd=copied)
    assert done.returncode == 1
    assert "RuntimeError: five joints" in done.stderr
    assert finished.items() <= manifests(copied / "run").items()
    results = pd.read_parquet(copied / "run" / "results.parquet")
    failed = (results["source"] == "braccio") | (results["target"] == "braccio")
    assert ((results["status"] == "failed") == failed).all()
    assert results[failed]["success_rate"].isna().all()
    assert results[failed]["error"].str.contains("five joints").all()
    assert results[~failed]["method"].nunique() == 5
    assert "five joints" in (copied / "run" / "report.html").read_text()


def test_two_drivers_at_once_agree_with_each_other_and_with_the_first_run(smoke, tmp_path):
    settings = {"preset": "smoke", "tasks": "gutter", "delays": 0.3, "delay_modes": "history"}
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in settings.items()]
    command = [COMMAND, "full-grid", *flags, "--robots", "panda", "--out", tmp_path]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as other:
        results = run_grid(["panda"], out=tmp_path, **settings)
    assert other.returncode == 0
    run, first = Run.open(tmp_path), Run.open(smoke.run)
    assert all(map(run.store.intact, run.manifests.values()))
    (key,) = run.cells["key"]
    assert results["mean_return"].item() == first.manifests[key].figures["mean_return"]


def test_a_task_that_is_ready_only_after_a_trial_gets_the_only_core(smoke, copied):
    """An idle Tune actor must not keep it."""
    store = Store(copied / "run")
    plan = planned(preset="smoke", robots="panda", tasks="gutter")
    first, second = [step for step in plan.steps.values() if step.stage == "evaluate"][:2]
    mounting = next(iter(plan.steps.values()))
    between = dataclasses.replace(mounting, inputs={"after": first.key})
    last = dataclasses.replace(second, inputs=second.inputs | {"after": between.key})
    steps = {key: step for key, step in plan.steps.items() if step.stage != "evaluate"}
    store.withdraw(first.key)
    frontier = Frontier(steps | {step.key: step for step in (first, between, last)}, store)
    with embedded_ray(cpus=1) as scratch:
        run_steps(frontier, store, scratch)
    assert {first.key, between.key, last.key} <= store.committed()
