"""Evaluation's shortcuts, and its map of failures."""

import numpy as np
import pandas as pd

from envs.episodes.delay import Observation
from envs.tasks import TASKS
from pipelines.evaluate import failure_map, skipping_repeats
from pipelines.settings import MAP_BINS


def test_only_the_episodes_that_show_something_new_are_asked_again():
    rng, asked = np.random.default_rng(0), []

    def controller(observation):
        asked.append(len(observation.task))
        return np.hstack(observation).cumsum(axis=1)

    act, seen = skipping_repeats(controller), Observation(*rng.random((7, 200, 2)))
    given = [(seen, act(seen))]
    for part in Observation._fields:
        moved = getattr(seen, part) + (rng.random((200, 1)) < 0.2)
        seen = seen._replace(**{part: moved})
        given.append((seen, act(seen)))
    fewer = Observation(*(part[:50] for part in seen))
    given.append((fewer, act(fewer)))
    assert asked[0] == 200
    assert max(asked[1:]) < 100
    for observation, action in given:
        np.testing.assert_array_equal(action, controller(observation))


def test_failures_are_counted_by_kind_and_place():
    task, corner = TASKS["gutter"], f"{MAP_BINS[0] - 1},{MAP_BINS[1] - 1}"
    episodes = pd.DataFrame(
        {
            "success": [True, False, False, False, False],
            "outcome": ["success", "dropped", "dropped", "dropped", "unsettled"],
            "x": [0.5, 0.2, 0.0, 0.8, 0.9],
            "y": [0.5, 0.2, 0.21, 0.8, 0.79],
        }
    )
    assert failure_map(task, episodes) == {
        "dropped": {"0,0": 2, corner: 1},
        "unsettled": {corner: 1},
    }
    assert failure_map(task, episodes.drop(columns="x")) == {
        "dropped": {"": 3},
        "unsettled": {"": 1},
    }
    assert failure_map(task, episodes[:1]) == {}
