"""The rival methods, each by what it achieves on a small problem."""

import numpy as np
import pytest
import torch

from envs.episodes.environment import Environment
from envs.robots.arm import builtin_arm
from envs.robots.placement import place
from envs.task import Task, closeness, norm
from envs.tasks import TASKS
from pipelines.aligners.adversarial import Adversarial
from pipelines.aligners.time import Time
from pipelines.alignment.align import align
from pipelines.alignment.record import record
from pipelines.alignment.settings import BasesSettings, RecordSettings
from pipelines.alignment.true_error import true_error
from pipelines.alignment.unpaired.adversarial import Critics
from pipelines.alignment.unpaired.settings import AdversarialSettings
from pipelines.body import Body
from pipelines.evaluate import evaluate
from pipelines.methods.invariant import Invariant
from pipelines.methods.latent import Latent
from pipelines.methods.modular import Modular
from pipelines.training.guided import Guide, Guided
from pipelines.training.settings import TrainSettings
from pipelines.training.together import Lesson, World
from rllib_models.policy.policy import new_task_module
from rllib_models.settings import ModuleSettings, PpoSettings


@pytest.fixture(scope="module")
def robots():
    return place(builtin_arm("braccio")), place(builtin_arm("panda"))


def test_the_critics_measure_the_wasserstein_distance():
    torch.manual_seed(0)
    critics, shifts = Critics(2), torch.tensor([0.0, 0.5, 1.0])[:, None, None]
    optimizer = torch.optim.Adam(critics.parameters(), 5e-3, (0.5, 0.9))

    def draw(count):
        return torch.randn(3, count, 2) + shifts * torch.tensor([0.6, 0.8]), torch.randn(
            3, count, 2
        )

    for _ in range(200):
        optimizer.zero_grad()
        critics.loss(*draw(256)).backward()
        optimizer.step()
    real, fake = draw(20_000)
    distances = (critics(real) - critics(fake)).mean(dim=1).detach()
    assert distances == pytest.approx(shifts.flatten(), abs=0.15)


@pytest.mark.slow
def test_adversarial_alignment_finds_the_right_mirror_image(robots):
    aligner = Adversarial(AdversarialSettings(starts=8, steps=300))
    logs = tuple(aligner.record(r, RecordSettings(trajectories=1000), 10, False) for r in robots)
    aligned = align(Latent(BasesSettings(steps=1000)), aligner, robots, logs, 10)
    assert true_error(robots, aligned.pairs.part(held_out=True)) < 0.04


def test_invariant_guidance_pays_a_target_for_being_where_the_source_is(robots):
    method = Invariant(Invariant.Settings(steps=300, weight=1))
    bases = align(method, Time(), robots, tuple(record(r, 100, 10) for r in robots), 10).bases
    tips = robots[0].setup.lattice(3, 3, 3, margin=-0.02)

    def reward(others):
        positions = robots[0].reach(tips), robots[1].reach(others)
        states = [torch.from_numpy(np.c_[q, 0 * q]).float() for q in positions]
        return method.guidance(bases, states).mean()

    assert 0 > reward(tips) > reward(tips + np.array([0, 0.06, 0])) / 3
    assert reward(tips) > reward(tips[::-1]) / 50


def test_the_guide_plays_the_targets_own_episodes(robots):
    task, method = TASKS["peg-insertion"], Invariant()
    source = Body(robots[0], method.bases(robots[0]))
    module = new_task_module(
        Environment(task, robots[0], 1), source.bases, ModuleSettings(), "unaware"
    )

    def apart(states):
        poses = [
            r.chain.forward(s[:, : r.arm.dof].numpy()) for r, s in zip(robots, states, strict=True)
        ]
        return torch.from_numpy(norm(poses[0].position - poses[1].position)).float() + 7

    plain, still = Environment(task, robots[1], 4), np.zeros((4, 7))
    guided = Guided(Environment(task, robots[1], 4), Guide(source, module, apart))
    for episodes in (plain, guided):
        episodes.reset(np.random.default_rng(0))
    assert guided.step(still)[1] - plain.step(still)[1] == pytest.approx(7, abs=0.005)
    assert guided._twin.present.task == pytest.approx(guided.present.task, abs=0.005)


class Reach(Task):
    """Bring the tool to within 5 cm of a point."""

    steps = 15
    offsets = (("goal", "tool"),)

    def reset(self, rng):
        setup = self.simulation.robot.setup
        self.goal = rng.uniform(setup.low, setup.high, (self.count, 3))

    def observe(self):
        return {"tool": self.simulation.tool_position, "goal": self.goal}

    def reward(self):
        return closeness(norm(self.goal - self.simulation.tool_position), 0.3, 0.05)

    def success(self):
        return norm(self.goal - self.simulation.tool_position) < 0.05


class ReachTheMirrorImage(Reach):
    def observe(self):
        return {"tool": self.simulation.tool_position, "goal": self.goal * [-1, -1, 1]}


@pytest.mark.slow
def test_modules_trained_apart_work_in_a_world_that_they_never_shared(robots):
    tasks, method = (Reach, ReachTheMirrorImage), Modular(Modular.Settings(steps=60_000))
    tested, *others = (World(tasks[t], robots[r], t, r, 0) for t in (0, 1) for r in (0, 1))
    settings = TrainSettings(ppo=PpoSettings(batch_size=1500))
    bases, trained = method.train_together(Lesson(tested, others, "unaware", settings, 10))
    policy = Body(robots[0], method.restore(robots[0], bases.state_dict())).policy(trained.module)
    assert trained.steps == 3 * 60_000
    assert evaluate(policy.act, Reach, robots[0], range(1), 200, 10)["success"].mean() > 0.5
