import numpy as np
import pytest
import torch

from envs.episodes.delay import Delayed
from envs.episodes.environment import Environment
from envs.tasks.peg_insertion import PegInsertion
from envs.tasks.pick_place import PickPlace
from pipelines.body import Body
from rllib_models.bases.interface import CartesianBases, JointBases
from rllib_models.policy.policy import as_tensors, module_features, new_task_module, task_features
from rllib_models.settings import ModuleSettings


def insistent(task, robot, kind, action):
    """A policy whose module always asks for `action`, its environment, and a first observation."""
    environment, bases = Environment(task, robot, 16), kind(robot)
    module = new_task_module(environment, bases, ModuleSettings(), "unaware")
    module.actor[-1].weight.data.zero_()
    module.actor[-1].bias.data[: len(action)] = torch.tensor(action)
    observation = Delayed(environment).reset(np.random.default_rng(0))
    return Body(robot, bases).policy(module), environment, observation


@pytest.mark.parametrize(
    ("kind", "action"), [(CartesianBases, [1, 0, -4]), (JointBases, [0, 4, 0, -3, 0, 2, 0])]
)
def test_the_peg_slows_near_the_bottom_and_then_every_joint_rests(kind, action, robots):
    policy, environment, observation = insistent(PegInsertion, robots["panda"], kind, action)

    def command_at(distance):
        observation.task[:, 3:] = observation.task[:, :3] - [0, 0, distance]
        return policy.act(observation)

    def speed_at(distance):
        return np.linalg.norm(environment.simulation.tip_velocity(command_at(distance)), axis=1)

    assert speed_at(0.5).min() > 0.3
    assert speed_at(0.038) == pytest.approx(0.07, rel=0.3)
    assert speed_at(0.009).min() > 0.005
    assert not command_at(0.0079).any() and not command_at(0).any()


def test_the_cup_only_creeps_down_onto_the_cube_and_is_free_to_move_otherwise(robots):
    def velocity(action, held=0):
        policy, environment, observation = insistent(
            PickPlace, robots["ur10"], CartesianBases, action
        )
        observation.task[:, 9], observation.task[:, 10:] = held, observation.task[:, :3]
        return environment.simulation.tip_velocity(policy.act(observation)[:, :6]).mean(axis=0)

    assert velocity([0, 0, -2]) == pytest.approx([0, 0, -0.01], abs=0.001)
    assert velocity([0, 1, 1]) == pytest.approx([0, 0.27, 0.11], abs=0.02)
    assert velocity([0, 0, -2], held=1) == pytest.approx([0, 0, -0.22], abs=0.02)


def test_a_learner_that_has_stayed_high_finds_the_hole_no_outlier(robots):
    policy, _, observation = insistent(PegInsertion, robots["ur10"], CartesianBases, [0, 0, 0])
    module, tensors = policy.task_module, as_tensors(observation)

    def inputs():
        privileged = torch.cat([task_features(module.shape, tensors[2]), torch.ones(16, 1)], dim=1)
        return module_features(module.shape, policy.bases, tensors)[None], privileged[None]

    module.update_moments(*inputs())
    tensors[2][:, 2] = tensors[2][:, 5]
    finest_height = [6 + 6 + 2, module.shape.features + 6 + 2]
    assert module.normalise(*inputs())[..., finest_height].abs().max() < 1.5
