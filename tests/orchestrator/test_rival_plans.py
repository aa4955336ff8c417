"""What the unpaired alignments and the rival methods are given by the plan."""

import pytest

from orchestrator.errors import BadInputError
from tests.support import planned

ONCE = {"delays": "0", "delay_modes": "unaware"}


def test_modular_trains_on_every_pair_but_the_one_that_it_is_tested_on():
    plan = planned(methods="modular", robots="panda,ur10", tasks="pick-place,ball-catch", **ONCE)
    assert len(plan.cells) == 4
    for cell in plan.cells:
        played = plan.steps[cell["key"]]
        training = plan.steps[played.inputs["module"]]
        worlds = {
            (world["task"]["name"], training.inputs[f"robot_{place}"])
            for place, world in enumerate(training.settings["others"])
        }
        assert len(worlds) == 3
        assert (cell["task"], played.inputs["robot"]) not in worlds
        assert cell["zero_shot"]


def test_modular_says_that_it_needs_two_tasks():
    with pytest.raises(BadInputError, match="another task on that robot"):
        planned(methods="modular", tasks="pick-place", **ONCE)


def test_only_a_guided_method_is_given_its_source_while_it_trains_on_a_target():
    plan = planned(methods="invariant,naive", sources="panda", tasks="ball-catch", **ONCE)
    tuned = [cell for cell in plan.cells if cell["stage"] == "fine-tuned"]
    assert len(tuned) == 4
    for cell in tuned:
        inputs = plan.steps[plan.steps[cell["key"]].inputs["module"]].inputs
        assert ("guide_module" in inputs) == (cell["method"] == "invariant")


def test_unpaired_logs_are_recorded_without_tool_poses():
    plan = planned(align="unpaired", tasks="ball-catch", **ONCE)
    logs = [step for step in plan.steps.values() if step.stage == "record"]
    assert [step.settings["tools"] for step in logs] == [False] * 3
