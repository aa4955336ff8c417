"""The code of the walk-throughs does what they say."""

import re
import runpy

import pytest

from envs.episodes.fitness import expert_success
from pipelines.aligners.time import Time
from pipelines.alignment.align import align
from pipelines.alignment.record import record
from pipelines.alignment.settings import BasesSettings
from pipelines.body import Body
from pipelines.methods.latent import Latent
from tests.pipelines.test_align import disagreement
from tests.support import ROOT


@pytest.fixture(scope="module")
def documented():
    names = {"__name__": __name__}
    for block in re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/own-method.md").read_text(), re.S
    ):
        exec(block, names)
    return names


@pytest.mark.parametrize(
    ("name", "pace", "bound"), [("Mine", 1, 0.4), ("Stretched", 1.4, 0.2), ("Closer", 1, 0.2)]
)
def test_each_class_aligns_two_arms(name, pace, bound, documented, robots):
    arms, own = (robots["braccio"], robots["ur10"]), documented[name]()
    recordings = record(arms[0], 100, 0), record(arms[1], 100, 0, pace)
    method, aligner = (own, Time()) if name == "Mine" else (Latent(BasesSettings(steps=300)), own)
    aligned = align(method, aligner, arms, recordings, 0)
    assert disagreement(*map(Body, arms, aligned.bases)) < bound


def test_the_cube_can_be_pushed_on_every_arm(robots):
    task = runpy.run_path(ROOT / "examples" / "push_cube.py")["PushCube"]
    assert all(expert_success(task, robots[name]) == 1 for name in ("panda", "ur10", "braccio"))
