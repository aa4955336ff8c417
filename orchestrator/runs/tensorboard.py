"""Training curves as TensorBoard event files, under the run's `tensorboard/`."""

import re
import tempfile
from pathlib import Path

from tensorboardX import SummaryWriter

from orchestrator.runs.stored_run import StoredRun


def save_curves(run: StoredRun) -> None:
    written = run.store.storage.files("tensorboard")
    for key, manifest in run.manifests.items():
        if manifest.stage not in ("train", "finetune", "universal"):
            continue
        label = re.sub(r"[^A-Za-z0-9-]+", "_", run.record.steps[key])[:150]
        if (name := f"{label}.{key}/events.out.tfevents.0") in written:
            continue
        curve = run.table(key, "curve").set_index("steps")
        with tempfile.TemporaryDirectory() as folder:
            with SummaryWriter(folder) as writer:
                for tag, values in curve.items():
                    for steps, value in values.dropna().items():
                        writer.add_scalar(tag, value, steps)
            (events,) = Path(folder).iterdir()
            run.store.storage.write(f"tensorboard/{name}", events.read_bytes())
