"""What several test files need: the command, made-up arms, and an S3 server."""

import contextlib
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import boto3
import psutil
import pytest

ROOT = Path(__file__).parent.parent
COMMAND = str(Path(sys.executable).with_name("orchestrate"))
ODD_NAMES = ("<script>", "a_b&c|d", "=1+1")


def orchestrate(*arguments, cwd=None, env=None, prefix=()):
    command = [*prefix, COMMAND, *map(str, arguments)]
    variables = os.environ | (env or {})
    return subprocess.run(
        command, cwd=cwd, env=variables, capture_output=True, text=True, timeout=600
    )


def in_process(capsys, *arguments):
    """The exit status, standard output and standard error, without the cost of a new process."""
    from orchestrator.cli import main

    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as stop:
        patch.setattr(sys, "argv", ["orchestrate", *map(str, arguments)])
        main()
    return stop.value.code, *capsys.readouterr()


def planned(*assignments, study="full-grid", config=None, sweeps=(), **flags):
    """The plan that a command would make."""
    from orchestrator.inputs.configuration import Request
    from orchestrator.runs.planning import plan_grid
    from orchestrator.study_list import STUDIES

    return plan_grid(STUDIES[study], Request(flags, config, assignments, sweeps))


def compute(plan, folder):
    """Run a plan's steps one by one in this process, and return the finished grid."""
    from orchestrator.engine.step import Output
    from orchestrator.engine.worker import job_of, perform
    from orchestrator.execution import add_finished_grid
    from orchestrator.runs.grid_record import GridRecord
    from orchestrator.runs.recording import record_grid
    from orchestrator.store.steps import Store

    store = Store(folder)
    record = record_grid(store, GridRecord.of(plan, []), [])
    for key, step in plan.steps.items():
        if files := plan.uploads.get(key):
            store.commit(step.manifest({}, Output(files, {})), files)
        else:
            outcome = perform(store, job_of(step))
            assert not outcome.error, outcome.details
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("orchestrator.execution._draw", lambda _: b"")
        return add_finished_grid(store, record)


def require(program):
    """A missing program skips the test, but never in CI."""
    if not (path := shutil.which(program)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")
    return path


def shared_robot(name):
    if not (path := ROOT.parent / "shared" / "robots" / name).exists():
        pytest.skip("the third-party arm descriptions are not beside this checkout")
    return path


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.1)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def kill_tree(child):
    """SIGKILL a process that a test started, with its descendants."""
    if child.poll() is None:
        root = psutil.Process(child.pid)
        for process in [root, *root.children(recursive=True)]:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
    child.wait()


SIX_AXES = [("z", 0.1), ("y", 0.1), ("y", 0.4), ("z", 0.2), ("y", 0.2), ("z", 0.08)]


def urdf(axes=SIX_AXES, limit=2.9, speed=3.0, extra=""):
    """An arm that stands straight up, with no masses. Each joint is an axis and a height."""
    vectors = {"x": "1 0 0", "y": "0 1 0", "z": "0 0 1"}
    parts = ['<link name="link0"/>']
    for i, (axis, height) in enumerate(axes, 1):
        parts.append(
            f'<link name="link{i}"/><joint name="j{i}" type="revolute">'
            f'<parent link="link{i - 1}"/><child link="link{i}"/><origin xyz="0 0 {height}"/>'
            f'<axis xyz="{vectors[axis]}"/>'
            f'<limit lower="{-limit}" upper="{limit}" effort="100" velocity="{speed}"/></joint>'
        )
    return f'<robot name="arm">{"".join(parts)}{extra}</robot>'


class Minio(contextlib.AbstractContextManager):
    """A real S3 server on loopback, with a bucket named `runs`."""

    SECRET = "a-secret-that-must-not-leak"

    def __init__(self, folder):
        self._folder, self._port, self._program = folder, free_port(), require("minio")
        self.variables = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self._port}",
            "AWS_ACCESS_KEY_ID": "tester",
            "AWS_SECRET_ACCESS_KEY": self.SECRET,
            "AWS_DEFAULT_REGION": "us-east-1",
        }
        self.client = boto3.client(
            "s3",
            "us-east-1",
            endpoint_url=self.variables["AWS_ENDPOINT_URL"],
            aws_access_key_id="tester",
            aws_secret_access_key=self.SECRET,
        )

    def start(self):
        variables = {"MINIO_ROOT_USER": "tester", "MINIO_ROOT_PASSWORD": self.SECRET}
        variables |= {"MINIO_BROWSER": "off", "MINIO_UPDATE": "off", "HOME": str(self._folder)}
        command = [self._program, "server", self._folder / "data", "--quiet"]
        self._process = subprocess.Popen(
            [*command, "--address", f"127.0.0.1:{self._port}"],
            env=os.environ | variables,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        wait_for(lambda: listening(self._port))

    def stop(self):
        kill_tree(self._process)

    def __enter__(self):
        self.start()
        self.client.create_bucket(Bucket="runs")
        return self

    def __exit__(self, *error):
        self.stop()
