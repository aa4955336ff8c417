"""What the page shows of each matrix: its cells' rates, and how and where their episodes failed."""

from collections import Counter, defaultdict
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.colors import to_hex

from orchestrator.report.style import PALETTE, SUCCESS_COLOURS
from orchestrator.transfer.matrices import (
    MATRIX_AXES,
    Entry,
    entries,
    matrix_axes,
    method_name,
    percent,
)
from orchestrator.transfer.report.published import published
from orchestrator.transfer.results import Run
from pipelines.evaluate import MAP_BINS


class Spot(NamedTuple):
    """Failures of one kind in one cell of the map; `across` and `up` run from 0 to 1."""

    across: float
    up: float
    size: float
    colour: str


class Failures(NamedTuple):
    source: str
    target: str
    episodes: int
    #: The name, count and colour of each kind.
    kinds: list[tuple[str, int, str]]
    spots: list[Spot]
    axes: list[Any]


class HeatTable:
    def __init__(self, run: Run, matrix: pd.DataFrame, colours: dict[str, str]) -> None:
        self.axes = dict(zip(MATRIX_AXES, matrix.iloc[0][MATRIX_AXES], strict=True))
        task, method, alignment, stage, mode, delay = self.axes.values()
        self.task = task
        self.subtitle = f"{method_name(method, alignment)}, {stage}, {mode}, delay {delay:g} s"
        self.sources, self.targets = matrix_axes(matrix)
        self.entries = entries(matrix, "success_rate")
        self.tracking = (
            entries(matrix, "tracking_error") if matrix["tracking_error"].notna().any() else {}
        )
        comparable = (stage, mode, delay) == ("zero-shot", "unaware", 0)
        rates = published(task, alignment) if comparable else {}
        self.published = {pair: rate for pair, rate in rates.items() if pair in self.entries}
        failing = matrix[matrix["status"] == "ok"]
        keys = defaultdict(list)
        for source, target, key in zip(
            *(failing[c] for c in ("source", "target", "key")), strict=True
        ):
            keys[source, target].append(key)
        found = (_failures(run, *pair, keys[pair], colours) for pair in keys)
        self.failures = [failures for failures in found if failures.kinds]

    @staticmethod
    def style(entry: Entry) -> str:
        ink = "#000" if entry.mean > 0.5 else "#fff"
        return f"background:{to_hex(SUCCESS_COLOURS(entry.mean))};color:{ink}"

    percent = staticmethod(percent)


def heat_tables(run: Run) -> list[HeatTable]:
    colours: dict[str, str] = {}
    return [
        HeatTable(run, matrix, colours) for _, matrix in run.cells.groupby(MATRIX_AXES, sort=False)
    ]


def _failures(
    run: Run, source: str, target: str, keys: list[str], colours: dict[str, str]
) -> Failures:
    figures = [run.manifests[key].figures for key in keys]
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for seed in figures:
        for kind, places in seed["failures"].items():
            counts[kind].update(places)
            colours.setdefault(kind, PALETTE[len(colours) % len(PALETTE)])
    episodes = sum(seed["episodes"] for seed in figures)
    per_cell = episodes / (MAP_BINS[0] * MAP_BINS[1])
    spots = []
    for kind, places in counts.items():
        for place, count in places.items():
            if place:
                up, across = (
                    (int(i) + 0.5) / n for i, n in zip(place.split(","), MAP_BINS, strict=True)
                )
                spots.append(Spot(across, up, min(1, count / per_cell) ** 0.5, colours[kind]))
    kinds = sorted(
        ((k, places.total(), colours[k]) for k, places in counts.items()), key=lambda k: -k[1]
    )
    spots.sort(key=lambda spot: -spot.size)
    return Failures(source, target, episodes, kinds, spots, figures[0]["map_axes"])
