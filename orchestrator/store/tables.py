"""Tables as Parquet bytes."""

import io
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.parquet as pq

from orchestrator.store.steps import FORMAT_VERSION

if TYPE_CHECKING:
    import pandas as pd


def to_parquet(frame: "pd.DataFrame") -> bytes:
    table = pa.Table.from_pandas(frame, preserve_index=False)
    metadata = table.schema.metadata | {b"format_version": str(FORMAT_VERSION).encode()}
    buffer = io.BytesIO()
    pq.write_table(table.replace_schema_metadata(metadata), buffer)
    return buffer.getvalue()


def from_parquet(content: bytes) -> "pd.DataFrame":
    return _read(content).to_pandas()


def parquet_rows(content: bytes) -> list[dict[str, Any]]:
    """For commands that would otherwise spend most of their time importing pandas."""
    return _read(content).to_pylist()


def _read(content: bytes) -> pa.Table:
    return pq.ParquetFile(pa.BufferReader(content)).read(use_threads=False)


def is_our_table(content: bytes) -> bool:
    """Whether `to_parquet` wrote it, and it can still be read."""
    try:
        return b"format_version" in (pq.read_schema(pa.BufferReader(content)).metadata or {})
    except (pa.ArrowException, OSError):
        return False
