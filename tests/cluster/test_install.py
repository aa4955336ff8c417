"""The project as others get it: a wheel, a git URL, and a cluster node's set-up."""

import os
import shutil
import subprocess
import sys
import tomllib

import pandas as pd
import pytest
import yaml
from packaging.requirements import Requirement

from tests.cluster.own_method import save_own_method
from tests.support import ROOT, require

CONFIG = yaml.safe_load((ROOT / "cluster.yaml").read_text())
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
SMOKE = (
    "full-grid --preset smoke --tasks ball-catch --robots panda --delays 0 --delay-modes unaware"
)


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def send_to_node(home):
    """Copies what `ray up` would, and returns the project's folder there."""
    for remote, local in CONFIG["file_mounts"].items():
        (target := home / remote.removeprefix("~/")).parent.mkdir(exist_ok=True)
        (shutil.copytree if (ROOT / local).is_dir() else shutil.copy)(ROOT / local, target)
    return home / "project"


def run_smoke(folder, command, env):
    (folder / "envs").mkdir(parents=True)
    (folder / "envs" / "__init__.py").write_text("raise ImportError('the wrong envs')")
    save_own_method(folder)
    run(command, *SMOKE.split(), "--methods", "latent,mine:Mine", cwd=folder, env=env)
    results = pd.read_parquet(folder / "runs" / "default" / "results.parquet")
    assert dict(results[["method", "status"]].values) == {"latent": "ok", "mine:Mine": "ok"}
    assert "mine:Mine" in (folder / "runs" / "default" / "report.html").read_text()


@pytest.mark.parametrize("source", ["wheel", pytest.param("git", marks=pytest.mark.slow)])
def test_an_installed_copy_runs_outside_the_checkout(source, tmp_path):
    pip, site = [sys.executable, "-m", "pip", "--quiet"], tmp_path / "site"
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(*pip, "wheel", "--no-deps", "-w", tmp_path, send_to_node(tmp_path))
        (package,) = tmp_path.glob("*.whl")
    run(*pip, "install", "--no-deps", "--target", site, package)
    env = os.environ | {"PYTHONPATH": str(site)}
    assert str(site) in run(
        sys.executable, "-P", "-c", "import envs; print(envs.__file__)", env=env
    )
    run_smoke(tmp_path / "elsewhere", site / "bin" / "orchestrate", env)


@pytest.mark.slow
def test_a_nodes_setup_commands_run_in_an_empty_home(tmp_path):
    send_to_node(tmp_path)
    path = os.pathsep.join([os.path.join(sys.base_prefix, "bin"), os.defpath])  # noqa: PTH118
    # An empty index leaves torch to pip's own settings, so that the test asks no other host.
    env = os.environ | {"HOME": str(tmp_path), "PATH": path, "TORCH_INDEX": ""}
    for command in CONFIG["setup_commands"]:
        run("bash", "-c", command, env=env, cwd=tmp_path)
    check = ". ~/.bashrc && echo $RAY_AUTH_MODE && ray --version"
    assert run("bash", "-c", check, env=env).split() == ["token", "ray,", "version", "2.61.0"]
    run_smoke(tmp_path / "work", tmp_path / "venv" / "bin" / "orchestrate", env)


def stand_in(path, script):
    """A program that notes its arguments in ~/calls, and then runs `script`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f'#!/bin/sh\necho "{path.name} $*" >> ~/calls\n{script}\n')
    path.chmod(0o755)


def bare_machine(home):
    """Its pip has no torch on disk, and its apt is locked for the first two tries."""
    stand_in(home / "venv/bin/pip", 'case "$*" in *--no-index*) exit 1;; esac')
    stand_in(home / "bin/python3", '[ "$1" != -c ]')
    stand_in(home / "bin/sudo", '[ "$(grep -c update ~/calls)" -gt 2 ]')
    for program in ("cloud-init", "sleep"):
        stand_in(home / "bin" / program, "")
    return {"HOME": str(home), "PATH": f"{home}/bin:{os.defpath}"}


def test_a_node_waits_for_apt_and_installs_every_extra_that_users_files_need(tmp_path):
    run("bash", send_to_node(tmp_path) / "cluster/setup.sh", env=bare_machine(tmp_path))
    calls = (tmp_path / "calls").read_text()
    assert "install python3-venv" in calls
    extras = set(PROJECT["optional-dependencies"]) - {"dev", "benchmarks"}
    assert calls.endswith(f"[{','.join(sorted(extras))}]\n")


def test_make_demo_installs_a_cpu_torch_and_no_development_tools(tmp_path):
    env = bare_machine(tmp_path)
    stand_in(tmp_path / "venv/bin/orchestrate", "")
    run(require("make"), "demo", f"VENV={tmp_path}/venv", cwd=ROOT, env=env)
    *_, torch, project, demo = (tmp_path / "calls").read_text().splitlines()
    assert torch.endswith("/whl/cpu torch")
    assert project.endswith("--editable .")
    assert demo.startswith("orchestrate full-grid")


@pytest.mark.parametrize(
    ("system", "wheels"),
    [("linux x86_64", "3.11 3.12 3.13"), ("darwin arm64", "3.12 3.13"), ("darwin x86_64", "")],
)
def test_development_needs_dartpy_only_where_it_has_wheels(system, wheels):
    (dartpy,) = (Requirement(r) for r in PROJECT["optional-dependencies"]["dev"] if "dartpy" in r)
    machine = dict(zip(("sys_platform", "platform_machine"), system.split(), strict=True))
    for python in ("3.11", "3.12", "3.13", "3.14"):
        assert dartpy.marker.evaluate(machine | {"python_version": python}) == (python in wheels)
