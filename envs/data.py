"""The base of every typed record and group of settings."""

from pydantic import BaseModel, ConfigDict


class Data(BaseModel):
    """An immutable record that rejects unknown fields and non-finite numbers."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
