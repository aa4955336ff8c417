"""The stage that both studies begin with: it mounts an arm at the table."""

from envs.data import Data
from envs.robots.arm import Arm
from envs.robots.placement import place, reachable_share
from envs.robots.robot import Robot, flying_tool
from envs.workspace import THESIS, Setup
from orchestrator.engine.stage import StepContext, stage
from orchestrator.engine.step import Output


class Mounting(Data):
    #: None for the free-flying tool.
    arm: Arm | None
    setup: Setup = THESIS


@stage("mount")
def mount(settings: Mounting, _: StepContext) -> Output:
    arm, setup = settings.arm, settings.setup
    robot = place(arm, setup) if arm else flying_tool(setup)
    files = {"robot.json": robot.model_dump_json(indent=1).encode()}
    return Output(files, {"scale": robot.scale, "reachable": reachable_share(robot)})


def mounted_robot(context: StepContext, role: str = "robot") -> Robot:
    return Robot.model_validate_json(context.read(role, "robot.json"))
