"""Times a command with all the processes under it, on Linux."""

from __future__ import annotations

import contextlib
import math
import os
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import psutil

ORCHESTRATE = str(Path(sys.executable).with_name("orchestrate"))


class Cost(NamedTuple):
    wall_s: float
    #: Of the command and every process under it, Ray's among them.
    cpu_s: float
    #: The peak of its own process, without Ray's workers.
    driver_mb: float
    output: str


def timed(
    command: Sequence[str], cwd: str | Path = ".", cores: Sequence[int] = (), **variables: str
) -> Cost:
    return in_turns([Job(command, cwd, cores, **variables)], [math.inf])[0]


def in_turns(jobs: Sequence[Job], seconds: Sequence[float]) -> list[Cost]:
    """Each job has the machine for its `seconds` while the others are suspended, and so on round.
    A slow spell of the machine then falls on all alike.
    """
    try:
        while not all(job.cost for job in jobs):
            for job, turn in zip(jobs, seconds, strict=True):
                job.run(turn)
    finally:
        for job in jobs:
            job.abandon()
    return [job.cost for job in jobs]


class Job:
    """A command whose clock runs only during `run`. It has a `cost` once it has ended."""

    def __init__(
        self, command: Sequence[str], cwd: str | Path, cores: Sequence[int] = (), **variables: str
    ) -> None:
        pinned = ["taskset", "-c", ",".join(map(str, cores))] if cores else []
        self._command, self._options = (
            [*pinned, *command],
            {"cwd": cwd, "env": os.environ | variables},
        )
        self._files, self._driver, self._suspended = contextlib.ExitStack(), None, []
        self._wall, self._peak, self._cpu = 0.0, 0, {}
        self.cost: Cost | None = None

    def run(self, seconds: float) -> None:
        if self.cost:
            return
        start, polls = time.perf_counter(), 0
        self._resume()
        if not self._driver:
            self._output = self._files.enter_context(tempfile.TemporaryFile("w+"))  # noqa: SIM115
            self._log = self._files.enter_context(tempfile.TemporaryFile("w+"))  # noqa: SIM115
            self._driver = psutil.Popen(
                self._command, stdout=self._output, stderr=self._log, **self._options
            )
        pid = self._driver.pid
        while not (ended := os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)):
            if time.perf_counter() - start > seconds:
                self._suspend()
                break
            time.sleep(0.02)
            _, _, after = Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")
            self._peak = int(after.split()[0]) if after else self._peak
            # Ray does not pass its workers' CPU time up, so that is read while they live.
            if (polls := polls + 1) % 10 == 0:
                for process in self._driver.children(recursive=True):
                    with contextlib.suppress(psutil.Error):
                        self._cpu[process.pid] = sum(process.cpu_times()[:2])
        self._wall += time.perf_counter() - start
        if ended:
            self._finish()

    def abandon(self) -> None:
        """Terminate it, if it has not ended."""
        self._resume()
        if self._driver and self._driver.poll() is None:
            self._driver.terminate()
            self._driver.wait()
        self._files.close()

    def _suspend(self) -> None:
        self._suspended = [self._driver, *self._driver.children(recursive=True)]
        for process in self._suspended:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.suspend()

    def _resume(self) -> None:
        while self._suspended:
            with contextlib.suppress(psutil.NoSuchProcess):
                self._suspended.pop().resume()

    def _finish(self) -> None:
        cpu = sum(self._driver.cpu_times()[:2]) + sum(self._cpu.values())
        self._output.seek(0)
        self._log.seek(0)
        if status := self._driver.wait():
            log = self._log.read()[-2000:]
            raise RuntimeError(f"{' '.join(self._command)} exited with {status}:\n{log}")
        self.cost = Cost(self._wall, cpu, self._peak / 1024, self._output.read())
