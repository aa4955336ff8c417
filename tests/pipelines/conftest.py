import pytest

from pipelines.alignment.align import found_space, join_space
from pipelines.alignment.record import record
from pipelines.alignment.settings import BasesSettings
from pipelines.body import Body

QUICK = BasesSettings(steps=800, dtw={"steps": 200})


@pytest.fixture(scope="package")
def recordings(robots):
    return {name: record(robots[name], 300, seed=0) for name in ("braccio", "panda", "ur10")}


@pytest.fixture(scope="package")
def bodies(robots, recordings):
    braccio, panda = found_space(recordings["braccio"], recordings["panda"], "time", QUICK, 0).vaes
    _, ur10 = join_space(braccio, recordings["braccio"], recordings["ur10"], "time", QUICK, 0).vaes
    vaes = {"braccio": braccio, "panda": panda, "ur10": ur10}
    return {name: Body(robots[name], vae.requires_grad_(False)) for name, vae in vaes.items()}
