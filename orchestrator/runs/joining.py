"""Several grids' rows as one table."""

from collections.abc import Iterable, Sequence

import pandas as pd
from pandas.api.types import is_object_dtype

from orchestrator.runs.columns import flatten, setting_column, value_text
from orchestrator.runs.stored_run import StoredRun
from orchestrator.runs.table import Table


def joined_rows(
    runs: Sequence[StoredRun], frames: Sequence[pd.DataFrame], settings: Iterable[str] = ()
) -> pd.DataFrame:
    """A setting that any of the grids swept, or that is in `settings`, is a column for all."""
    keys = dict.fromkeys([*(key for run in runs for key in run.record.sweep), *settings])
    filled = []
    for run, frame in zip(runs, frames, strict=True):
        own = flatten(run.record.fixed_settings)
        fixed = [key for key in keys if key in own and key not in frame]
        frame = frame.assign(**{key: setting_column([own[key]] * len(frame)) for key in fixed})
        # Another study's rows leave gaps, which would turn whole numbers into floats.
        filled.append(frame.astype(dict.fromkeys(frame.select_dtypes("int64"), "Int64")))
    rows = pd.concat([frame for frame in filled if len(frame)] or filled, ignore_index=True)
    mixed = [name for name, dtype in rows.dtypes.items() if is_object_dtype(dtype)]
    return rows.assign(
        **{key: rows[key].map(value_text, na_action="ignore").astype("str") for key in mixed}
    )


def joined_table(runs: Sequence[StoredRun], name: str) -> Table:
    tables = [run.tables()[name] for run in runs]
    return Table(
        lambda: joined_rows(runs, [table.rows for table in tables]),
        lambda: [
            text._replace(title=f"{run.record.name}: {text.title}")
            for run, table in zip(runs, tables, strict=True)
            for text in table.texts()
        ],
    )
