"""The stages that found a method's shared space with two robots, and fit further ones to it."""

from envs.data import Data
from orchestrator.engine.stage import StepContext, stage
from orchestrator.engine.step import Output
from orchestrator.inputs.mounting import mounted_robot
from orchestrator.inputs.plugins.plugin import ALIGNER, METHOD, Loader, Plugin
from orchestrator.store.tables import to_parquet
from orchestrator.transfer.stages.recording import stored_recording
from pipelines.alignment.settings import BasesSettings

SIDES = ("first", "second")


class Fitting(Data):
    """The inputs are each side's recording and `SIDE_robot`, and for `join` the `space`."""

    #: The method whose bases they are.
    bases: Plugin
    aligner: Plugin
    #: For an aligner that trains VAEs.
    vaes: BasesSettings | None
    seed: int


@stage("found")
def found(settings: Fitting, context: StepContext) -> Output:
    return _fit(settings, context)


@stage("join")
def join(settings: Fitting, context: StepContext) -> Output:
    return _fit(settings, context)


def _fit(settings: Fitting, context: StepContext) -> Output:
    import pandas as pd

    from orchestrator.store.weights import bases_bytes, load_bases
    from pipelines.alignment.align import align
    from pipelines.alignment.true_error import true_error

    loader = Loader(context.store, scope=context)
    method, aligner = loader.load(METHOD, settings.bases), loader.load(ALIGNER, settings.aligner)
    robots = mounted_robot(context, "first_robot"), mounted_robot(context, "second_robot")
    recordings = stored_recording(context, "first"), stored_recording(context, "second")
    reference = None
    if "space" in context.manifests:
        state, _ = load_bases(context.read("space", "first.safetensors"))
        reference = method.restore(robots[0], state)
    aligned = align(method, aligner, robots, recordings, settings.seed, reference, settings.vaes)
    files, examples = {}, []
    for side, bases, states in zip(SIDES, aligned.bases, aligned.examples, strict=True):
        files[f"{side}.safetensors"] = bases_bytes(bases)
        examples.append(pd.DataFrame(states).add_prefix("z").assign(side=side))
    files["latents.parquet"] = to_parquet(pd.concat(examples))
    if aligner.shared != "goals-and-times":
        files["pairing.parquet"] = to_parquet(aligned.pairs.origin)
    error = true_error(robots, aligned.pairs.part(held_out=True))
    return Output(files, aligned.figures | {"pairing_error_mm": 1000 * error})
