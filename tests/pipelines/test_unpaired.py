"""Unpaired alignment, judged by what it never sees: where the two arms' tools really are."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.stats import ortho_group

from envs.robots.arm import builtin_arm
from envs.robots.placement import place
from envs.simulation.reaching import SAMPLE_PERIOD
from envs.workspace import THESIS
from pipelines.alignment.pairing import AlignmentError
from pipelines.alignment.recording import Recording, state_columns
from pipelines.alignment.unpaired.chart import fit_chart
from pipelines.alignment.unpaired.matching import distance_between, match_clouds
from pipelines.alignment.unpaired.own_logs import job_goals, record_own_log, tool_poses
from pipelines.alignment.unpaired.pair import pair_unpaired
from pipelines.alignment.unpaired.settings import LogSettings, MatchSettings

CORNERS = THESIS.lattice(2, 2, 2)


def robot(name):
    return place(builtin_arm(name))


def tips(name, states):
    return robot(name).chain.forward(states[:, : robot(name).arm.dof].astype(float)).position


@cache
def log(name, lopsided=0.6, tools=False):
    return record_own_log(robot(name), 700, LogSettings(lopsided=lopsided), 10, tools)


@cache
def wandering(name, reach=1.0, turn=0.25):
    """Two minutes of teleoperation: one episode of restless curves, with a wobbling tool."""
    times = np.arange(0, 120, SAMPLE_PERIOD)
    rng = np.random.default_rng(11)
    waves = np.sin(times[:, None, None] * rng.uniform(0.3, 2, (6, 2)) + rng.uniform(0, 6, (6, 2)))
    half = np.r_[THESIS.size / 2 * reach, [turn / 2, turn / 2, turn]]
    positions = robot(name).reach(np.r_[THESIS.centre, 0, 0, 0] + waves.mean(axis=2) * half)
    states = np.c_[positions, np.gradient(positions, times, axis=0)].astype(np.float32)
    poses = tool_poses(robot(name), positions)
    return Recording(state_columns(robot(name).arm), [times], [states], tools=[poses])


def anchored(name, recording, places):
    return replace(recording, tools=None, anchors=np.c_[places, robot(name).reach(places)])


def error_mm(pairs, first="braccio", second="panda"):
    mine, theirs = (states[::20] for states in pairs.states)
    return 1000 * np.median(np.linalg.norm(tips(first, mine) - tips(second, theirs), axis=1))


def test_a_joint_log_alone_gives_the_tools_coordinates():
    chart, states = fit_chart(log("braccio"), 3), np.vstack(log("braccio").states)[::20]
    coordinates = np.c_[chart.of_joints(states[:, :5]), np.ones(len(states))]
    truth = tips("braccio", states)
    misses = coordinates @ np.linalg.lstsq(coordinates, truth)[0] - truth
    assert chart.dimensions == 3
    assert np.median(np.linalg.norm(misses, axis=1)) < 0.004


@pytest.mark.parametrize("seed", range(3))
def test_a_turned_or_mirrored_cloud_is_turned_back(seed):
    rng = np.random.default_rng(seed)
    clouds = [job_goals(1500, THESIS, LogSettings(), rng) for _ in range(2)]
    whiten = np.linalg.inv(np.linalg.cholesky(np.cov(clouds[0].T))).T
    moving, fixed = ((cloud - clouds[0].mean(axis=0)) @ whiten for cloud in clouds)
    turn = ortho_group.rvs(3, random_state=rng)
    match = match_clouds(moving @ turn.T, fixed, rng)
    assert distance_between(match.affine, np.vstack([turn, np.zeros(3)])) < 0.08
    assert match.margin > 5


def test_paired_states_put_both_tools_in_one_place_at_one_velocity():
    pairs = pair_unpaired(log("braccio"), log("panda"), MatchSettings())
    assert error_mm(pairs) < 12
    velocities = [
        (tips(name, states + 0.01 * np.roll(states, states.shape[1] // 2, 1)) - tips(name, states))
        for name, states in zip(("braccio", "panda"), (s[::20] for s in pairs.states), strict=True)
    ]
    assert np.linalg.norm(velocities[0] - velocities[1]) < 0.1 * np.linalg.norm(velocities[0])
    assert pairs.figures["runner_up_margin"] > 3


def test_the_logs_share_no_goal_order_count_or_pace():
    logs = {name: log(name) for name in ("braccio", "panda")}
    ends = [tips(name, np.array([s[-1] for s in logs[name].states])) for name in logs]
    count = min(map(len, ends))
    assert len(ends[0]) != len(ends[1])
    assert np.abs(np.corrcoef(ends[0][:count].T, ends[1][:count].T)[:3, 3:]).max() < 0.15
    assert np.linalg.norm(ends[0][:, None] - ends[1], axis=2).min() > 1e-4
    seconds = [np.mean([times[-1] for times in recording.times]) for recording in logs.values()]
    assert abs(seconds[0] / seconds[1] - 1) > 0.03
    assert all(recording.tools is None and recording.anchors is None for recording in logs.values())


def test_nothing_paired_is_needed():
    """Shuffled, cut, slowed and with joints of other signs, zeros and order, it aligns as well."""
    rng, panda = np.random.default_rng(0), log("panda")
    panda = panda.only(rng.permutation(len(panda.times))[:600])
    relabel, zeros = np.eye(7)[rng.permutation(7)] * rng.choice([-1, 1], 7), rng.normal(size=7)
    states = [np.c_[s[:, :7] @ relabel + zeros, s[:, 7:] @ relabel / 2] for s in panda.states]
    disguised = Recording([f"c{i}" for i in range(14)], [2 * t for t in panda.times], states)
    pairs = pair_unpaired(log("braccio"), disguised, MatchSettings())
    restored = (pairs.states[1][:, :7] - zeros) @ relabel.T
    assert error_mm(pairs._replace(states=(pairs.states[0], restored))) < 12


def test_a_log_that_is_one_long_episode_aligns_too():
    states = np.vstack(log("panda").states)
    whole = Recording(log("panda").columns, [SAMPLE_PERIOD * np.arange(len(states))], [states])
    pairs = pair_unpaired(whole, log("braccio"), MatchSettings())
    assert error_mm(pairs, "panda", "braccio") < 15
    assert 0.05 < len(pairs.part(held_out=True)[0]) / len(states) < 0.15


def test_symmetric_logs_are_refused_until_postures_settle_them():
    first, second = log("braccio", 0, tools=True), log("panda", 0)
    with pytest.raises(AlignmentError, match=r"two different alignments.*symmetric.*postures"):
        pair_unpaired(replace(first, tools=None), second, MatchSettings())
    for places in (CORNERS[[0, 1]], CORNERS[[0, 3, 5, 6]]):
        pairs = pair_unpaired(first, anchored("panda", second, places), MatchSettings())
        assert error_mm(pairs) < 15


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        (lambda: log("panda", 0), "not of one kind of job|two different alignments"),
        (lambda: log("planar"), "2 independent ways, and this space needs 3"),
        (lambda: log("panda").only(range(60)), "short logs"),
        (lambda: log("panda").only(range(5)), "fewer than 16 moves"),
        (lambda: replace(wandering("panda"), tools=None), "rest to rest|do not show where"),
        (lambda: replace(log("panda"), states=[0 * s for s in log("panda").states]), "fewer than"),
    ],
)
def test_logs_that_cannot_be_matched_are_refused_with_the_cause(second, cause):
    with pytest.raises(AlignmentError, match=cause):
        pair_unpaired(log("braccio"), second(), MatchSettings())


@pytest.mark.parametrize("users_first", [False, True])
def test_tool_poses_align_free_motion_of_another_kind(users_first):
    order = np.s_[:: -1 if users_first else 1]
    logs = (log("braccio", tools=True), wandering("panda"))[order]
    pairs = pair_unpaired(*logs, MatchSettings())
    assert error_mm(pairs, *("braccio", "panda")[order]) < 3
    pointing = robot("panda").chain.forward(pairs.states[order][1][::20, :7]).rotation[:, 2, 2]
    assert -pointing.max() > np.cos(np.radians(3))


def test_tool_poses_that_cover_little_or_lag_their_joints_are_refused():
    first, free = log("braccio", tools=True), wandering("panda")
    with pytest.raises(AlignmentError, match="comes near only"):
        pair_unpaired(first, wandering("panda", reach=0.2), MatchSettings())
    with pytest.raises(AlignmentError, match="share a clock"):
        pair_unpaired(first, replace(free, tools=[np.roll(free.tools[0], 40, 0)]), MatchSettings())


def test_matched_postures_align_free_motion_of_another_kind():
    second = anchored("panda", wandering("panda", turn=0.1), np.vstack([CORNERS, THESIS.centre]))
    assert error_mm(pair_unpaired(log("braccio", tools=True), second, MatchSettings())) < 20
