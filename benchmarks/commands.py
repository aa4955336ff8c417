"""Times a command with all the processes under it, on Linux."""

import contextlib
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
    """Ray does not pass its workers' CPU time up, so that is read while they live."""
    pinned = ["taskset", "-c", ",".join(map(str, cores))] if cores else []
    start, others = time.perf_counter(), {}
    with tempfile.TemporaryFile("w+") as log, tempfile.TemporaryFile("w+") as output:
        driver = psutil.Popen(
            [*pinned, *command],
            cwd=cwd,
            env=os.environ | variables,
            stdout=output,
            stderr=log,
        )
        peak, polls = 0, 0
        while not os.waitid(os.P_PID, driver.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            time.sleep(0.02)
            _, _, after = Path(f"/proc/{driver.pid}/status").read_text().partition("VmHWM:")
            peak = int(after.split()[0]) if after else peak
            if (polls := polls + 1) % 10 == 0:
                for process in driver.children(recursive=True):
                    with contextlib.suppress(psutil.Error):
                        others[process.pid] = sum(process.cpu_times()[:2])
        cpu = sum(driver.cpu_times()[:2]) + sum(others.values())
        output.seek(0)
        cost = Cost(time.perf_counter() - start, cpu, peak / 1024, output.read())
        if driver.wait():
            log.seek(0)
            raise RuntimeError(f"{' '.join(command)} failed:\n{log.read()[-2000:]}")
    return cost
