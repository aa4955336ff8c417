import numpy as np
import pytest

from envs.episodes.delay import Delayed, delay_steps
from envs.episodes.environment import Environment
from envs.tasks import DEFAULT_TASKS, TASKS

DELAYS = np.array([0, 1, 3, 7])


def play(robot, task="peg-insertion", **options):
    """The commands, the true readings and the observations of twelve random steps."""
    delayed, rng = Delayed(Environment(TASKS[task], robot, 4), **options), np.random.default_rng(0)
    observations, truths = [delayed.reset(np.random.default_rng(1), DELAYS)], [delayed.present]
    commands = rng.uniform(-0.2, 0.2, (12, 4, robot.arm.dof + len(TASKS[task].switches)))
    for command in commands:
        observations.append(delayed.step(command)[0])
        truths.append(delayed.present)
    return commands, truths, observations


@pytest.mark.parametrize("task", DEFAULT_TASKS["thesis"])
def test_everything_sensed_is_held_back(task, robots):
    _, truths, observations = play(robots["ur10"], task)
    for now, observation in enumerate(observations):
        for row, delay in enumerate(DELAYS):
            for late, true in zip(observation[:3], truths[max(0, now - delay)], strict=True):
                np.testing.assert_array_equal(late[row], true[row])


@pytest.mark.parametrize("told_error", [0, 2, -1])
def test_the_summary_covers_the_commands_sent_during_the_told_delay(told_error, robots):
    commands, _, observations = play(robots["ur10"], told_error=told_error)
    for row, told in enumerate(np.maximum(DELAYS + told_error, 0)):
        last, sent = observations[-1], commands[len(commands) - told :, row]
        assert last.delay[row] == pytest.approx(0.1 * told)
        np.testing.assert_allclose(last.travel[row], 0.1 * sent.sum(axis=0), atol=1e-6)
        mean = 0.1 * np.cumsum(sent, axis=0).sum(axis=0) / max(told, 1)
        np.testing.assert_allclose(last.mean_travel[row], mean, atol=1e-6)
        np.testing.assert_allclose(last.last_command[row], sent[-1] if told else 0, atol=1e-6)


def test_jitter_varies_the_delay_within_an_episode(robots):
    _, truths, observations = play(robots["ur10"], jitter=1)
    positions = [truth.joint_position[2, 0] for truth in truths]
    ages = {now - positions.index(observations[now].joint_position[2, 0]) for now in range(5, 13)}
    assert len(ages) > 1 and ages <= {2, 3, 4}


@pytest.mark.parametrize("seconds", [0.25, -1, 1.1, float("nan")])
def test_bad_delays_are_refused(seconds):
    with pytest.raises(ValueError, match="not a valid delay"):
        delay_steps(seconds)
