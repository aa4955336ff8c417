"""Tables gathered from the files of a grid's steps: its episodes and its learning curves."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from orchestrator.runs.columns import Design
from orchestrator.runs.stored_steps import StoredSteps

#: What a task's measure is called where its own name is taken by another column.
MEASURE_PREFIX = "measure."


def episode_rows(steps: StoredSteps, cells: pd.DataFrame, design: Design) -> pd.DataFrame:
    """A row for each episode of each finished cell. Traces are left out."""

    def episodes(key: str) -> pd.DataFrame:
        frame = steps.table(key, "episodes")
        scalars = frame.loc[:, frame.dtypes != np.dtype(object)]
        return scalars.rename(columns={"episode": f"{MEASURE_PREFIX}episode"})

    keys = [key for key, step in steps.manifests.items() if "episodes.parquet" in step.files]
    axes = cells.loc[cells["key"].isin(keys), [*design.axes, "grid", "key"]]
    return _beside(axes, episodes, steps, counter="episode").drop(columns="key")


def curve_rows(steps: StoredSteps, cells: pd.DataFrame, design: Design) -> pd.DataFrame:
    """A row for each point of each training that a finished cell rests on.

    `training` is its step's stage. An axis is empty where cells with several values share it.
    """
    cells = cells[cells["status"] == "ok"]
    trainings = [list(filter(steps.is_training, steps.ancestors(key))) for key in cells["key"]]
    axes = [*design.axes, "grid"]
    uses = cells[axes].assign(key=pd.Series(trainings, cells.index, dtype=object))
    uses = uses.explode("key", ignore_index=True).dropna(subset="key").astype({"key": "str"})
    own = ["key", *design.training]
    shared = uses.groupby(own, dropna=False)
    for name in set(axes) - set(own):
        uses[name] = _nullable(uses[name]).where(shared[name].transform("nunique") == 1)
    uses = uses.drop_duplicates(own)
    uses.insert(len(axes), "training", [steps.manifests[key].stage for key in uses["key"]])
    return _beside(uses, lambda key: steps.table(key, "curve"), steps)


def _nullable(column: pd.Series) -> pd.Series:
    return column.astype("Int64") if column.dtype == "int64" else column


def _beside(
    axes: pd.DataFrame, read: Callable[[str], pd.DataFrame], steps: StoredSteps, counter: str = ""
) -> pd.DataFrame:
    """Each row of `axes`, repeated beside the rows that `read` gives for its `key`."""
    keys = list(dict.fromkeys(axes["key"]))
    found = dict(zip(keys, steps.store.storage.map(read, keys), strict=True))
    frames: Sequence[pd.DataFrame] = [found[key] for key in axes["key"]]
    lengths = np.array(list(map(len, frames)), int)
    repeated = axes.iloc[np.repeat(np.arange(len(axes)), lengths)].reset_index(drop=True)
    if not lengths.any():
        return repeated
    if counter:
        repeated[counter] = np.concatenate(list(map(np.arange, lengths)))
    rows = pd.concat([frame for frame in frames if len(frame)], ignore_index=True)
    rows = rows.rename(columns={name: f"{MEASURE_PREFIX}{name}" for name in axes})
    return pd.concat([repeated, rows], axis=1)
