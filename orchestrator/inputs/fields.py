"""The kinds of setting that both studies have."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from orchestrator.errors import plain


def _items(value: Any) -> Any:
    """A list may be written with commas, and a list of one as its item."""
    if isinstance(value, str):
        return [item.strip() for item in value.split(",") if item.strip()]
    return [value] if isinstance(value, int | float) else value


Keyword = BeforeValidator(lambda value: plain(value) if isinstance(value, str) else value)
Listed = BeforeValidator(_items)
Distinct = AfterValidator(lambda items: tuple(dict.fromkeys(items)))
Names = Annotated[tuple[str, ...], Field(min_length=1), Listed, Distinct]
Preset = Literal["smoke", "standard", "paper"]
