import copy

import numpy as np
import pytest
import torch

from envs.workspace import lattice
from pipelines.alignment.align import AlignmentError, found_space, join_space
from pipelines.alignment.record import record
from pipelines.alignment.recording import Recording
from pipelines.alignment.settings import BasesSettings
from pipelines.body import Body
from tests.pipelines.conftest import QUICK


def tip_velocities(body):
    """What each latent command does to the tip: a judge that alignment never sees."""
    chain, q = body.robot.chain, body.robot.reach(lattice(3, 3, 3, margin=-0.03))
    _, scale = body.bases.command_range()
    moves = []
    for command in torch.diag(scale):
        with torch.no_grad():
            velocity = body.bases.output_base(command.expand(len(q), 3), torch.tensor(q).float())
        moves.append(chain.forward(q + 0.1 * velocity.numpy()).position - chain.forward(q).position)
    return np.array(moves) / 0.1


def disagreement(first, second):
    one, other = tip_velocities(first), tip_velocities(second)
    return np.linalg.norm(one - other) / np.linalg.norm(one)


def test_time_aligned_recordings_put_every_tool_in_the_same_place(robots, recordings):
    tips = [
        robots[name].chain.forward(np.vstack(recording.states)[:, : recording.dof]).position
        for name, recording in recordings.items()
    ]
    assert np.abs(np.diff(tips, axis=0)).max() < 0.012
    assert (np.ptp(tips[0], axis=0) > [0.2, 0.6, 0.2]).all()


@pytest.mark.parametrize("other", ["panda", "ur10"])
def test_a_latent_command_moves_every_tool_alike(other, bodies):
    assert disagreement(bodies["braccio"], bodies[other]) < 0.1


def test_joining_leaves_the_reference_as_it_was(bodies, recordings):
    reference = bodies["braccio"].bases
    before = copy.deepcopy(reference.state_dict())
    settings = BasesSettings(steps=20, largest_error=10)
    joined = join_space(reference, recordings["braccio"], recordings["ur10"], "time", settings, 0)
    torch.testing.assert_close(joined.vaes[0].state_dict(), before, atol=0, rtol=0)


def test_dtw_aligns_robots_of_unknown_speeds_and_finds_their_ratio(robots):
    slow, fast = (
        record(robots["ur10"], 300, 0, 1.0, 0.3),
        record(robots["braccio"], 300, 0, 1.4, 0.3),
    )
    aligned = found_space(slow, fast, "dtw", QUICK, 0)
    assert aligned.pairing["speed_ratio"].median() == pytest.approx(1.4, rel=0.05)
    assert disagreement(*map(Body, (robots["ur10"], robots["braccio"]), aligned.vaes)) < 0.15
    # An encoder that leant on a joint which hardly moves would magnify any stray from the paths.
    for vae in aligned.vaes:
        round_trip = torch.nn.Sequential(vae.encoder, vae.decoder)
        jacobian = torch.func.jacfwd(round_trip)(torch.zeros(vae.dof))
        assert torch.linalg.matrix_norm(jacobian, 2) < 1.5


def test_recordings_that_do_not_pair_fail_loudly(recordings):
    panda = recordings["panda"]
    shifted = Recording(
        panda.columns,
        np.roll(np.array(panda.times, object), 1),
        [panda.states[-1], *panda.states[:-1]],
    )
    with pytest.raises(AlignmentError, match="in 2 attempts"):
        found_space(recordings["braccio"], shifted, "time", BasesSettings(steps=100, attempts=2), 0)
