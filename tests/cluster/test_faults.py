"""A head and two workers that share nothing but a real S3 server, and what can go wrong there."""

import contextlib
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import pytest

from orchestrator.engine.cluster import connect
from orchestrator.errors import BadInputError
from orchestrator.store.steps import Store
from orchestrator.transfer.results import Run
from tests.cluster.own_method import save_own_method
from tests.support import COMMAND, ROOT, free_port, kill_tree, orchestrate, urdf, wait_for

RUN = "s3://runs/faults"
GRID = [
    *("full-grid", "--preset", "smoke", "--robots", "panda,arm.urdf", "--delay-modes", "history"),
    *("--tasks", "follow_path:FollowPath", "--set", "train.ppo.steps=20000"),
    *("--methods", "latent,mine:Mine", "--sources", "panda", "--name", "faults"),
]


class Cluster(contextlib.ExitStack):
    def __init__(self, project):
        super().__init__()
        self.project, self.address = project, f"127.0.0.1:{free_port()}"

    def start(self, role, **settings):
        """Each node has its own home and temporary folder. Where the system allows a mount
        namespace, it cannot see the driver's folder either.
        """
        command = [
            sys.executable,
            Path(__file__).with_name("node.py"),
            role,
            self.address.split(":")[1],
        ]
        disk = self.enter_context(
            tempfile.TemporaryDirectory(dir="/tmp", prefix="n", ignore_cleanup_errors=True)
        )
        hide = [
            "unshare",
            "--mount",
            "sh",
            "-c",
            'mount -t tmpfs none "$0" && exec "$@"',
            self.project,
        ]
        if (
            shutil.which("unshare")
            and subprocess.run([*hide, "true"], capture_output=True).returncode == 0
        ):
            command = [*hide, *command]
        variables = {"HOME": disk, "RAY_TMPDIR": disk, "TMPDIR": disk, "PYTHONUNBUFFERED": "1"}
        log = Path(disk, "log")
        with log.open("w") as file:
            node = subprocess.Popen(
                command, cwd=disk, env=os.environ | variables | settings, stdout=file, stderr=file
            )
        self.callback(kill_tree, node)
        wait_for(lambda: "ready" in log.read_text() or node.poll() is not None)
        assert node.poll() is None, log.read_text()
        return node

    def start_driver(self):
        log = self.enter_context((self.project / "driver.log").open("a"))
        command = [COMMAND, *GRID, "--out", RUN, "--address", self.address]
        driver = subprocess.Popen(command, cwd=self.project, stdout=log, stderr=log)
        self.callback(kill_tree, driver)
        return driver


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("laptop")
    shutil.copy(ROOT / "examples" / "follow_path.py", folder)
    (folder / "arm.urdf").write_text(urdf())
    save_own_method(folder)
    return folder


@pytest.fixture(scope="module")
def expected(project):
    assert orchestrate(*GRID, "--out", "alone", cwd=project).returncode == 0
    results = Run.open(project / "alone").results
    assert set(results["method"]) == {"latent", "mine:Mine"}
    return results


@pytest.fixture
def cluster(project, minio, monkeypatch):
    for name, value in {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": "test-token"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("ORCHESTRATE_CHECKPOINT_SECONDS", "0.3")
    monkeypatch.delenv("RAY_ADDRESS")
    with Cluster(project) as started:
        started.start("head")
        yield started


class Ledger(dict):
    """Every manifest seen so far. Each holds its step's timings, so one done again would differ."""

    def check(self):
        store = Store(RUN)
        for key, manifest in store.manifests(list(store.committed())).items():
            assert self.setdefault(key, manifest) == manifest


def finish(cluster, driver, ledger, expected):
    assert driver.wait(timeout=400) == 0, (cluster.project / "driver.log").read_text()
    ledger.check()
    pd.testing.assert_frame_equal(Run.open(RUN).results, expected, check_exact=True)


def test_a_run_survives_every_fault_with_the_single_machine_table(expected, cluster, minio):
    arguments = [*GRID, "--address", cluster.address]
    refused = orchestrate(*arguments, "--out", RUN, cwd=cluster.project)
    assert (refused.returncode, "no node of the cluster has any" in refused.stderr) == (2, True)
    doomed, _ = cluster.start("worker"), cluster.start("worker")
    refused = orchestrate(*arguments, "--out", "local", cwd=cluster.project)
    assert (refused.returncode, "share no disk" in refused.stderr) == (2, True)

    store, ledger, driver = Store(RUN), Ledger(), cluster.start_driver()
    wait_for(lambda: len({name.split("/")[0] for name in store.storage.files("checkpoints")}) == 2)
    kill_tree(doomed)
    assert json.loads(orchestrate("status", RUN, "--json").stdout)["pending"] > 0
    wait_for(lambda: sum(key.startswith("train") for key in store.committed()) == 2)
    minio.stop()
    time.sleep(5)
    minio.start()
    wait_for(lambda: any(key.startswith("evaluate") for key in store.committed()))
    driver.kill()
    driver.wait()
    ledger.check()
    assert any(manifest.figures.get("resumed_at") for manifest in ledger.values())

    damaged = ledger.pop(next(key for key in ledger if key.startswith("join")))
    store.storage.write(damaged.path("second.safetensors"), b"truncated")
    finish(cluster, cluster.start_driver(), ledger, expected)
    assert ledger[damaged.key].files == damaged.files
    assert store.intact(damaged)

    stored = [minio.client.get_object(Bucket="runs", Key=entry["Key"])["Body"].read()
              for entry in minio.client.list_objects_v2(Bucket="runs")["Contents"]]  # fmt: skip
    stored.append((cluster.project / "driver.log").read_bytes())
    assert not any(minio.SECRET.encode() in content for content in stored)


def test_a_kuberay_head_with_no_workers_yet_is_joined(project, minio, monkeypatch):
    monkeypatch.setenv("RAY_AUTH_TOKEN", "test-token")
    with Cluster(project) as cluster:
        cluster.start("head", RAY_CLOUD_INSTANCE_ID="lab-head-x7k2p")
        with connect(cluster.address, Store(RUN)) as scratch:
            assert scratch.is_dir()
        with (
            pytest.raises(BadInputError, match="share no disk"),
            connect(cluster.address, Store(project / "local")),
        ):
            pass


@pytest.mark.slow
def test_the_driver_killed_at_ten_random_moments(expected, cluster):
    cluster.start("worker"), cluster.start("worker")
    store, ledger, rng = Store(RUN), Ledger(), random.Random(0)
    # Each kill comes a random time after a random number of steps, to spread them over the run.
    for steps in sorted(rng.sample(range(20), 10)):
        driver = cluster.start_driver()
        wait_for(lambda steps=steps: len(store.committed()) >= steps)
        time.sleep(rng.uniform(0, 3))
        driver.kill()
        driver.wait()
        ledger.check()
    finish(cluster, cluster.start_driver(), ledger, expected)
