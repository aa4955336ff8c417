import pytest

from orchestrator.errors import BadInputError
from tests.support import ROOT, compute, planned


def labels(plan, stage):
    return sorted(step.label for step in plan.steps.values() if step.stage == stage)


def test_the_default_grid_is_the_thesis_with_its_four_tasks():
    cells = planned().cells
    assert {cell["setup"] for cell in cells} == {"thesis"}
    assert {cell["task"] for cell in cells} == {
        *("pick-place", "peg-insertion", "ball-catch", "gutter")
    }


def test_each_set_of_freedoms_has_its_own_space_and_leaves_out_the_arms_that_lack_one():
    plan = planned(setup="desk", robots="panda,braccio", delays=0)
    assert len(labels(plan, "found")) == 3
    assert len(labels(plan, "join")) == 2
    (note,) = plan.notes
    assert "braccio is left out of tilted-peg" in note
    assert "5 joints" in note
    assert {cell["task"] for cell in plan.cells if cell["target"] == "braccio"} == {
        *("pick-place", "peg-insertion", "keyed-peg", "stack")
    }


def test_set_ups_share_no_steps():
    bench, desk = (planned(setup=name, tasks="pick-place") for name in ("bench", "desk"))
    assert not set(bench.steps) & set(desk.steps)


@pytest.mark.parametrize(
    ("assignments", "cause"),
    [
        (["setup=bench", "tasks=gutter"], "gutter runs in the thesis set-up"),
        (["setup=bench", "founders=braccio,ur10"], "braccio cannot found the bench space"),
        (["setup=shelf"], "'thesis', 'bench' or 'desk'"),
    ],
)
def test_what_a_set_up_cannot_do_is_refused(assignments, cause):
    with pytest.raises(BadInputError, match=cause):
        planned(*assignments)


def test_an_own_task_that_reads_the_tools_angles_but_frees_none_is_told_so(tmp_path, monkeypatch):
    source = (ROOT / "examples" / "turn_to_heading.py").read_text()
    (tmp_path / "declared.py").write_text(source)
    (tmp_path / "silent.py").write_text(source.replace('freedoms = ("yaw",)', ""))
    monkeypatch.chdir(tmp_path)
    assert planned(tasks="declared:TurnToHeading", robots="panda").notes == []
    (note,) = planned(tasks="silent:TurnToHeading", robots="panda").notes
    assert 'freedoms = ("yaw",)' in note


def test_an_own_task_with_fixed_places_is_told_of_a_smaller_workspace(monkeypatch):
    monkeypatch.chdir(ROOT / "examples")
    flags = {"tasks": "follow_path:FollowPath", "robots": "panda"}
    assert planned(**flags).notes == []
    (note,) = planned(setup="desk", **flags).notes
    assert "(0.025, 0.08, 0.13)" in note


def test_a_true_size_grid_gives_rows_with_their_set_up_and_force(tmp_path):
    flags = {"tasks": "keyed-peg", "robots": "panda,ur10", "sources": "ur10", "delays": 0}
    plan = planned(
        "delay_modes=unaware", preset="smoke", setup="bench", methods="latent,linear,bam", **flags
    )
    results = compute(plan, tmp_path).results
    assert len(results) == 7
    assert set(results["setup"]) == {"bench"}
    assert (results["peak_force_n"] > 0).all()
