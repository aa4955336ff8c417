"""Keeps unfinished training in the store, so that a lost worker costs little."""

import os
import time
from typing import TYPE_CHECKING

from orchestrator.engine.step import Step
from orchestrator.engine.tensorboard import CurveWriter
from orchestrator.store.digests import digest
from orchestrator.store.steps import Store

if TYPE_CHECKING:
    from pipelines.training.trained import Trained

#: Seconds between checkpoints.
INTERVAL = float(os.environ.get("ORCHESTRATE_CHECKPOINT_SECONDS", "15"))
#: Seconds between updates of a training's curves.
_CURVE_INTERVAL = 5.0


class StoredCheckpoints:
    """A training step's progress so far: checkpoints to resume from, and curves to watch.

    A checkpoint's name holds the checksum of its content and of the step's inputs. One that is
    damaged, or was trained on other inputs, is passed over.
    """

    def __init__(self, store: Store, step: Step, input_fingerprints: list[str]) -> None:
        self._storage = store.storage
        self._folder = f"checkpoints/{step.key}"
        self._curves = CurveWriter(store.storage, step)
        self._salt = "".join(input_fingerprints).encode()
        self._saved_at = self._drawn_at = time.monotonic()
        #: The control steps that the last `load` saved from being repeated.
        self.resumed_at = 0

    def _name(self, steps: int, content: bytes) -> str:
        return f"{steps:012}.{digest(self._salt + content)[:20]}.safetensors"

    def load(self) -> "Trained | None":
        from orchestrator.store.weights import load_trained

        for name in sorted(self._storage.files(self._folder), reverse=True):
            content = self._storage.read(f"{self._folder}/{name}")
            if content and name[12:] == self._name(0, content)[12:]:
                progress = load_trained(content)
                self.resumed_at = progress.steps
                return progress
        return None

    def offer(self, progress: "Trained") -> None:
        from orchestrator.store.weights import trained_bytes

        if time.monotonic() - self._drawn_at >= _CURVE_INTERVAL:
            self._curves.write(progress.curve)
            self._drawn_at = time.monotonic()
        if time.monotonic() - self._saved_at >= INTERVAL:
            content = trained_bytes(progress, resumable=True)
            name = self._name(progress.steps, content)
            self._storage.write(f"{self._folder}/{name}", content)
            self.clear(keep=name)
            self._saved_at = time.monotonic()

    def final_files(self, trained: "Trained") -> dict[str, bytes]:
        """What a finished training stores. Its curves are written to their end."""
        import pandas as pd

        from orchestrator.store.tables import to_parquet
        from orchestrator.store.weights import trained_bytes

        self._curves.write(trained.curve)
        curve = to_parquet(pd.DataFrame(trained.curve))
        return {"module.safetensors": trained_bytes(trained), "curve.parquet": curve}

    def clear(self, keep: str = "") -> None:
        for name in self._storage.files(self._folder):
            # A partial file may be another driver's checkpoint on its way.
            if name != keep and name.endswith(".safetensors"):
                self._storage.delete(f"{self._folder}/{name}")
