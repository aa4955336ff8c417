"""The outputs of steps. A step's manifest, written last, is what commits it.

Files are named by their checksum, so two drivers that compute one step never overwrite each
other's files with different ones, and a manifest always names the files that it was written with.
"""

import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from orchestrator.errors import BadInputError, DamagedError
from orchestrator.store.digests import digest, json_digest
from orchestrator.store.storage import Storage

FORMAT_VERSION = 2


class Stored(BaseModel):
    format_version: int = FORMAT_VERSION


def check_format(content: bytes, what: str) -> None:
    """Refuse what a later release wrote, rather than misread it or take it for damage."""
    try:
        version = Stored.model_validate_json(content).format_version
    except ValidationError:
        return
    if version > FORMAT_VERSION:
        raise BadInputError(f"{what} has format version {version}; upgrade to read it")


class Manifest(Stored):
    """The record of a finished step."""

    key: str
    stage: str
    label: str
    settings: dict[str, Any]
    #: The keys of its inputs, by the part that each plays.
    inputs: dict[str, str]
    #: The digest of the stage's code; empty in format 1.
    code: str = ""
    #: The `fingerprint` that each of those had, by key.
    input_fingerprints: dict[str, str]
    #: The SHA-256 of each file, by its short name.
    files: dict[str, str]
    figures: dict[str, Any]
    wall_s: float = 0.0
    cpu_s: float = 0.0
    peak_mb: float = 0.0
    versions: dict[str, str] = {}

    @staticmethod
    def checksums(files: dict[str, bytes]) -> dict[str, str]:
        return {name: digest(content) for name, content in files.items()}

    @property
    def fingerprint(self) -> str:
        return json_digest(self.files)[:20]

    def path(self, name: str) -> str:
        stem, _, suffix = name.partition(".")
        return f"files/{self.key}/{stem}.{self.files[name][:12]}.{suffix}"


class Store:
    def __init__(self, location: str | Path) -> None:
        self.storage = Storage(location)

    def commit(self, manifest: Manifest, files: dict[str, bytes]) -> None:
        for name, content in files.items():
            self.storage.write(manifest.path(name), content)
        self.storage.write(
            f"steps/{manifest.key}.json", manifest.model_dump_json(indent=1).encode()
        )

    def manifest(self, key: str) -> Manifest | None:
        """None unless the step is committed and its manifest can be read."""
        content = self.storage.read(f"steps/{key}.json") or b""
        check_format(content, f"the step {key}")
        try:
            return Manifest.model_validate_json(content)
        except ValidationError:
            return None

    def require(self, key: str) -> Manifest:
        if manifest := self.manifest(key):
            return manifest
        raise DamagedError(
            f"the step {key} is missing or damaged; run the grid again to rebuild it"
        )

    def manifests(self, keys: list[str]) -> dict[str, Manifest]:
        """The manifests of those of `keys` that are committed."""
        committed = self.committed()
        found = self.storage.map(self.manifest, [key for key in keys if key in committed])
        return {manifest.key: manifest for manifest in found if manifest}

    def read(self, manifest: Manifest, name: str) -> bytes:
        content = self.storage.read(manifest.path(name))
        if content is None or digest(content) != manifest.files[name]:
            raise DamagedError(
                f"{manifest.path(name)} is damaged; run the grid again to rebuild it"
            )
        return content

    def intact(self, manifest: Manifest) -> bool:
        try:
            for name in manifest.files:
                self.read(manifest, name)
        except DamagedError:
            return False
        return True

    def committed(self) -> set[str]:
        return self._keys("steps")

    def withdraw(self, key: str) -> None:
        self.storage.delete(f"steps/{key}.json")

    def failed(self) -> set[str]:
        return self._keys("failures")

    def failure(self, key: str) -> str:
        return json.loads(self.storage.read(f"failures/{key}.json") or "{}").get("error", "")

    def record_failure(self, key: str, error: str, details: str = "") -> None:
        record = {"format_version": FORMAT_VERSION, "error": error, "details": details}
        self.storage.write(f"failures/{key}.json", json.dumps(record, indent=1).encode())

    def forget_failure(self, key: str) -> None:
        self.storage.delete(f"failures/{key}.json")

    def _keys(self, folder: str) -> set[str]:
        names = self.storage.files(folder)
        return {name.removesuffix(".json") for name in names if name.endswith(".json")}
