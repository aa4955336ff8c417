"""Times an `orchestrate` command, on Linux."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path


def timed(arguments: list[str], cwd: str = ".", cores: Sequence[int] = ()) -> tuple[float, float]:
    """Its seconds, and the peak megabytes of its own process, without Ray's workers."""
    pinned = ["taskset", "-c", ",".join(map(str, cores))] if cores else []
    command = [*pinned, str(Path(sys.executable).with_name("orchestrate")), *arguments]
    start, quiet, peak = time.perf_counter(), subprocess.DEVNULL, 0
    with subprocess.Popen(command, cwd=cwd, stdout=quiet, stderr=quiet) as driver:
        while not os.waitid(os.P_PID, driver.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            _, _, after = Path(f"/proc/{driver.pid}/status").read_text().partition("VmHWM:")
            peak = int(after.split()[0]) if after else peak
            time.sleep(0.05)
    if driver.returncode:
        raise RuntimeError(f"{command} failed")
    return time.perf_counter() - start, peak / 1024
