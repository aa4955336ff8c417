"""Steps to 95% are those of a row's own delay."""

from tests.support import compute, planned

TASK = """
import numpy as np
from envs.task import Task, closeness

class Echo(Task):
    # Turn a switch on just when a lamp is on, which a late reading cannot tell.
    steps, switches, delay_range = 4, ("answer",), 0.1

    def reset(self, rng):
        self.lamps, self.now = rng.random((5, self.count)) < 0.5, 0
    def before_step(self, switches):
        self.right, self.now = switches[:, 0] == self.lamps[self.now], self.now + 1
    def observe(self):
        return {"lamp": self.lamps[self.now][:, None]}
    def reward(self):
        return self.right.astype(float)
    def success(self):
        return self.right
"""


def test_a_row_that_never_reaches_95_has_no_steps_to_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "echo.py").write_text(TASK)
    plan = planned(
        *("train.ppo.steps=6000", "train.validations=5", "train.validation_episodes=60"),
        "finetuning.validation_episodes=60",
        **{"preset": "smoke", "tasks": "echo:Echo", "methods": "cartesian", "finetune": True},
        **{"robots": "panda,ur10", "sources": "panda", "delays": "0,0.1", "episodes": 100},
    )
    rows = compute(plan, "run").tables()["results"].rows
    assert len(rows) == 12
    assert ((rows["success_rate"] > 0.95) == (rows["delay_s"] == 0)).all()
    assert (rows["steps_to_95"].notna() == (rows["delay_s"] == 0)).all()
