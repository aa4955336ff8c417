"""The stages that record a simulated robot's motion."""

import pyarrow

from envs.data import Data
from orchestrator.engine.stage import StepContext, stage
from orchestrator.engine.step import Output
from orchestrator.inputs.mounting import mounted_robot
from orchestrator.inputs.plugins.plugin import ALIGNER, Loader, Plugin
from orchestrator.store.tables import from_parquet, to_parquet
from pipelines.alignment.record import record
from pipelines.alignment.recording import Recording
from pipelines.alignment.settings import RecordSettings

FILE = "reaching.parquet"


class Reaches(Data):
    trajectories: int
    seed: int
    speed: float
    jitter: float


@stage("record")
def record_reaches(settings: Reaches, context: StepContext) -> Output:
    """The goal list that every robot of a seed plays."""
    return _output(record(mounted_robot(context), **settings.model_dump()))


class OwnLog(Data):
    aligner: Plugin
    record: RecordSettings
    seed: int
    tools: bool


@stage("record")
def record_own_log(settings: OwnLog, context: StepContext) -> Output:
    """Motion that pairs with no other robot's, as the aligner makes it."""
    aligner = Loader(context.store, scope=context).load(ALIGNER, settings.aligner)
    robot = mounted_robot(context)
    return _output(aligner.record(robot, settings.record, settings.seed, settings.tools))


def _output(recording: Recording) -> Output:
    frame = recording.to_frame()
    return Output({FILE: to_parquet(frame)}, {"states": len(frame)})


def stored_recording(context: StepContext, role: str) -> Recording:
    recording = Recording.from_frame(from_parquet(context.read(role, FILE)))
    # Arrow would keep twice the recording's size, for a next table that never comes.
    pyarrow.default_memory_pool().release_unused()
    return recording
