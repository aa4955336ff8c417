"""What the page shows of each matrix: its cells' rates, and how and where their episodes failed."""

from collections import Counter, defaultdict
from typing import Any, NamedTuple

from matplotlib.colors import to_hex

from orchestrator.report.style import HEAT_COLOURS, HEAT_STEPS, PALETTE, heat_ink, heat_place
from orchestrator.runs.columns import SUCCESS, percent
from orchestrator.transfer.matrices import Matrix
from orchestrator.transfer.report.published import published
from orchestrator.transfer.results import Run
from pipelines.settings import MAP_BINS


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
    def __init__(self, run: Run, matrix: Matrix, colours: dict[str, str]) -> None:
        """`colours` holds the colour of each kind of failure, and gains those of new kinds."""
        self.axes = axes = matrix.axes
        self.task = axes["task"]
        self.subtitle = matrix.title.removeprefix(f"{self.task}, ")
        self.sources, self.targets = matrix.sources, matrix.targets
        self.entries = matrix.entries[SUCCESS]
        self.metrics = {q: entries for q, entries in matrix.entries.items() if q != SUCCESS}
        self.published = {pair: r for pair, r in published(axes).items() if pair in self.entries}
        found = (_failures(run, *pair, keys, colours) for pair, keys in matrix.keys.items())
        self.failures = [failures for failures in found if failures.kinds]

    @staticmethod
    def style(rate: float) -> str:
        return f"background:{to_hex(HEAT_COLOURS(heat_place(rate)))};color:{heat_ink(rate)}"

    percent = staticmethod(percent)


def colour_key() -> dict[str, str]:
    """The style of some rates, by their percentage."""
    return {f"{100 * rate:g}": HeatTable.style(rate) for rate in HEAT_STEPS}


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
