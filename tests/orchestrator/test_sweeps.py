"""Sweeps, and what `--dry-run` says of a changed grid."""

from collections import Counter

import pytest

from orchestrator.errors import BadInputError
from orchestrator.runs.dry_run import dry_run_text
from tests.support import compute, planned

SMALL = {"tasks": "ball-catch", "robots": "braccio,panda", "delays": 0, "delay_modes": "unaware"}


def stages(plan, before=None):
    known = before.steps if before else {}
    return Counter(step.stage for key, step in plan.steps.items() if key not in known)


def test_points_share_their_steps_and_a_further_value_adds_only_its_own():
    sweeps = ["Bases.VAE.latent-size=4,6", "train.ppo.learning_rate=1e-3, 0.004,4e-3"]
    plan = planned(sweeps=sweeps, **SMALL)
    assert plan.sweep == {"bases.vae.latent_size": [4, 6], "train.ppo.learning_rate": [1e-3, 4e-3]}
    assert stages(plan) == {"mount": 2, "record": 2, "found": 2, "train": 8, "evaluate": 16}
    assert planned(**SMALL).steps.keys() < plan.steps.keys()
    for cell in plan.cells:
        module = plan.steps[plan.steps[cell["key"]].inputs["module"]].settings
        assert module["train"]["ppo"]["learning_rate"] == cell["train.ppo.learning_rate"]
        assert module["bases"]["settings"]["vae"]["latent_size"] == cell["bases.vae.latent_size"]
    more = planned(sweeps=[sweeps[0], f"{sweeps[1]},0.01"], **SMALL)
    assert stages(more, plan) == {"train": 4, "evaluate": 8}


def test_a_sweep_of_the_evaluation_trains_nothing():
    swept = planned(sweeps=["evaluation.latency=0,0.03,0.25"], **SMALL)
    assert stages(swept, planned(**SMALL)) == {"evaluate": 8}


def test_a_file_sweeps_lists_and_presets_and_what_is_typed_overrides_it(tmp_path):
    config = tmp_path / "sweep.yaml"
    config.write_text(
        "Sweep:\n  train.module.hidden: [[32], [64, 64]]\n  preset: [smoke, standard]\n"
        "  linear: {ridge: [0.1, 0.2]}"
    )
    plan = planned("linear.ridge=0.5", config=config, methods="linear", **SMALL)
    assert plan.sweep == {"train.module.hidden": [[32], [64, 64]], "preset": ["smoke", "standard"]}
    assert [(p["episodes"], p["linear"]["ridge"]) for p in plan.points] == [
        (8, 0.5),
        (1000, 0.5),
    ] * 2


def test_one_at_a_time_keeps_the_other_settings_at_their_first_values():
    plan = planned(
        "one_at_a_time=true", sweeps=["episodes=5,6,7", "evaluation.payload=0,1"], **SMALL
    )
    points = [(point["episodes"], point["evaluation"]["payload"]) for point in plan.points]
    assert points == [(5, 0), (6, 0), (7, 0), (5, 1)]


def test_overlapping_seeds_are_listed_once():
    plan = planned(sweeps=["seed=0,1"], seeds=2, **SMALL)
    assert Counter(cell["seed"] for cell in plan.cells) == {0: 4, 1: 4, 2: 4}


def test_identify_sweeps_too():
    plan = planned(study="identify", methods="up-osi", sweeps=["identifier.retention=0.5,0.9"])
    assert (stages(plan)["universal"], stages(plan)["identifier"]) == (1, 2)
    assert {cell["identifier.retention"] for cell in plan.cells} == {0.5, 0.9}


@pytest.mark.parametrize(
    ("sweeps", "message"),
    [
        (["episodes"], "KEY=VALUE"),
        (["episodes="], "has no values"),
        (["episodes=1,0"], "episodes cannot be 0"),
        (["train.speed=1,2"], "unknown setting 'train.speed'"),
        (["seed=1", "Seed=2"], "swept twice"),
        (["train.ppo.gamma=0.9", "train.ppo={gamma: 0.8}"], "swept twice"),
        (["seeds=1,2"], "give --seeds"),
        (["delays=0,0.1"], "both swept and given"),
        (
            [f"{key}={','.join(map(str, range(1, 41)))}" for key in ("seed", "episodes")],
            "1,600 points",
        ),
    ],
)
def test_a_bad_sweep_names_its_cause(sweeps, message):
    with pytest.raises(BadInputError, match=message):
        planned(sweeps=sweeps, **SMALL)


def test_a_dry_run_says_why_a_step_will_run_again(tmp_path):
    flags = SMALL | {"preset": "smoke", "methods": "linear", "sources": "panda"}
    store = compute(planned(**flags), tmp_path).store
    compute(planned("train.ppo.epochs=1", **flags), tmp_path)
    assert "ridge of linear was 0.03 and is 0.1" in dry_run_text(
        planned("linear.ridge=0.1", **flags), store
    )
    assert "Why" not in dry_run_text(planned(**flags), store)
    text = dry_run_text(planned("train.ppo.gamma=0.9", **flags | {"seeds": 2}), store)
    assert "1 train: train.ppo.gamma was 0.95 and is 0.9\n" in text
    assert "evaluate: its input `module` comes from another train step" in text
    assert "1 found: no earlier grid has them" in text
