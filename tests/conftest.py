import os

# Set before anything imports Ray or boto3, and inherited by every command that a test starts.
os.environ.update(
    RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
    RAY_USAGE_STATS_ENABLED="0",
    RAY_USAGE_STATS_REPORT_URL="http://127.0.0.1:9",
    RAY_ADDRESS="local",
    AWS_EC2_METADATA_DISABLED="true",
    AWS_ENDPOINT_URL="http://127.0.0.1:9",
    OMP_NUM_THREADS="1",
    OPENBLAS_NUM_THREADS="1",
)

import shutil
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from envs.robots.arm import builtin_arm
from envs.robots.placement import place
from tests.support import ODD_NAMES, ROOT, Minio, orchestrate, urdf


@pytest.fixture(scope="session")
def robots():
    return {name: place(builtin_arm(name)) for name in ("panda", "ur10", "braccio", "planar")}


@pytest.fixture(scope="session")
def smoke(tmp_path_factory):
    """One finished run with every kind of step, made as a user would make it.

    It starts in a folder that has its own `envs` package, with an empty home and temporary folder,
    and under strace where there is one.
    """
    folder, home = tmp_path_factory.mktemp("project"), tmp_path_factory.mktemp("home")
    (folder / "envs").mkdir()
    (folder / "envs" / "__init__.py").write_text("raise ImportError('the wrong envs')")
    shutil.copy(ROOT / "examples" / "follow_path.py", folder)
    (folder / "arm.urdf").write_text(urdf())
    arguments = [
        *("full-grid", "--preset", "smoke", "--out", "run", "--delays", "0,0.3", "--finetune"),
        *("--robots", f"{ODD_NAMES[0]}=panda,{ODD_NAMES[1]}=braccio,{ODD_NAMES[2]}=arm.urdf"),
        *("--sources", ODD_NAMES[0], "--tasks", "gutter,follow_path:FollowPath"),
        *("--set", "studies.along_training=true"),
    ]
    trace = folder.parent / "network.trace"
    tracer = ["strace", "-f", "-qq", "--seccomp-bpf", "-e", "trace=bind,connect", "-o", str(trace)]
    with tempfile.TemporaryDirectory(dir="/tmp", prefix="t") as temporary:
        done = orchestrate(
            *arguments,
            cwd=folder,
            env={"HOME": str(home), "TMPDIR": temporary, "RAY_ADDRESS": ""},
            prefix=tracer if shutil.which("strace") else (),
        )
        litter = [*Path(temporary).iterdir(), *(p for p in home.rglob("*") if p.is_file())]
    assert done.returncode == 0, done.stderr
    return SimpleNamespace(
        folder=folder,
        run=folder / "run",
        arguments=arguments,
        done=done,
        trace=trace,
        litter=litter,
    )


@pytest.fixture
def minio(tmp_path, monkeypatch):
    with Minio(tmp_path / "minio") as server:
        for name, value in server.variables.items():
            monkeypatch.setenv(name, value)
        yield server
