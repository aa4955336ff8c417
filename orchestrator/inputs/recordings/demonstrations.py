"""Reads Parquet files, LeRobot's datasets, which are made of them, and robomimic's HDF5."""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from orchestrator.errors import BadInputError
from orchestrator.inputs.recordings.sheets import Sheet

_STATE = "observation.state"


def lerobot_files(folder: Path) -> list[Path]:
    """The data files of a dataset's folder, or of its entry in the Hub's cache."""
    if (revision := folder / "refs" / "main").is_file():
        folder = folder / "snapshots" / revision.read_text(errors="replace").strip()
    if not (files := sorted(folder.glob("data/**/*.parquet"))):
        raise BadInputError(
            f"{folder} is a folder, but has neither LeRobot's data/**/*.parquet"
            " nor a ROS 2 bag's metadata.yaml"
        )
    return files


def read_parquet(path: Path) -> Sheet:
    schema = pq.read_schema(path)
    if _STATE in schema.names:
        observed = [f.name for f in schema if f.name.startswith("observation.") and _is_list(f)]
        clocks = [name for name in ("episode_index", "timestamp") if name in schema.names]
        cells = pd.read_parquet(path, columns=clocks + observed).reset_index(drop=True)
        if len(cells):
            features = _lerobot_features(path)
            spread = [_spread(path, cells.pop(name), features) for name in observed]
            cells = pd.concat([cells, *spread], axis=1)
    else:
        cells = pd.read_parquet(path)
        cells = cells.reset_index(drop=not any(cells.index.names))
    return Sheet(path, cells.set_axis(cells.index + 1).rename(columns=str))


def _is_list(field: pq.ColumnSchema) -> bool:
    """Whether the column holds vectors of floats, as pictures and depth maps do not."""
    return str(getattr(field.type, "value_type", "")) in ("float", "double")


def _lerobot_features(path: Path) -> dict[str, list[str]]:
    """The names of each feature's values, where `meta/info.json` gives them."""
    # In the Hub's cache every file is a link into a folder of blobs, so links are not followed.
    folders = [*Path(os.path.abspath(path)).parents, *path.resolve().parents]  # noqa: PTH100
    infos = (folder / "meta" / "info.json" for folder in folders)
    if not (info := next((info for info in infos if info.exists()), None)):
        raise BadInputError(
            f"{path} is LeRobot data, but no meta/info.json above it names its joints"
        )
    try:
        features = json.loads(info.read_bytes())["features"]
        return {key: _flat(feature.get("names") or []) for key, feature in features.items()}
    except (ValueError, KeyError, TypeError, AttributeError):
        raise BadInputError(f"{info} does not name the joints of {_STATE}") from None


def _flat(names: list | dict) -> list[str]:
    """LeRobot's names come as a list, as lists inside a dict or a list, or as a dict of places."""
    entries = names.values() if isinstance(names, dict) else names
    nested = [str(name) for group in entries if isinstance(group, list) for name in group]
    return nested or [
        *map(str, sorted(names, key=names.__getitem__) if isinstance(names, dict) else names)
    ]


def _spread(path: Path, vectors: pd.Series, features: dict[str, list[str]]) -> pd.DataFrame:
    """A column for each value: `NAME` for the state's, else `FEATURE.NAME` or `FEATURE[0]`."""
    feature, lengths = str(vectors.name), vectors.str.len()
    if lengths.nunique(dropna=False) > 1 or lengths.isna().any():
        raise BadInputError(f"{path}: the rows of {feature} differ in length")
    names = features.get(feature, [])
    if len(names) == lengths.iloc[0]:
        names = names if feature == _STATE else [f"{feature}.{name}" for name in names]
    elif feature == _STATE and len(names) > 1:
        raise BadInputError(f"{path}: {_STATE} lacks the {len(names)} values named for it")
    else:
        names = [f"{feature}[{i}]" for i in range(lengths.iloc[0])]
    return pd.DataFrame(np.stack(vectors), columns=names)


def read_hdf5(path: Path) -> Sheet:
    """robomimic's `data/demo_N/obs`: each vector becomes the columns `KEY[0]`, `KEY[1]`, ..."""
    try:
        import h5py
    except ImportError:
        raise BadInputError(
            f"reading {path} takes `pip install 'skill-transfer-orchestrator[hdf5]'`"
        ) from None
    try:
        with h5py.File(path, "r") as file:
            demos, episodes = file["data"], {}
            settings = json.loads(demos.attrs.get("env_args", "{}")).get("env_kwargs", {})
            for name, demo in demos.items():
                columns = {
                    f"{key}[{i}]": values
                    for key, vectors in demo["obs"].items()
                    if vectors.ndim == 2
                    for i, values in enumerate(vectors[()].T)
                }
                episode = pd.DataFrame(columns).assign(episode=int(name.removeprefix("demo_")))
                if rate := settings.get("control_freq"):
                    episode["time_s"] = episode.index / rate
                episodes[episode["episode"].max()] = episode.rename(f"{{}} of {name}".format)
        return Sheet(path, pd.concat(episodes[number] for number in sorted(episodes)), "step")
    except (KeyError, ValueError, TypeError, AttributeError):
        raise BadInputError(f"{path} lacks robomimic's groups, data/demo_N/obs") from None
