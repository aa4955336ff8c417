import json

import numpy as np
import pytest

from envs.robots.kinematics import Chain
from orchestrator.commands.robot import check, xacro_arguments
from orchestrator.errors import BadInputError
from orchestrator.inputs.robot_files import read_robot_file
from tests.envs.test_description import written
from tests.envs.test_description_forms import workspace
from tests.support import SIX_AXES, urdf


def overridden(folder, lines, text=urdf()):  # noqa: B008
    written(folder, text)
    return read_robot_file(written(folder, f"description: arm.urdf\n{lines}", "arm.yaml")).arm


@pytest.mark.parametrize(
    "values",
    ["range: [-170, 170]", "range: [-10, 10]", "speed: 125", "acceleration: 800", "lock: 90"],
)
def test_degrees_in_an_override_are_refused(values, tmp_path):
    with pytest.raises(BadInputError, match=r"j3.*degrees"):
        overridden(tmp_path, f"joints: {{j3: {{{values}}}}}")


def test_degrees_in_a_description_are_refused_until_overridden(tmp_path):
    text = urdf().replace('lower="-2.9" upper="2.9"', 'lower="-170" upper="170"', 1)
    with pytest.raises(BadInputError, match=r"j1.*look like degrees"):
        overridden(tmp_path, "", text)
    arm = overridden(tmp_path, "joints: {j1: {range: [-6.98, 6.98], acceleration: 15}}", text)
    assert (arm.joints[0].range, arm.joints[0].acceleration) == ((-6.98, 6.98), 15)


def test_a_mobile_base_and_a_joint_of_the_arm_are_locked(tmp_path):
    text = urdf([("x", 0), ("y", 0), ("z", 0.3), *SIX_AXES]).replace("revolute", "prismatic", 2)
    locks = "joints: {j1: {lock: true}, j2: {lock: 1}, j3: {lock: 2}, j7: {lock: 0.5}}"
    arm = overridden(tmp_path, locks, text)
    assert (arm.base_name, arm.joint_names) == ("link3", ["j4", "j5", "j6", "j8", "j9"])
    q = np.array([[0.1, 0.2, 0.3, 0.5, 0.6, 0.7]])
    expected = Chain(overridden(tmp_path, "")).forward(q).position
    np.testing.assert_allclose(Chain(arm).forward(np.delete(q, 3, 1)).position, expected, atol=1e-9)


def test_xacro_arguments_come_from_the_override_and_the_command_line(tmp_path):
    description = workspace(tmp_path).relative_to(tmp_path)
    path = written(tmp_path, f"description: {description}\narguments: {{model: big}}", "a.yaml")
    with pytest.raises(BadInputError, match=r"big\.yaml"):
        read_robot_file(path)
    assert read_robot_file(path, arguments=xacro_arguments(["model:=small"])).arm.dof == 6


def test_a_slow_arm_is_refused_only_the_catch_and_lengths_are_real(tmp_path, capsys):
    check(written(tmp_path, urdf(speed=0.3)), as_json=True)
    found = json.loads(capsys.readouterr().out)
    assert found["refusal"] is None
    assert found["tasks"]["peg-insertion"]["works"]
    assert "too slow" in found["tasks"]["ball-catch"]["reason"]
    scaled, real = (found[name]["distance"] for name in ("standing", "real_standing"))
    assert scaled / real == pytest.approx(found["scale"], rel=0.01) != 1


def test_an_arm_that_can_do_nothing_is_refused(tmp_path, capsys):
    with pytest.raises(BadInputError, match="it has 3 joints"):
        check(written(tmp_path, urdf(SIX_AXES[:3])), setup="Bench")
    assert "peg-insertion  no: " in capsys.readouterr().out
