"""The stage that both studies begin with: it mounts an arm at the table."""

from envs.data import Data
from envs.robots.arm import Arm
from envs.robots.placement import place, reachable_share
from envs.robots.robot import Robot, flying_tool
from orchestrator.engine.stage import StepContext, stage
from orchestrator.engine.step import Output


class Mounting(Data):
    #: None for the free-flying tool.
    arm: Arm | None


@stage("mount")
def mount(settings: Mounting, _: StepContext) -> Output:
    robot = place(settings.arm) if settings.arm else flying_tool()
    files = {"robot.json": robot.model_dump_json(indent=1).encode()}
    return Output(files, {"scale": robot.scale, "reachable": reachable_share(robot)})


def mounted_robot(context: StepContext, role: str = "robot") -> Robot:
    return Robot.model_validate_json(context.read(role, "robot.json"))
