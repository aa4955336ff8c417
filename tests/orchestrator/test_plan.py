from collections import Counter

import pytest

from envs.data import Data
from envs.robots.arm import builtin_arm
from envs.robots.placement import place
from envs.workspace import THESIS
from orchestrator.errors import BadInputError
from orchestrator.inputs.datasets import dataset_files
from orchestrator.inputs.roster import resolve_robot
from orchestrator.transfer.settings import Experiment
from pipelines.alignment.record import record
from tests.support import ROOT, SIX_AXES, planned, urdf


def plan(*assignments, **flags):
    return planned(*assignments, **{"tasks": "peg-insertion"} | flags)


def added(before, after):
    return Counter(step.stage for key, step in after.steps.items() if key not in before.steps)


def test_the_default_grid():
    default = planned()
    assert len(default.cells) == 9 * 2 * (3 * 3 + 4)
    assert Counter(step.stage for step in default.steps.values())["train"] == 4 * 3 * 2


@pytest.mark.parametrize(
    ("method", "steps"),
    [("latent", 60_000), ("scratch", 120_000), ("naive", 120_000), ("invariant", 120_000)],
)
def test_joint_space_baselines_are_not_cut_short(method, steps):
    planned_steps = plan(methods=method, delay_modes="unaware").steps.values()
    trainings = [step.settings["train"] for step in planned_steps if step.stage == "train"]
    assert {settings["settling_steps"] for settings in trainings} == {steps}


def test_spelling_and_order_change_nothing():
    respelled = plan(robots="Braccio , UR10,panda,PANDA", tasks="Peg_Insertion")
    assert respelled.steps.keys() == plan().steps.keys()


def test_a_new_delay_only_evaluates():
    assert added(plan(), plan(delays="0,0.1,0.2,0.3")) == {"evaluate": 18}


def test_a_delay_past_the_range_gets_its_own_modules_and_changes_no_other_cell():
    before, after = plan(), plan(delays="0,0.1,0.3,0.6")
    assert added(before, after) == {"evaluate": 18, "train": 3}
    assert before.steps.keys() <= after.steps.keys()


@pytest.mark.parametrize("robots", ["panda,ur10", "ur10,braccio", "braccio,panda"])
def test_a_new_robot_retrains_nothing(robots):
    before, after = plan(robots=robots), plan()
    assert before.steps.keys() <= after.steps.keys()
    assert added(before, after)["train"] == 2


def test_a_new_seed_redoes_the_data_and_the_bases_too():
    assert added(plan(), plan(seeds=2)) == {
        "record": 3,
        "found": 1,
        "join": 1,
        "train": 6,
        "evaluate": 54,
    }


def leaves(model, prefix):
    for name, value in model:
        yield from (
            leaves(value, f"{prefix}{name}.")
            if isinstance(value, Data)
            else [(prefix + name, value)]
        )


SECTIONS = ("record", "bases", "train", "finetuning", "evaluation")
OTHER = {"tangent": "plain", "shaped": "thesis"}


@pytest.mark.parametrize(
    ("name", "value"),
    [leaf for s in SECTIONS for leaf in leaves(getattr(Experiment(), s), f"{s}.")],
)
def test_a_changed_setting_never_reuses_a_result(name, value):
    if isinstance(value, bool):
        changed = not value
    elif isinstance(value, int | float):
        changed = value + 2 if isinstance(value, int) else value * 0.9 + 0.001
    else:
        changed = OTHER.get(value, [32])
    task = "gutter" if name.startswith("train.precision") else "peg-insertion"
    mode = "unaware" if "undelayed" in name else "unaware,history"
    before, after = (
        plan(*change, tasks=task, finetune=True, align="dtw", delay_modes=mode)
        for change in ([], [f"{name}={changed}"])
    )
    tuned = [
        {cell["key"] for cell in p.cells if cell["stage"] == "fine-tuned"} for p in (before, after)
    ]
    assert tuned[0] and not tuned[0] & tuned[1]


def test_the_precision_settings_retrain_only_the_gutter():
    before, after = (
        plan(*change, tasks="gutter,peg-insertion")
        for change in ([], ["train.precision.state_bias=0"])
    )
    assert {c["task"] for c in after.cells if c["key"] not in before.steps} == {"gutter"}


@pytest.mark.parametrize("method", ["latent", "cartesian", "bam"])
def test_no_target_shapes_a_zero_shot_module(method):
    grid = plan(methods=method, robots="panda,ur10", sources="panda")
    alone = plan(methods=method, robots="panda")
    assert {grid.steps[cell["key"]].inputs["module"] for cell in grid.cells} <= alone.steps.keys()


def test_each_method_has_its_own_cells():
    grid = plan(methods="bam,scratch,naive", robots="panda,ur10", delays=0, delay_modes="unaware")
    cells = {(c["method"], c["source"], c["target"], c["stage"]) for c in grid.cells}
    assert {c[1:3] for c in cells if c[0] == "bam"} == {
        ("bam", "bam"),
        ("bam", "panda"),
        ("bam", "ur10"),
    }
    assert {c[1:3] for c in cells if c[0] == "scratch"} == {("panda", "panda"), ("ur10", "ur10")}
    assert ("naive", "panda", "ur10", "fine-tuned") in cells
    assert {cell["alignment"] for cell in grid.cells} == {""}


def test_planar_is_left_out_of_what_it_cannot_do():
    grid = plan(robots="planar,panda", tasks="gutter,ball-catch")
    assert {cell["task"] for cell in grid.cells if cell["target"] == "planar"} == {"gutter"}
    assert grid.notes == [
        "planar is left out of ball-catch: its two joints move its tool in one plane only"
    ]


def test_a_robot_is_its_content(tmp_path):
    longer = urdf([*SIX_AXES[:5], ("z", 0.09)])
    for name, text in (("a/arm.urdf", urdf()), ("b/arm.urdf", longer), ("moved.urdf", urdf())):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    first, second, moved = (str(tmp_path / n) for n in ("a/arm.urdf", "b/arm.urdf", "moved.urdf"))
    assert plan(robots=first).steps.keys() == plan(robots=moved).steps.keys()
    assert added(plan(robots=first), plan(robots=second))["train"] == 2
    names = {cell["target"] for cell in plan(robots=[first, second]).cells}
    assert names == {"a/arm.urdf", "b/arm.urdf"}


def test_an_override_file_changes_the_arm(tmp_path):
    (tmp_path / "arm.urdf").write_text(urdf())
    (tmp_path / "arm.yaml").write_text(
        "description: arm.urdf\nscale: 1.4\njoints: {J2: {speed: 2.5}}"
    )
    robot = resolve_robot(str(tmp_path / "arm.yaml"))
    assert (robot.arm.scale, robot.arm.joints[1].speed, robot.arm.joints[2].speed) == (1.4, 2.5, 3)


def test_an_arm_too_slow_for_one_task_is_left_out_of_that_alone(tmp_path):
    (tmp_path / "slow.urdf").write_text(urdf(speed=0.35))
    grid = plan(robots=["panda", str(tmp_path / "slow.urdf")], tasks="ball-catch,gutter")
    pairs = {(cell["task"], cell["target"]) for cell in grid.cells}
    assert pairs == {("ball-catch", "panda"), ("gutter", "panda"), ("gutter", "slow")}
    (note,) = grid.notes
    assert note.startswith("slow is left out of ball-catch: a scripted expert succeeds in only")


@pytest.mark.parametrize("methods", ["latent", "bam,scratch,naive"])
def test_the_cell_limit_counts_the_cells_that_there_are(methods, monkeypatch):
    flags = {"sources": "panda", "methods": methods, "finetune": True, "sweeps": ["episodes=5,6"]}
    cells = len(plan(**flags).cells)
    monkeypatch.setattr("orchestrator.runs.planning.LARGEST_GRID", cells)
    plan(**flags)
    monkeypatch.setattr("orchestrator.runs.planning.LARGEST_GRID", cells - 1)
    with pytest.raises(BadInputError, match=f"up to {cells} cells"):
        plan(**flags)


def test_a_dataset_named_like_a_built_in_arm_is_used(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    arm = builtin_arm("ur10")
    (tmp_path / "ur10").mkdir()
    assert not plan(robots="panda,ur10").uploads
    for name, content in dataset_files(arm, (), record(place(arm), 20, 0), False, THESIS).items():
        (tmp_path / "ur10" / name).write_bytes(content)
    grid = plan(robots="panda,UR10,simulated=built-in:ur10")
    (imported,) = grid.uploads
    fits = {entry["robot"]: grid.steps[entry["key"]] for entry in grid.details["bases"]}
    assert fits["ur10"].inputs["second"] == imported
    assert fits["simulated"].inputs["second"].startswith("record-")


def test_methods_with_the_same_bases_share_their_modules():
    assert "train" not in added(plan(methods="scratch"), plan(methods="naive"))


def test_dtw_settings_leave_time_aligned_steps_alone():
    assert not added(plan(), plan("bases.dtw.gamma=0.5", "bases.weights.goals=0"))


@pytest.mark.parametrize(
    "config", sorted((ROOT / "examples").glob("**/*.yaml")), ids=lambda path: path.stem
)
def test_the_examples_plan(config):
    assert planned(config=config).cells
