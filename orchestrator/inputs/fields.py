"""The kinds of setting that both studies have."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from envs.data import Data
from orchestrator.errors import plain

Keyword = BeforeValidator(lambda value: plain(value) if isinstance(value, str) else value)
Distinct = AfterValidator(lambda items: tuple(dict.fromkeys(items)))
Names = Annotated[tuple[str, ...], Field(min_length=1), Distinct]


class GridSettings(Data):
    """What a grid of any study has."""

    preset: Annotated[Literal["smoke", "standard", "paper"], Keyword] = Field(
        "standard", description="the other defaults"
    )
    seeds: int = Field(1, ge=1, le=1000, description="independent repeats")
    seed: int = Field(0, ge=0, le=2**31, description="the first repeat's seed")
    one_at_a_time: bool = Field(
        False,
        description="a sweep varies each setting alone, from the first values",
    )
