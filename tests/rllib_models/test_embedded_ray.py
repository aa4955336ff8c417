import os
import subprocess
import sys

import pytest

from rllib_models.rllib.embedded_ray import usable_cores


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="only Linux pins processes")
def test_only_the_cores_that_this_process_may_use_are_counted():
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    try:
        assert usable_cores() == 1
    finally:
        os.sched_setaffinity(0, allowed)


FORKING = """
import os, sys, psutil, ray
from rllib_models.rllib.embedded_ray import Groundwork, embedded_ray

@ray.remote(num_cpus=0)
class Worker:
    def facts(self):
        return "tabnanny" in sys.modules, os.environ.get("ASKED_FOR"), os.getpid()

def facts(**options):
    actor = Worker.options(**options).remote()
    return actor, *ray.get(actor.facts.remote())

with embedded_ray(1, Groundwork(["tabnanny"])):
    actor, preloaded, _, pid = facts()
    assert preloaded
    fork, server = psutil.Process(pid), psutil.Process(pid).parent()
    assert facts(runtime_env={"env_vars": {"ASKED_FOR": "yes"}})[2] == "yes"
    if sys.argv[1] == "kill":
        server.kill()
        assert len({facts()[3] for _ in range(2)} - {pid}) == 2
assert not server.is_running()
assert sys.argv[1] == "kill" or not fork.is_running()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="workers are forked only on Linux")
@pytest.mark.parametrize("server", ["keep", "kill"])
def test_workers_are_forked_warm_and_still_start_without_the_server(server):
    done = subprocess.run([sys.executable, "-c", FORKING, server], capture_output=True, timeout=200)
    assert done.returncode == 0, done.stderr.decode()
