"""What a plan would compute, and why a step that an earlier grid had would be computed again."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from orchestrator.engine.plan import Planned
from orchestrator.engine.step import Step
from orchestrator.runs.export import plain_text
from orchestrator.runs.grid_record import GridRecord, stage_of
from orchestrator.runs.grids import readable_grids
from orchestrator.runs.text_table import TextTable
from orchestrator.store.steps import Manifest, Store

_NEW = "no earlier grid has them"
#: The most changes that one reason lists.
_LISTED = 4


def dry_run_text(plan: Planned, store: Store) -> str:
    committed = store.committed()
    planned = Counter(step.stage for step in plan.steps.values())
    missing = [step for key, step in plan.steps.items() if key not in committed]
    to_run = Counter(step.stage for step in missing)
    rows = [[s, str(count), str(count - to_run[s]), str(to_run[s])] for s, count in planned.items()]
    title = (
        f"{len(plan.cells)} cells; {len(missing)} of {len(plan.steps)} steps to run,"
        f" roughly {sum(step.cost for step in missing) / 60:.0f} minutes of one core"
    )
    text = plain_text(TextTable(title, ["stage", "steps", "stored", "to run"], rows))
    if missing and committed:
        reasons = Counter(
            zip((s.stage for s in missing), _reasons(plan, missing, store), strict=True)
        )
        lines = [f"  {count} {stage}: {reason}\n" for (stage, reason), count in reasons.items()]
        text += "".join(["\nWhy they will run\n", *lines])
    return text


def _reasons(plan: Planned, missing: list[Step], store: Store) -> Iterator[str]:
    """Each step is compared with the latest stored one that has its stage and label."""
    committed, records = store.committed(), readable_grids(store)
    asked_for = {key for record in records for key in record.steps}
    earlier = {
        (stage_of(key), label): (key, record)
        for record in reversed(records)
        for key, label in record.steps.items()
        if key in committed
    }
    twins = [earlier.get((step.stage, step.label), ("", None)) for step in missing]
    manifests = store.manifests(list({key for key, _ in twins}))
    for step, (key, record) in zip(missing, twins, strict=True):
        if step.key in asked_for:
            yield "asked for before, but failed or not finished"
        elif not (record and key in manifests):
            yield _NEW
        else:
            changes = list(dict.fromkeys(_changes(step, manifests[key], plan, record)))
            more = f"; and {len(changes) - _LISTED} more" if len(changes) > _LISTED else ""
            yield "; ".join(changes[:_LISTED]) + more


def _changes(step: Step, before: Manifest, plan: Planned, record: GridRecord) -> Iterator[str]:
    if not before.code and step.code:
        yield "stored by a release whose keys did not cover its code"
        return
    edited = [name for name, digest in plan.code.items() if record.code.get(name, digest) != digest]
    code = f"the orchestrator's code changed ({', '.join(sorted(edited)[:_LISTED]) or 'imports'})"
    if step.code != before.code:
        yield code
    old, new = dict(_leaves(before.settings)), dict(_leaves(step.settings))
    for path in (path for path in new | old if old.get(path) != new.get(path)):
        if path[-1] == "code":
            yield code
        elif path[-1] == "bundle":
            yield f"the code or data of {new.get((*path[:-1], 'name'))} changed"
        elif path == ("checksum",):
            yield f"the files of {step.label} changed"
        else:
            name = ".".join(part for part in path if part != "settings")
            yield f"{name} was {_shown(old.get(path))} and is {_shown(new.get(path))}"
    for role, key in step.inputs.items():
        if before.inputs.get(role) != key:
            yield f"its input `{role}` comes from another {stage_of(key)} step"


def _leaves(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    if isinstance(value, list) and value and isinstance(value[0], dict):
        value = dict(enumerate(value))
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _leaves(inner, (*path, str(name)))
    else:
        yield path, value


def _shown(value: Any) -> str:
    return f"{json.dumps(value, ensure_ascii=False):.60}"
