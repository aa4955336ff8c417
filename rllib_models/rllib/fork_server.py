"""Starts an embedded Ray's workers as forks of one process that has done their imports.

A new worker would spend four seconds importing, and Tune needs a new one for each of its actors.
Ray runs this file in place of a worker, and it hands its arguments and variables to the server.
"""

import contextlib
import gc
import importlib
import json
import os
import runpy
import select
import signal
import socket
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

_ADDRESS = "ORCHESTRATE_FORK_SERVER"
_POLL = 0.2
_SERVE = "from rllib_models.rllib.fork_server import serve; serve()"


@contextlib.contextmanager
def fork_server(
    scratch: Path, modules: Sequence[str], variables: Mapping[str, str]
) -> Iterator[None]:
    """For the length of the block, a Ray that starts has workers with `modules` imported, under
    those environment `variables`.
    """
    from unittest import mock

    address = str(scratch / "forks")
    search_path = [str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH", "")]
    with socket.create_server(address, family=socket.AF_UNIX) as listener:
        server = subprocess.Popen(
            [sys.executable, "-P", "-c", _SERVE, str(listener.fileno()), *modules],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[listener.fileno()],
            cwd=scratch,
            env={
                **os.environ,
                **variables,
                "PYTHONPATH": os.pathsep.join(filter(None, search_path)),
            },
            process_group=0,
        )
    with server, mock.patch.dict(os.environ, {_ADDRESS: address}):
        try:
            yield
        finally:
            server.terminate()


def serve() -> None:
    """Fork for each request. When the driver closes its pipe, or dies, kill the forks and end."""
    from rllib_models.rllib.importing import importing_rllib

    listener = socket.socket(fileno=int(sys.argv[1]))
    with importing_rllib():
        for module in sys.argv[2:]:
            importlib.import_module(module)
        gc.freeze()
    # Until now there was nothing to clean up, and a driver that had no work ended this at once.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    forks: set[int] = set()
    while sys.stdin not in (ready := select.select([listener, sys.stdin], [], [], _POLL)[0]):
        forks = {fork for fork in forks if not os.waitpid(fork, os.WNOHANG)[0]}
        if ready:
            with listener.accept()[0] as request:
                if not (pid := os.fork()):
                    listener.close()
                    _become_worker(request)
            forks.add(pid)
    for fork in forks:
        os.kill(fork, signal.SIGKILL)
        os.waitpid(fork, 0)
    os._exit(0)


def _become_worker(request: socket.socket) -> None:
    try:
        # Ray may signal a worker's whole group.
        os.setpgid(0, 0)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        sys.argv, variables = json.loads(request.makefile().readline())
        os.environ.clear()
        os.environ.update(variables)
        runpy.run_path(sys.argv[0], run_name="__main__")
    finally:
        os._exit(0)


def _launch() -> None:
    """Live as long as the fork does. Ray's own launcher takes over where a worker needs a runtime
    environment, or the server has been killed.
    """
    worker = [a for a in sys.argv[1:] if not a.startswith("--language=") and a not in ("-S", "-s")]
    if not any(a.startswith("--serialized-runtime-env-context") for a in worker):
        with contextlib.suppress(ConnectionError), socket.socket(socket.AF_UNIX) as server:
            server.connect(os.environ[_ADDRESS])
            server.sendall(json.dumps([worker, dict(os.environ)]).encode() + b"\n")
            server.recv(1)
            return
    launcher = Path(worker[0]).with_name("setup_worker.py")
    os.execv(sys.executable, [sys.executable, str(launcher), *sys.argv[1:]])


if __name__ == "__main__":
    _launch()
