"""The stage that trains on every pair of a robot and a task but one, for the sake of that one."""

from envs.data import Data
from orchestrator.engine.stage import StepContext, stage
from orchestrator.engine.step import Output
from orchestrator.inputs.mounting import mounted_robot
from orchestrator.inputs.plugins.plugin import METHOD, TASK, Plugin
from orchestrator.transfer.stages.training import DelayMode
from orchestrator.transfer.step_inputs import OnRobot, StepInputs
from pipelines.training.settings import TrainSettings

#: What the step calls the tested robot's bases.
SIDE = "tested"


class OtherWorld(Data):
    """See `World`. Its robot is the step's input `robot_N`, by its place among the others."""

    task: Plugin
    task_number: int
    robot_number: int
    longest_delay: int


class Together(OnRobot):
    others: tuple[OtherWorld, ...]
    delay_mode: DelayMode
    #: In control steps.
    longest_delay: int
    train: TrainSettings


@stage("train", trains=True)
def train_together(settings: Together, context: StepContext) -> Output:
    from orchestrator.store.weights import bases_bytes
    from pipelines.training.together import Lesson, World

    given = StepInputs(context, settings)
    others = []
    for place, world in enumerate(settings.others):
        robot = mounted_robot(context, f"robot_{place}")
        task = given.loader.load(TASK, world.task).in_setup(robot.setup)
        others.append(World(task, robot, **world.model_dump(exclude={"task"})))
    tested = World(given.task, given.robot, 0, 0, settings.longest_delay)
    lesson = Lesson(tested, others, settings.delay_mode, settings.train, settings.seed)
    bases, trained = given.loader.load(METHOD, settings.bases).train_together(lesson)
    files = context.checkpoints.final_files(trained) | {f"{SIDE}.safetensors": bases_bytes(bases)}
    return Output(files, {"train_steps": trained.steps, "finetune_steps": 0})
