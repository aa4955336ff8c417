"""The example's loop, with a stand-in for the policy."""

import runpy
from itertools import cycle
from types import SimpleNamespace

import numpy as np
import pytest

from tests.support import ROOT

loop = SimpleNamespace(**runpy.run_path(str(ROOT / "examples" / "control_loop.py")))


def controller(*commands, acceleration=None, delay_s=0.0):
    about = {
        "joints": [{"range": [-1, 1], "acceleration": acceleration}] * 2,
        "home": [0.0, 0.0],
        "task_observation": {"tool": 3},
        "episode": {"steps": 4},
        "force_stop": {"newtons": 50, "seconds": 0.02},
    }
    given = cycle(commands)

    def step(*_):
        return np.array([next(given)]), np.empty((1, 0))

    return SimpleNamespace(about=about, period=0.1, delay_s=delay_s, step=step)


class Watched(loop.PretendArm):
    """`fault` maps the clock to changes in a reading."""

    def __init__(self, about, fault=lambda _: {}):
        super().__init__(about)
        self.fault, self.sent, self.stopped_at = fault, [], None

    def read(self):
        return super().read()._replace(**self.fault(self.clock))

    def send(self, target, velocity, switches):
        super().send(target, velocity, switches)
        self.sent.append(target)

    def stop(self):
        self.stopped_at = self.clock


def test_the_velocity_ramps_over_each_period():
    policy = controller([1.0, -0.5])
    loop.run_episode(policy, arm := Watched(policy.about))
    time = 0.005 * np.arange(1, 81)
    travel = np.where(time < 0.1, time**2 / 0.2, time - 0.05)
    np.testing.assert_allclose(arm.sent, np.outer(travel, [1, -0.5]), atol=1e-9)
    assert arm.stopped_at == pytest.approx(0.4)


def test_the_targets_keep_to_the_accelerations_ranges_and_direction():
    policy = controller([3.0, 1.5], [-3.0, -1.5], acceleration=5)
    loop.run_episode(policy, arm := Watched(policy.about))
    assert np.abs(np.diff(arm.sent, 2, axis=0)).max() / 0.005**2 == pytest.approx(5)
    np.testing.assert_allclose(np.array(arm.sent) @ [1, -2], 0, atol=1e-12)

    policy = controller([9.0, -9.0])
    loop.run_episode(policy, arm := Watched(policy.about))
    assert arm.sent[-1].tolist() == [1, -1]


@pytest.mark.parametrize(
    ("fault", "delay_s", "message", "at"),
    [
        (lambda t: {"force": 60.0 * (t > 0.099)}, 0, "pressing with 60 N", 0.12),
        (lambda t: {"time": min(t, 0.102)}, 0, "old", 0.205),
        (lambda t: {"time": -0.202}, 0.2, "old", 0.1),
        (lambda t: {"task": np.full(3, np.nan if t > 0.049 else 0)}, 0, "not a number", 0.05),
    ],
)
def test_the_arm_stops_on_force_and_on_bad_readings(fault, delay_s, message, at):
    policy = controller([0.1, 0.1], delay_s=delay_s)
    arm = Watched(policy.about, fault)
    with pytest.raises(loop.SafetyStopError, match=message):
        loop.run_episode(policy, arm)
    assert arm.stopped_at == pytest.approx(at)


def test_brief_knocks_do_not_stop_the_arm():
    policy = controller([0.1, 0.1])
    arm = Watched(policy.about, lambda t: {"force": 200.0 * (round(t * 200) % 5 < 3)})
    loop.run_episode(policy, arm)
    assert arm.stopped_at == pytest.approx(0.4)


def test_a_stalled_loop_stops_the_arm_and_does_not_race_to_catch_up():
    policy = controller([0.1, 0.1])
    arm = Watched(policy.about)
    arm.send = lambda *_: setattr(arm, "clock", arm.clock + 0.5)
    with pytest.raises(loop.SafetyStopError, match="behind"):
        loop.run_episode(policy, arm)
    assert arm.stopped_at == 0.5
