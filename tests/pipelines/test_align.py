import copy
import runpy

import numpy as np
import pytest
import torch

from envs.workspace import lattice
from pipelines.aligners.dtw import Dtw
from pipelines.alignment.align import align
from pipelines.alignment.pairing import AlignmentError
from pipelines.alignment.record import record
from pipelines.alignment.recording import Recording
from pipelines.alignment.settings import BasesSettings
from pipelines.body import Body
from pipelines.methods.latent import Latent
from pipelines.methods.linear import Linear
from tests.pipelines.conftest import QUICK, fit
from tests.support import ROOT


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


def test_joining_leaves_the_reference_as_it_was(robots, bodies, recordings):
    reference = bodies["braccio"].bases
    before = copy.deepcopy(reference.state_dict())
    settings = BasesSettings(steps=20, largest_error=10)
    joined = fit(Latent(settings), robots, recordings, "ur10", reference)
    torch.testing.assert_close(joined.bases[0].state_dict(), before, atol=0, rtol=0)


def test_dtw_aligns_robots_of_unknown_speeds_and_finds_their_ratio(robots):
    slow, fast = (
        record(robots["ur10"], 300, 0, 1.0, 0.3),
        record(robots["braccio"], 300, 0, 1.4, 0.3),
    )
    aligned = align(Latent(QUICK), Dtw(), (robots["ur10"], robots["braccio"]), (slow, fast), 0)
    assert aligned.figures["speed_ratio"] == pytest.approx(1.4, rel=0.05)
    assert disagreement(*map(Body, (robots["ur10"], robots["braccio"]), aligned.bases)) < 0.15
    # An encoder that leant on a joint which hardly moves would magnify any stray from the paths.
    for vae in aligned.bases:
        round_trip = torch.nn.Sequential(vae.encoder, vae.decoder)
        jacobian = torch.func.jacfwd(round_trip)(torch.zeros(vae.dof))
        assert torch.linalg.matrix_norm(jacobian, 2) < 1.5


def test_recordings_that_do_not_pair_fail_loudly(robots, recordings):
    panda = recordings["panda"]
    shifted = Recording(
        panda.columns,
        np.roll(np.array(panda.times, object), 1),
        [panda.states[-1], *panda.states[:-1]],
    )
    with pytest.raises(AlignmentError, match="in 2 attempts"):
        fit(
            Latent(BasesSettings(steps=100, attempts=2)),
            robots,
            recordings | {"panda": shifted},
            "panda",
        )


def test_the_linear_decoder_is_the_least_squares_one_and_the_tools_roughly_agree(
    robots, recordings
):
    aligned = fit(Linear(), robots, recordings, "panda")
    bases, (_, states) = aligned.bases[1], aligned.pairs.part(held_out=False)
    positions = bases.normalise(torch.from_numpy(states))[:, :7]
    shared = bases.encoder(positions)
    design = np.c_[shared, np.ones(len(shared))]
    best = design @ np.linalg.lstsq(design, positions.numpy())[0]
    np.testing.assert_allclose(bases.decoder(shared), best, atol=1e-3)
    assert disagreement(*map(Body, (robots["braccio"], robots["panda"]), aligned.bases)) < 0.4


def test_the_example_method_moves_every_tool_alike(robots, recordings):
    example = runpy.run_path(ROOT / "examples" / "wasserstein.py")["Wasserstein"]
    aligned = fit(example(example.Settings(steps=600)), robots, recordings, "panda")
    assert disagreement(*map(Body, (robots["braccio"], robots["panda"]), aligned.bases)) < 0.1


def test_a_fit_may_return_tensors_as_its_figures(robots, recordings):
    class Telling(Linear):
        def fit(self, first, second, data):
            return super().fit(first, second, data) | {"loss": torch.tensor(0.5)}

    assert type(fit(Telling(), robots, recordings, "panda").figures["loss"]) is float


def test_bases_that_learn_outside_their_state_are_refused(robots, recordings):
    class Forgetful(Linear):
        def fit(self, first, second, data):
            super().fit(first, second, data)
            second._RATE = 2.0

    with pytest.raises(ValueError, match="in no parameter or buffer"):
        fit(Forgetful(), robots, recordings, "panda")
