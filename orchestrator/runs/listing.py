"""A run's grids side by side: how far each has come, and how their settings differ."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from orchestrator.runs.columns import flatten, value_text
from orchestrator.runs.export import plain_text
from orchestrator.runs.grid_record import GridRecord
from orchestrator.runs.grids import recorded_grids
from orchestrator.runs.text_table import MISSING, TextTable
from orchestrator.store.steps import Store

_DIFFERENCES_SHOWN = 5


def grid_list(store: Store) -> list[dict[str, Any]]:
    """Newest first. It opens no step. `done`, `failed` and `pending` count cells."""
    records, committed = recorded_grids(store), store.committed()
    failed = store.failed() - committed
    entries = []
    for record, differs in zip(records, _differences(records), strict=True):
        keys = [cell["key"] for cell in record.cells]
        counts = {
            "done": sum(k in committed for k in keys),
            "failed": sum(k in failed for k in keys),
        }
        entries.append(
            {"name": record.name, "study": record.study, "asked_at": record.asked_at}
            | {"cells": len(keys), **counts, "pending": len(keys) - sum(counts.values())}
            | {"differs": differs, "sweep": record.sweep, "command": record.command}
        )
    return entries


def _differences(records: Sequence[GridRecord]) -> list[dict[str, Any]]:
    """For each grid, its swept settings, and then those on which the grids of its study disagree,
    with the values that the fewest share first.
    """
    settings = [flatten(record.settings) | record.sweep for record in records]
    uses: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for record, own in zip(records, settings, strict=True):
        for key, value in own.items():
            uses[record.study, key][value_text(value)] += 1
    found = []
    for record, own in zip(records, settings, strict=True):
        disputed = [key for key in own if len(uses[record.study, key]) > 1]
        sharing = {key: uses[record.study, key][value_text(own[key])] for key in disputed}
        found.append(record.sweep | {k: own[k] for k in sorted(sharing, key=sharing.__getitem__)})
    return found


def grid_list_text(entries: list[dict[str, Any]]) -> str:
    rows = []
    for entry in entries:
        progress = f"{entry['done']} of {entry['cells']}"
        progress += f", {entry['failed']} failed" if entry["failed"] else ""
        differs = [f"{key}={_typed(value)}" for key, value in entry["differs"].items()]
        if (more := len(differs) - _DIFFERENCES_SHOWN) > 0:
            differs[_DIFFERENCES_SHOWN:] = [f"and {more} more"]
        if any(_alike(entry, other) for other in entries if other is not entry):
            differs.append("(same settings as another)")
        when = entry["asked_at"][:16].replace("T", " ")
        rows.append([entry["name"], entry["study"], when, progress, " ".join(differs) or MISSING])
    header = ["grid", "study", "asked for (UTC)", "cells done", "what differs"]
    return plain_text(TextTable("Grids, newest first", header, rows, len(header)))


def _alike(entry: dict[str, Any], other: dict[str, Any]) -> bool:
    return all(entry[part] == other[part] for part in ("study", "differs"))


def _typed(value: Any) -> str:
    return ",".join(map(value_text, value)) if isinstance(value, list) else value_text(value)
