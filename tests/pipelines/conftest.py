import pytest

from pipelines.aligners.time import Time
from pipelines.alignment.align import align
from pipelines.alignment.record import record
from pipelines.alignment.settings import BasesSettings
from pipelines.body import Body
from pipelines.methods.latent import Latent

QUICK = BasesSettings(steps=800, dtw={"steps": 200})


def fit(method, robots, recordings, name, reference=None):
    """Align one arm with the Braccio, by time."""
    pairs = ((each["braccio"], each[name]) for each in (robots, recordings))
    return align(method, Time(), *pairs, 0, reference)


@pytest.fixture(scope="package")
def recordings(robots):
    return {name: record(robots[name], 300, seed=0) for name in ("braccio", "panda", "ur10")}


@pytest.fixture(scope="package")
def bodies(robots, recordings):
    braccio, panda = fit(Latent(QUICK), robots, recordings, "panda").bases
    _, ur10 = fit(Latent(QUICK), robots, recordings, "ur10", braccio).bases
    vaes = {"braccio": braccio, "panda": panda, "ur10": ur10}
    return {name: Body(robots[name], vae.requires_grad_(False)) for name, vae in vaes.items()}
