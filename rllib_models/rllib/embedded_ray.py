"""Starts Ray for this process alone: on loopback, quietly, and leaving nothing behind.

Left to itself, Ray listens on the machine's outside address, and its API server calls the cloud
metadata addresses even with usage statistics off.
"""

import contextlib
import faulthandler
import logging
import os
import secrets
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any
from unittest import mock

from rllib_models.rllib import fork_server
from rllib_models.rllib.signals import uninterrupted

#: Ray's socket paths add about 65 bytes to its folder's, and break past 107.
_LONGEST_TEMP_FOLDER = 20
_OBJECT_STORE_BYTES = 200 * 2**20
_VARIABLES = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_enable_metrics_collection": "0",
    "RAY_task_events_report_interval_ms": "0",
    # A raylet that outlives a killed driver has nothing to wait for.
    "RAY_gcs_rpc_server_reconnect_timeout_s": "5",
}


class Groundwork(contextlib.ExitStack):
    """A scratch folder for Ray, and on Linux a process that imports the `preloaded` modules once
    for all its workers, under those environment `variables`. Both last until this is closed.
    """

    def __init__(self, preloaded: Sequence[str] = (), variables: Mapping[str, str] = {}) -> None:
        super().__init__()
        short = len(tempfile.gettempdir()) <= _LONGEST_TEMP_FOLDER
        self.scratch = Path(tempfile.mkdtemp(prefix="ray", dir=None if short else "/tmp"))
        self.callback(shutil.rmtree, self.scratch, ignore_errors=True)
        self.forking = bool(preloaded) and sys.platform == "linux"
        if self.forking:
            variables = {**_VARIABLES, **variables}
            self.enter_context(fork_server.fork_server(self.scratch, preloaded, variables))


@contextlib.contextmanager
def embedded_ray(cpus: int | None = None, groundwork: Groundwork | None = None) -> Iterator[Path]:
    """Run Ray for the length of the block, and yield a scratch folder that ends with it."""
    stack = contextlib.ExitStack()
    try:
        # Ray cannot stop the processes of a start or a shutdown that was broken off.
        with uninterrupted():
            # Without a token of its own, Ray would write one into the home folder.
            token = {"RAY_AUTH_TOKEN": secrets.token_hex()}
            groundwork = stack.enter_context(groundwork or Groundwork())
            stack.enter_context(mock.patch.dict(os.environ, _VARIABLES | token))
            scratch = groundwork.scratch
            # Torch makes this folder on its first optimiser, though nothing here is compiled.
            os.environ.setdefault("TORCHINDUCTOR_CACHE_DIR", str(scratch / "torch"))
            _start(stack, scratch, cpus, groundwork.forking)
        yield scratch
    finally:
        with uninterrupted():
            stack.close()


def _start(stack: contextlib.ExitStack, scratch: Path, cpus: int | None, forking: bool) -> None:
    import ray
    from ray._private import node, ray_constants

    # The variable is read on import, which may have happened already.
    stack.enter_context(mock.patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False))
    forget_token = ray._raylet.AuthenticationTokenLoader.instance().reset_cache
    forget_token()
    stack.callback(forget_token)
    # These serve only the dashboard, the autoscaler and workers' logs, at half a CPU second each.
    unused = dict.fromkeys(["start_api_server", "start_monitor", "start_log_monitor"], mock.DEFAULT)
    start_raylet = node.Node.start_raylet

    def with_forked_workers(self: node.Node, *arguments: Any, **options: Any) -> None:
        self._ray_params.setup_worker_path = fork_server.__file__
        start_raylet(self, *arguments, **options)

    raylet = with_forked_workers if forking else start_raylet
    with mock.patch.multiple(node.Node, start_raylet=raylet, **unused):
        stack.enter_context(
            connected(
                scratch,
                address="local",
                num_cpus=cpus or usable_cores(),
                num_gpus=0,
                object_store_memory=_OBJECT_STORE_BYTES,
                include_dashboard=False,
                _temp_dir=str(scratch),
            )
        )


@contextlib.contextmanager
def connected(scratch: Path, **options: Any) -> Iterator[None]:
    """`ray.init(**options)` for the length of the block, leaving the process's handlers alone."""
    import ray
    from ray._private import ray_constants, utils

    logger = logging.getLogger("ray")
    level = logger.level
    try:
        with (
            # Under `uv run`, Ray would zip the current folder for its workers, the zip included.
            mock.patch.object(ray_constants, "RAY_ENABLE_UV_RUN_RUNTIME_ENV", False),
            mock.patch.object(ray_constants, "RAY_DISABLE_FAILURE_SIGNAL_HANDLER", True),
            mock.patch.object(utils, "set_sigterm_handler"),
            mock.patch.object(faulthandler, "enable"),
            # Workers put the folder that Ray starts in first on their import path, where a user's
            # own `envs` package would hide ours.
            contextlib.chdir(scratch),
            _hushed(),
        ):
            ray.init(logging_level=logging.CRITICAL, log_to_driver=False, **options)
        yield
    finally:
        ray.shutdown(wait_for_processes=True)
        logger.setLevel(level)


def usable_cores() -> int:
    """Ray heeds a container's quota, but not the cores that `taskset` or Slurm allow."""
    from ray._private.utils import get_num_cpus

    cores = get_num_cpus(override_docker_cpu_warning=True)
    if sys.platform == "linux":
        cores = min(cores, len(os.sched_getaffinity(0)))
    return max(1, int(cores))


@contextlib.contextmanager
def _hushed() -> Iterator[None]:
    """Ray's C++ announces its settings on standard error, whatever the logging level."""
    original = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(original, 2)
        os.close(original)
