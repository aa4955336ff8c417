"""Finds the Ray to run on: a given cluster, the one that this machine heads, or an embedded one."""

from __future__ import annotations

import contextlib
import os
import socket
import tempfile
import warnings
from collections.abc import Iterator
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING
from unittest import mock

from orchestrator.errors import BadInputError
from rllib_models.rllib.embedded_ray import Groundwork, connected, embedded_ray
from rllib_models.rllib.signals import terminating_as_ctrl_c, uninterrupted

if TYPE_CHECKING:
    from orchestrator.store.steps import Store

#: Workers inherit these from an embedded Ray.
_VARIABLES = {
    # Huge pages for the heap, where Linux gives them only on request.
    "GLIBC_TUNABLES": os.environ.get("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1"),
    # Or glibc would hand a network's activations back to the kernel after every control step.
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**26),
    "NUMBA_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "RAY_BACKEND_LOG_LEVEL": "fatal",
}
#: These bring in the libraries that workers need whatever their steps.
_WORKER_MODULES = (
    "orchestrator.engine.trials",
    "pipelines.alignment.align",
    "pipelines.training.train",
    "rllib_models.rllib.algorithm",
    "tensorboardX",
)
_early: ContextVar[Groundwork | None] = ContextVar("early", default=None)


@contextlib.contextmanager
def head_start(address: str | None, out: str | Path) -> Iterator[None]:
    """For a block that plans a grid and runs it. A new local run is sure to need workers, so their
    imports begin at once.
    """
    elsewhere = (address or os.environ.get("RAY_ADDRESS") or "local") != "local"
    with contextlib.ExitStack() as stack:
        if not (elsewhere or "://" in str(out) or os.path.lexists(out)):
            stack.callback(_early.reset, _early.set(_groundwork(stack)))
        yield


def _groundwork(stack: contextlib.ExitStack) -> Groundwork:
    with uninterrupted():
        return stack.enter_context(Groundwork(_WORKER_MODULES, _VARIABLES))


@contextlib.contextmanager
def connect(address: str | None, store: Store) -> Iterator[Path]:
    """Be connected to Ray for the length of the block, and yield a scratch folder."""
    with contextlib.ExitStack() as stack:
        stack.enter_context(mock.patch.dict(os.environ, _VARIABLES))
        stack.enter_context(terminating_as_ctrl_c())
        stack.enter_context(warnings.catch_warnings())
        # Some of Ray's warnings name the code that called it.
        warnings.filterwarnings("ignore", module=r"ray\b|orchestrator\.engine|rllib_models\.rllib")

        import ray

        address = address or os.environ.get("RAY_ADDRESS") or _headed_cluster()
        if not ray.is_initialized() and address in (None, "local"):
            scratch = stack.enter_context(
                embedded_ray(groundwork=_early.get() or _groundwork(stack))
            )
        else:
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            if not ray.is_initialized():
                _attach(stack, str(address), scratch)
            _check_cluster(store)
        yield scratch


def _headed_cluster() -> str | None:
    """The cluster that `ray start` last began here, if it still runs."""
    from ray._private import services

    address = services.find_bootstrap_address(None)
    return address if address and address in services.find_gcs_addresses() else None


def _attach(stack: contextlib.ExitStack, address: str, scratch: Path) -> None:
    import ray

    try:
        # Ray would go on trying a dead address for minutes.
        if address != "auto":
            host, _, port = address.rpartition(":")
            socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
        stack.enter_context(connected(scratch, address=address))
    except (OSError, ValueError, OverflowError, RuntimeError, ray.exceptions.RayError) as error:
        raise BadInputError(
            f"cannot join a Ray cluster at {address!r} (HOST:PORT, from one of its nodes): {error}"
        ) from None


def _check_cluster(store: Store) -> None:
    import ray

    idle = ray.cluster_resources().get("CPU", 0) < 1
    # `ray up` writes this file. KubeRay writes none, but gives each node its pod's name.
    launched = os.path.exists(os.path.expanduser("~/ray_bootstrap_config.yaml"))  # noqa: PTH110, PTH111
    records = ray._private.worker.global_worker.gcs_client.get_all_node_info().values()
    autoscales = launched or (idle and any(node.instance_id for node in records))
    nodes = sum(node["Alive"] for node in ray.nodes())
    if not store.storage.remote and (nodes > 1 or autoscales):
        raise BadInputError(
            f"the cluster's nodes share no disk, so they cannot all write to"
            f" {store.storage.location}; give --out s3://bucket/prefix"
        )
    if idle and not autoscales:
        raise BadInputError("every step needs one CPU, and no node of the cluster has any")
