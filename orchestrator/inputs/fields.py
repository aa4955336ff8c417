"""The kinds of setting that both studies have."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from orchestrator.errors import plain

Keyword = BeforeValidator(lambda value: plain(value) if isinstance(value, str) else value)
Distinct = AfterValidator(lambda items: tuple(dict.fromkeys(items)))
Names = Annotated[tuple[str, ...], Field(min_length=1), Distinct]
Preset = Literal["smoke", "standard", "paper"]
