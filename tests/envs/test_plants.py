import gymnasium
import numpy as np
import pytest

from envs.plants.episodes import PlantEpisodes
from envs.plants.family import Family, parameters_of
from envs.plants.hopper import PARAMETERS
from envs.tasks.gutter import Gutter

ALL = tuple((name, parameter.usual) for name, parameter in PARAMETERS.items())


def started(family, phi, simulator="mujoco"):
    episodes = PlantEpisodes(family, len(phi), simulator)
    episodes.reset(episodes.all_rows, np.array(phi, np.float32), np.random.default_rng(0))
    return episodes


def test_the_hopper_is_gymnasiums_step_for_step():
    ours, theirs = started(Family(ranges=()), [[]]), gymnasium.make("Hopper-v5")
    theirs.reset(seed=0)
    theirs.unwrapped.model.opt.integrator = ours.plant.model.opt.integrator
    theirs.unwrapped.set_state(ours.plant.position[0], ours.plant.velocity[0])
    rng, fell = np.random.default_rng(0), [False]
    while not fell[0]:
        action = rng.uniform(-0.3, 0.3, 3)
        reward, fell = ours.step(action[None], ours.all_rows)
        observation, expected, ended, _, _ = theirs.step(action)
        assert ours.state[0] == pytest.approx(observation, abs=1e-5)
        assert (reward[0], fell[0]) == (pytest.approx(expected, abs=1e-5), ended)
    assert ours.elapsed[0] > 20


def changes(family, steps, action):
    """For each parameter, how differently the same episode goes at the two ends of its range."""
    ends = []
    for sign in (-1, 1):
        episodes = started(family, sign * np.eye(len(family.names)))
        for step in range(steps):
            episodes.step(np.tile(action(step), (len(family.names), 1)), episodes.all_rows)
        ends.append(episodes.state)
    return dict(zip(family.names, np.abs(ends[0] - ends[1]).max(axis=1), strict=True))


def test_every_hopper_parameter_matters_and_no_dummy_does():
    family = Family(ranges=ALL, dummies=1)
    found = changes(family, 60, lambda step: np.sin(step / 4 + np.arange(3)))
    assert [name for name, change in found.items() if change < 1e-3] == ["dummy_0"]
    assert found["dummy_0"] == 0


def test_every_gutter_parameter_matters(robots):
    ranges = [(name, parameter.usual) for name, parameter in parameters_of(Gutter).items()]
    family = Family(task=Gutter, ranges=ranges, robot=robots["panda"])
    assert min(changes(family, 12, lambda step: [0, 0, np.cos(step / 2)]).values()) > 1e-3


def test_an_arm_task_gives_every_scalar_measure(robots):
    class Measured(Gutter):
        def measures(self):
            return super().measures() | {"wobble": np.array([1.0, 3.0])}

    measures = started(
        Family(task=Measured, ranges=(), robot=robots["ur10"]), [[], []]
    ).plant.measures()
    assert list(measures["wobble"]) == [1, 3]
    assert "tracking_error" in measures and "ball_trace" not in measures


IN_THE_AIR, ON_THE_FLOOR = [0, 4, 0, -0.5, -0.5, 0], [0, 1.21, 0, 0, 0, 0]


def both_simulators(start, torque, steps):
    """Positions and velocities after `steps` from standing still, for three draws of φ."""
    family, found = Family(ranges=ALL), []
    for simulator in ("mujoco", "dart"):
        plant = started(family, family.draw(3, np.random.default_rng(1)), simulator).plant
        plant.position[:], plant.velocity[:] = start, 0
        for _ in range(steps):
            plant.advance(np.tile(torque, (3, 1)), np.arange(3))
        found.append(np.hstack([plant.position, plant.velocity]))
    return found


def test_dart_and_mujoco_agree_in_free_fall():
    mujoco, dart = both_simulators(IN_THE_AIR, [0, 0, 0], 50)
    assert dart[:, 7] == pytest.approx(-9.81 * 0.4, abs=0.01)
    assert dart == pytest.approx(mujoco, abs=1e-3)


def test_dart_and_mujoco_agree_on_what_torques_do_in_the_air():
    mujoco, dart = both_simulators(IN_THE_AIR, [-20, 10, 15], 20)
    assert np.abs(mujoco[:, 9:]).min() > 0.5
    assert dart == pytest.approx(mujoco, rel=0.01, abs=0.005)


def test_dart_and_mujoco_agree_at_rest():
    mujoco, dart = both_simulators(ON_THE_FLOOR, [0, 0, 0], 50)
    assert dart[:, 1] == pytest.approx(1.21, abs=0.003)
    assert dart[:, :6] == pytest.approx(mujoco[:, :6], abs=0.02)
    assert np.abs(np.r_[dart[:, 7], mujoco[:, 7]]).max() < 0.05
