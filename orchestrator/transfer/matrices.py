"""The results as source-by-target matrices: one for each task and set of conditions."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from orchestrator.runs.columns import SUCCESS, Quantity
from orchestrator.runs.estimates import estimate_text, over_seeds
from orchestrator.runs.stored_run import StoredRun
from orchestrator.runs.text_table import TextTable

Pair = tuple[str, str]


class Entry(NamedTuple):
    """One cell over its seeds. With one seed, a success rate's interval is over its episodes."""

    mean: float
    low: float
    high: float
    seeds: int
    failed: int


@dataclass
class Matrix:
    #: Its task and conditions.
    axes: dict[str, Any]
    title: str
    #: The success rate's, and those of the task's metrics, by source and target.
    entries: dict[Quantity, dict[Pair, Entry]] = field(default_factory=lambda: defaultdict(dict))
    #: The steps of the finished cells.
    keys: dict[Pair, list[str]] = field(default_factory=lambda: defaultdict(list))

    @property
    def sources(self) -> list[str]:
        return list(dict.fromkeys(source for source, _ in self.entries[SUCCESS]))

    @property
    def targets(self) -> list[str]:
        # Fine-tuned matrices have no diagonal, which would otherwise put the first robot last.
        targets = dict.fromkeys(target for _, target in self.entries[SUCCESS])
        return [name for name in dict.fromkeys([*self.sources, *targets]) if name in targets]

    def texts(self) -> Iterator[TextTable]:
        sources, targets = self.sources, self.targets
        for quantity, entries in self.entries.items():
            rows = [
                [source, *(estimate_text(entries.get((source, t)), quantity) for t in targets)]
                for source in sources
            ]
            several = any(entry.seeds > 1 for entry in entries.values())
            yield TextTable(
                f"{self.title}: {quantity.heading if quantity.rate else quantity.label}",
                ["source \\ target", *targets],
                rows,
                note="Brackets hold 95% intervals over the seeds." if several else "",
            )


def matrices(run: StoredRun) -> list[Matrix]:
    design = run.design
    axes = [design.problem, *design.conditions]
    cells = run.cells.assign(matrix=run.cells.groupby(axes, sort=False, dropna=False).ngroup())
    heads = cells.drop_duplicates("matrix")[axes].to_dict("records")
    found = [Matrix(head, design.describe(head)) for head in heads]
    place = ["matrix", "source", "target"]
    for quantity in (SUCCESS, *run.metrics):
        estimates = over_seeds(cells, place, quantity)
        if quantity == SUCCESS:
            wilson = cells.groupby(place, sort=False)[["ci_low", "ci_high"]].first().to_numpy()
            alone = (estimates["seeds"] == 1).to_numpy()
            estimates.loc[alone, ["low", "high"]] = wilson[alone]
        else:
            estimates = estimates[estimates.groupby("matrix")["seeds"].transform("any")]
        for number, source, target, *entry in estimates.to_numpy(object):
            found[number].entries[quantity][source, target] = Entry(*entry)
    finished = cells.loc[cells["status"] == "ok", [*place, "key"]]
    for number, source, target, key in finished.to_numpy(object):
        found[number].keys[source, target].append(key)
    return found
