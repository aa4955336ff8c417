"""The project as others get it: a wheel, a git URL, and a cluster node's set-up."""

import os
import shutil
import subprocess
import sys

import pytest
import yaml

from tests.support import ROOT

SMOKE = (
    "full-grid --preset smoke --tasks ball-catch --robots panda --delays 0 --delay-modes unaware"
)


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def run_smoke(folder, command, env):
    (folder / "envs").mkdir(parents=True)
    (folder / "envs" / "__init__.py").write_text("raise ImportError('the wrong envs')")
    assert "ball-catch, latent (time)" in run(command, *SMOKE.split(), cwd=folder, env=env)
    assert (folder / "runs" / "default" / "report.html").exists()


@pytest.mark.parametrize("source", ["wheel", pytest.param("git", marks=pytest.mark.slow)])
def test_an_installed_copy_runs_outside_the_checkout(source, tmp_path):
    pip, site = [sys.executable, "-m", "pip", "--quiet"], tmp_path / "site"
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        ignore = shutil.ignore_patterns(".*", "runs", "build", "*.egg-info")
        run(
            *pip,
            "wheel",
            "--no-deps",
            "-w",
            tmp_path,
            shutil.copytree(ROOT, tmp_path / "src", ignore=ignore),
        )
        (package,) = tmp_path.glob("*.whl")
    run(*pip, "install", "--no-deps", "--target", site, package)
    env = os.environ | {"PYTHONPATH": str(site)}
    assert str(site) in run(
        sys.executable, "-P", "-c", "import envs; print(envs.__file__)", env=env
    )
    run_smoke(tmp_path / "elsewhere", site / "bin" / "orchestrate", env)


@pytest.mark.slow
def test_a_nodes_setup_commands_run_in_an_empty_home(tmp_path):
    config = yaml.safe_load((ROOT / "cluster.yaml").read_text())
    for remote, local in config["file_mounts"].items():
        (target := tmp_path / remote.removeprefix("~/")).parent.mkdir(exist_ok=True)
        (shutil.copytree if (ROOT / local).is_dir() else shutil.copy)(ROOT / local, target)
    path = os.pathsep.join([os.path.join(sys.base_prefix, "bin"), os.defpath])  # noqa: PTH118
    # An empty index leaves torch to pip's own settings, so that the test asks no other host.
    env = os.environ | {"HOME": str(tmp_path), "PATH": path, "TORCH_INDEX": ""}
    for command in config["setup_commands"]:
        run("bash", "-c", command, env=env, cwd=tmp_path)
    check = ". ~/.bashrc && echo $RAY_AUTH_MODE && ray --version"
    assert run("bash", "-c", check, env=env).split() == ["token", "ray,", "version", "2.61.0"]
    run_smoke(tmp_path / "work", tmp_path / "venv" / "bin" / "orchestrate", env)
