"""Training curves as TensorBoard event files, under the run's `tensorboard/`."""

import math
import re
import tempfile
from pathlib import Path

from orchestrator.engine.step import Step
from orchestrator.store.storage import Storage


class CurveWriter:
    """Each write is a new file of the rows since the last, as S3 cannot append to one."""

    def __init__(self, storage: Storage, step: Step) -> None:
        label = re.sub(r"[^A-Za-z0-9.=-]+", "_", f"{step.label} {step.point}".strip())[:200]
        self._storage, self._folder = storage, f"tensorboard/{label}.{step.key}"
        self._written: int | None = None

    def write(self, curve: list[dict[str, float]]) -> None:
        """Bring the files up to `curve`, which has a row of `steps` and figures for each update."""
        from tensorboardX import SummaryWriter

        if self._written is None:
            # A resumed training goes on from the rows that it had written.
            names = self._storage.files(self._folder)
            counts = (name.rpartition(".")[2] for name in names)
            self._written = max((int(count) for count in counts if count.isdecimal()), default=0)
        if len(curve) <= self._written:
            return
        with tempfile.TemporaryDirectory() as folder:
            with SummaryWriter(folder) as writer:
                for row in curve[self._written :]:
                    for tag, value in row.items():
                        if tag != "steps" and not math.isnan(value):
                            writer.add_scalar(tag, value, int(row["steps"]))
            (events,) = Path(folder).iterdir()
            name = f"{self._folder}/events.out.tfevents.{len(curve):09}"
            self._storage.write(name, events.read_bytes())
        self._written = len(curve)
