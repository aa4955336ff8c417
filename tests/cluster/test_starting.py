"""How Ray starts and ends in the places where people run it."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

from tests.support import COMMAND, alive, require, wait_for

CALLER = """
import faulthandler, logging, os, signal, warnings
from pathlib import Path
from orchestrator.engine.cluster import connect
from orchestrator.store.steps import Store

def state():
    handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    root = logging.getLogger()
    logs = root.level, list(root.handlers), root.manager.disable
    return handlers, logs, list(warnings.filters), faulthandler.is_enabled(), dict(os.environ)

def heard(when):
    warnings.warn(f"warned {when}")
    logging.warning(f"logged {when}")

signal.signal(signal.SIGTERM, lambda *_: print("own handler"))
logging.basicConfig()
logging.disable(logging.INFO)
before = state()
with connect(None, Store("run")) as scratch:
    import ray
    from ray._private.runtime_env.uv_runtime_env_hook import _get_uv_run_cmdline
    assert _get_uv_run_cmdline()
    assert ray.get(ray.remote(lambda: 7).remote()) == 7
    assert not list(scratch.rglob("*.zip"))
    heard("during")
assert state() == before
heard("after")
signal.raise_signal(signal.SIGTERM)
"""


def test_a_caller_under_uv_with_no_usable_home_keeps_its_handlers_and_warnings(tmp_path):
    (tmp_path / "caller.py").write_text(CALLER)
    uv = [require("uv"), "run", "--no-project", "--offline", "--no-cache", "-p", sys.executable]
    # The limit on a file's size, in blocks, would stop a zip that holds itself.
    limited = ["sh", "-c", 'ulimit -f 600000 && exec "$@"', "sh"]
    done = subprocess.run(
        [*limited, *uv, sys.executable, "caller.py"],
        cwd=tmp_path,
        env=os.environ | {"HOME": "/proc"},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert (done.returncode, done.stdout) == (0, "own handler\n"), done.stderr
    for message in ("warned during", "logged during", "warned after", "logged after"):
        assert message in done.stderr


@pytest.mark.parametrize("moment", ["importing", "starting Ray"])
def test_sigterm_during_start_up_exits_130_and_leaves_nothing(moment, tmp_path):
    arguments = ["full-grid", "--tasks", "gutter", "--robots", "panda", "--methods", "scratch"]
    with (
        tempfile.TemporaryDirectory(dir="/tmp", prefix="t") as temporary,
        subprocess.Popen(
            [COMMAND, *arguments], cwd=tmp_path, env=os.environ | {"TMPDIR": temporary}
        ) as driver,
    ):
        wait_for(lambda: any(Path(temporary).glob("tmp*" if moment == "importing" else "ray*/s*")))
        family = [] if moment == "importing" else wait_for(psutil.Process(driver.pid).children)
        driver.terminate()
        assert driver.wait(timeout=120) == 130
        assert not any(map(alive, family))
        assert not any(Path(temporary).iterdir())


def test_mujocos_warnings_leave_no_file(tmp_path):
    script = """
import mujoco
from envs.simulation.batch import new_batch
xml = "<mujoco><worldbody><body><freejoint/><geom size='1'/></body></worldbody></mujoco>"
model = mujoco.MjModel.from_xml_string(xml)
new_batch(model, 1)
data = mujoco.MjData(model)
data.qvel[:] = 1e30
mujoco.mj_step(model, data)
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert b"The simulation is unstable" in done.stderr
    assert not any(tmp_path.iterdir())
