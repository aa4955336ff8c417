"""Settings that change only the evaluation. The defaults are the `standard` preset."""

from pydantic import Field

from envs.episodes.imperfections import Imperfections

#: The cells of a failure map, along its x and y.
MAP_BINS = (5, 12)


class EvaluationSettings(Imperfections):
    delay_jitter: int = Field(
        0, ge=0, le=10, description="each reading is up to this many steps earlier or later"
    )
    told_delay_error: int = Field(
        0, ge=-10, le=10, description="steps added to the delay that a module is told"
    )
    physics_refinement: int = Field(1, ge=1, le=20, description="divides every physics step")
