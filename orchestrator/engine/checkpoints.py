"""Keeps unfinished training in the store, so that a lost worker costs little."""

import os
import time

from orchestrator.engine.step import digest
from orchestrator.store.steps import Store
from orchestrator.store.weights import load_trained, trained_bytes
from pipelines.training.trained import Trained

#: Seconds between checkpoints.
INTERVAL = float(os.environ.get("ORCHESTRATE_CHECKPOINT_SECONDS", "15"))


class StoredCheckpoints:
    """A checkpoint's name holds the checksum of its content and of the step's inputs. One that is
    damaged, or was trained on other inputs, is passed over.
    """

    def __init__(self, store: Store, key: str, input_fingerprints: list[str]) -> None:
        self._storage = store.storage
        self._folder = f"checkpoints/{key}"
        self._salt = "".join(input_fingerprints).encode()
        self._saved_at = time.monotonic()
        #: The control steps that the last `load` saved from being repeated.
        self.resumed_at = 0

    def _name(self, steps: int, content: bytes) -> str:
        return f"{steps:012}.{digest(self._salt + content)[:20]}.safetensors"

    def load(self) -> Trained | None:
        for name in sorted(self._storage.files(self._folder), reverse=True):
            content = self._storage.read(f"{self._folder}/{name}")
            if content and name[12:] == self._name(0, content)[12:]:
                progress = load_trained(content)
                self.resumed_at = progress.steps
                return progress
        return None

    def offer(self, progress: Trained) -> None:
        if time.monotonic() - self._saved_at >= INTERVAL:
            content = trained_bytes(progress, resumable=True)
            name = self._name(progress.steps, content)
            self._storage.write(f"{self._folder}/{name}", content)
            self.clear(keep=name)
            self._saved_at = time.monotonic()

    def clear(self, keep: str = "") -> None:
        for name in self._storage.files(self._folder):
            # A partial file may be another driver's checkpoint on its way.
            if name != keep and name.endswith(".safetensors"):
                self._storage.delete(f"{self._folder}/{name}")
