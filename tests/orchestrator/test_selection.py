import pytest

from orchestrator.api import load_policy
from orchestrator.errors import BadInputError
from orchestrator.transfer.selection import Selection
from tests.orchestrator.made_up import transfers
from tests.support import in_process

RATE, HIDDEN = "train.ppo.learning_rate", "train.module.hidden"


@pytest.fixture(scope="module")
def location(tmp_path_factory):
    folder, small = tmp_path_factory.mktemp("run"), {"seeds": [0], "robots": ("panda", "ur10")}
    sweep = {RATE: [0.003, 0.001], HIDDEN: [[64, 64], [32, 32]]}
    transfers(folder, tasks=("catch", "wipe"), sweep=sweep, **small).store("swept", files=False)
    transfers(folder, tasks=("catch",), **small).store("plain", files=False)
    return folder


def chosen(location, task, grid=None, **sweep):
    selection = Selection(task, "panda", "ur10", sweep=sweep)
    (cell,) = selection.cells(selection.find(location, grid)).to_dict("records")
    return cell


def test_a_policy_comes_from_the_latest_grid_that_has_it(location):
    assert chosen(location, "catch")["grid"] == "plain"
    assert chosen(location, "wipe")["grid"] == "swept"
    assert chosen(location, "catch", "swept")["grid"] == "swept"
    with pytest.raises(BadInputError, match=r"^unknown task 'wipe'; choose from catch$"):
        chosen(location, "wipe", "plain")
    with pytest.raises(BadInputError, match=r"plain: unknown task.*\n  swept: .*catch, wipe$"):
        chosen(location, "stack")


@pytest.mark.parametrize(
    ("sweep", "expected"),
    [
        ({}, (0.003, "[64,64]")),
        ({RATE: "1e-3"}, (0.001, "[64,64]")),
        ({"train.ppo.learning-rate": 0.001, HIDDEN: (32, 32)}, (0.001, "[32,32]")),
        ({HIDDEN: "32,32"}, (0.003, "[32,32]")),
        ({HIDDEN: "[32, 32]"}, (0.003, "[32,32]")),
    ],
)
def test_a_swept_setting_has_its_first_value_unless_another_is_named(location, sweep, expected):
    cell = chosen(location, "wipe", **sweep)
    assert (cell[RATE], cell[HIDDEN]) == expected


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (f"{RATE}=0.5", "choose from 0.003, 0.001"),
        ("seeds=1", "unknown swept setting 'seeds'"),
        (RATE, "takes KEY=VALUE"),
    ],
)
def test_a_value_that_was_not_swept_is_refused(location, value, message, capsys, tmp_path):
    names = ["--task", "wipe", "--source", "panda", "--target", "ur10", "--grid", "swept"]
    options = ["--sweep", value, "--output", tmp_path / "policy"]
    status, _, error = in_process(capsys, "policy", "export", location, *names, *options)
    assert status == 2 and message in error and not (tmp_path / "policy").exists()


def test_a_misspelt_choice_is_bad_input(location):
    with pytest.raises(BadInputError, match=r"unknown choice 'delay'; choose from .*delay_s"):
        load_policy(location, "catch", "panda", "ur10", delay=0)
