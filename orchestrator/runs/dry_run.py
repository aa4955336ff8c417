"""What a plan would compute, and why a step that an earlier grid had would be computed again."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from orchestrator.engine.plan import Plan
from orchestrator.engine.step import Step
from orchestrator.runs.export import plain_text
from orchestrator.runs.grid_record import GridRecord, stage_of
from orchestrator.runs.grids import readable_grids
from orchestrator.runs.text_table import TextTable
from orchestrator.store.steps import Manifest, Store

#: The most stored steps that one is compared with, newest first.
_MOST_TWINS = 50
#: The most changes that one reason lists.
_LISTED = 4


def dry_run_text(plan: Plan, store: Store) -> str:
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


def _reasons(plan: Plan, missing: list[Step], store: Store) -> Iterator[str]:
    """Each step is compared with the likest stored one that has its stage and label."""
    committed, records = store.committed(), readable_grids(store)
    asked_for = {key for record in records for key in record.steps}
    twins: dict[tuple[str, str], dict[str, GridRecord]] = {(s.stage, s.label): {} for s in missing}
    for record in records:
        for key, label in record.steps.items():
            found = twins.get((stage_of(key), label))
            if found is not None and key in committed and len(found) < _MOST_TWINS:
                found.setdefault(key, record)
    manifests = store.manifests([key for found in twins.values() for key in found])
    stored = {key: _traits(manifest) for key, manifest in manifests.items()}
    for step in missing:
        found, traits = twins[step.stage, step.label], _traits(step)
        if step.key in asked_for:
            yield "asked for before, but failed or not finished"
        elif distances := {key: len(stored[key] ^ traits) for key in found if key in stored}:
            key = min(distances, key=distances.__getitem__)
            changes = list(dict.fromkeys(_changes(step, manifests[key], plan, found[key])))
            more = f"; and {len(changes) - _LISTED} more" if len(changes) > _LISTED else ""
            yield "; ".join(changes[:_LISTED]) + more
        else:
            yield "no earlier grid has them"


def _traits(step: Step | Manifest) -> set[str]:
    return set(map(repr, _leaves({"code": step.code, "inputs": step.inputs} | step.settings)))


def _changes(step: Step, before: Manifest, plan: Plan, record: GridRecord) -> Iterator[str]:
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
        elif path == ("checked_in_training",):
            continue  # It follows from the other settings.
        elif path == ("checksum",):
            yield f"the files of {step.label} changed"
        else:
            name = ".".join(path)
            if "settings" in path[1:2]:
                name = f"{'.'.join(path[2:])} of {new.get((path[0], 'name'))}"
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
