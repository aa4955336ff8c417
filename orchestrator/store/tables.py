"""Tables as Parquet bytes."""

import io

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from orchestrator.store.steps import FORMAT_VERSION


def to_parquet(frame: pd.DataFrame) -> bytes:
    table = pa.Table.from_pandas(frame, preserve_index=False)
    metadata = table.schema.metadata | {b"format_version": str(FORMAT_VERSION).encode()}
    buffer = io.BytesIO()
    pq.write_table(table.replace_schema_metadata(metadata), buffer)
    return buffer.getvalue()


def from_parquet(content: bytes) -> pd.DataFrame:
    return pq.ParquetFile(pa.BufferReader(content)).read(use_threads=False).to_pandas()


def is_our_table(content: bytes) -> bool:
    """Whether `to_parquet` wrote it, and it can still be read."""
    try:
        return b"format_version" in (pq.read_schema(pa.BufferReader(content)).metadata or {})
    except (pa.ArrowException, OSError):
        return False
