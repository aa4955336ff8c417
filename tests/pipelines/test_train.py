import pytest
import torch

from envs.simulation.batch import PHYSICS_THREADS
from envs.tasks import TASKS
from orchestrator.store.weights import load_trained, trained_bytes
from pipelines.body import Body
from pipelines.evaluate import evaluate, replay
from pipelines.settings import EvaluationSettings
from pipelines.training.settings import FinetuneSettings, TrainSettings
from pipelines.training.train import finetune, train, transplant
from rllib_models.bases.interface import JointBases

PEG = TASKS["peg-insertion"]
SHORT = TrainSettings(ppo={"steps": 2400, "batch_size": 400}, validations=2, validation_episodes=4)


def success(body, module, delay=0):
    episodes = evaluate(body.policy(module).act, PEG, body.robot, range(delay, delay + 1), 100, 0)
    return episodes["success"].mean()


@pytest.fixture(scope="module")
def trained(bodies):
    settings = TrainSettings(settling_steps=60_000)
    return train(PEG, bodies["ur10"], "history", 3, settings, seed=0)


def test_a_module_learns_the_peg_and_transfers_it_after_a_trip_through_the_store(bodies, trained):
    module = load_trained(trained_bytes(trained)).module
    assert trained.steps == trained.steps_to(0.98) + 60_000 < 250_000
    assert trained.curve[0]["success_rate"] < 0.1
    for body in bodies.values():
        assert success(body, module) >= 0.85
        assert success(body, module, delay=3) >= 0.75


def test_a_replay_is_the_episode_that_was_counted(bodies, trained):
    body, settings = bodies["panda"], EvaluationSettings(told_delay_error=-2)
    act = body.policy(trained.module).act
    outcomes = evaluate(act, PEG, body.robot, range(4, 5), 12, 0, settings)["outcome"]
    assert outcomes.nunique() > 1
    for episode, outcome in outcomes.drop_duplicates().items():
        states, replayed = replay(act, PEG, body.robot, 4, 12, 0, settings, episode)
        assert (len(states), replayed) == (PEG.steps + 1, outcome)


def test_finetuning_stops_as_soon_as_validation_is_good_enough(bodies, trained):
    def steps(stop_at, longest_delay):
        settings = FinetuneSettings(steps=1200, stop_at=stop_at, validation_episodes=30)
        return finetune(
            PEG, trained.module, bodies["panda"], longest_delay, SHORT.ppo, settings, 0
        ).steps

    assert (steps(0.5, 0), steps(1.0, 10)) == (0, 1200)


def test_resumed_training_ends_exactly_as_unbroken_training(bodies):
    class Keeper:
        saved = None

        def load(self):
            return self.saved and load_trained(self.saved)

        def offer(self, progress):
            self.offers = [*getattr(self, "offers", []), progress.steps]
            if progress.steps == 1600:
                self.saved = trained_bytes(progress, resumable=True)

    keeper = Keeper()
    unbroken, resumed = (
        train(PEG, bodies["panda"], "aware", 3, SHORT, 0, keeper) for _ in range(2)
    )
    assert keeper.offers == [400, 800, 1200, 1600, 2000, 2400, 2000, 2400]
    assert trained_bytes(resumed) == trained_bytes(unbroken)
    assert trained_bytes(train(PEG, bodies["panda"], "aware", 3, SHORT, 1)) != trained_bytes(
        unbroken
    )


def test_more_physics_threads_change_no_result(bodies):
    def trained_on(threads):
        PHYSICS_THREADS.set(threads)
        return trained_bytes(train(TASKS["pick-place"], bodies["panda"], "aware", 3, SHORT, 0))

    assert trained_on(3) == trained_on(1)


def test_a_naive_transfer_keeps_frozen_hidden_layers(robots):
    source, target = (Body(robots[name], JointBases(robots[name])) for name in ("panda", "braccio"))
    teacher = train(PEG, source, "unaware", 0, SHORT, 0).module
    student = transplant(PEG, teacher, target, 0)
    for layer in student.hidden_layers():
        layer.requires_grad_(False)
    settings = FinetuneSettings(steps=800, validations=1, validation_episodes=4)
    tuned = finetune(PEG, student, target, 0, SHORT.ppo, settings, 0).module
    assert not torch.equal(tuned.actor[0].weight, student.actor[0].weight)
    for mine, theirs in zip(tuned.hidden_layers(), teacher.hidden_layers(), strict=True):
        assert torch.equal(mine.weight, theirs.weight)


@pytest.mark.parametrize(
    ("task", "delayed", "steps", "settling"),
    [
        (PEG, True, 600_000, 120_000),
        (PEG, False, 600_000, 60_000),
        (TASKS["gutter"], True, 360_000, 120_000),
        (TASKS["gutter"], False, 180_000, 60_000),
    ],
)
def test_shares_of_the_budget_are_taken_once(task, delayed, steps, settling):
    settings = TrainSettings().for_task(task, delayed)
    assert (settings.ppo.steps, settings.settling_steps) == (steps, settling)
    assert settings.for_task(task, delayed) == settings
