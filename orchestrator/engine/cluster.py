"""Finds the Ray to run on: a given cluster, the one that this machine heads, or an embedded one."""

import contextlib
import logging
import os
import signal
import socket
import tempfile
import threading
import warnings
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

from orchestrator.errors import BadInputError
from orchestrator.store.steps import Store
from rllib_models.rllib.embedded_ray import embedded_ray, hushed

#: Workers inherit these from an embedded Ray. Ray itself caps only OpenMP's threads.
_VARIABLES = {
    "NUMBA_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "RAY_BACKEND_LOG_LEVEL": "fatal",
}


@contextlib.contextmanager
def connect(address: str | None, store: Store) -> Iterator[Path]:
    """Be connected to Ray for the length of the block, and yield a scratch folder."""
    with contextlib.ExitStack() as stack:
        stack.enter_context(mock.patch.dict(os.environ, _VARIABLES))
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        logging.disable(logging.ERROR)
        stack.callback(logging.disable, logging.NOTSET)

        import ray

        address = address or os.environ.get("RAY_ADDRESS") or _headed_cluster()
        if not ray.is_initialized() and address in (None, "local"):
            scratch = stack.enter_context(embedded_ray())
        else:
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            if not ray.is_initialized():
                stack.callback(ray.shutdown)
                _attach(str(address), scratch)
            _check_cluster(store)
        # A batch system ends a job with SIGTERM, and Ray's own handler may abort the process.
        if threading.current_thread() is threading.main_thread():
            before = signal.signal(signal.SIGTERM, signal.default_int_handler)
            stack.callback(signal.signal, signal.SIGTERM, before)
        yield scratch


def _headed_cluster() -> str | None:
    """The cluster that `ray start` last began here, if it still runs."""
    from ray._private import services

    address = services.find_bootstrap_address(None)
    return address if address and address in services.find_gcs_addresses() else None


def _attach(address: str, scratch: Path) -> None:
    import ray

    try:
        # Ray would go on trying a dead address for minutes.
        if address != "auto":
            host, _, port = address.rpartition(":")
            socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
        with contextlib.chdir(scratch), hushed():
            ray.init(address=address, logging_level=logging.CRITICAL, log_to_driver=False)
    except (OSError, ValueError, OverflowError, RuntimeError, ray.exceptions.RayError) as error:
        raise BadInputError(
            f"cannot join a Ray cluster at {address!r} (HOST:PORT, from one of its nodes): {error}"
        ) from None


def _check_cluster(store: Store) -> None:
    import ray

    autoscales = (Path.home() / "ray_bootstrap_config.yaml").exists()
    nodes = sum(node["Alive"] for node in ray.nodes())
    if not store.storage.remote and (nodes > 1 or autoscales):
        raise BadInputError(
            f"the cluster's nodes share no disk, so they cannot all write to"
            f" {store.storage.location}; give --out s3://bucket/prefix"
        )
    if ray.cluster_resources().get("CPU", 0) < 1 and not autoscales:
        raise BadInputError("every step needs one CPU, and no node of the cluster has any")
