"""A unit of work, and the key that its output is stored under."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from orchestrator.store.digests import json_digest
from orchestrator.store.steps import Manifest


class Output(NamedTuple):
    """What a step makes: files by their names, and a few numbers for the tables."""

    files: dict[str, bytes]
    figures: dict[str, Any]


@dataclass(frozen=True)
class Step:
    """One call of a stage. Its key covers its settings, its inputs and its code."""

    stage: str
    settings: dict[str, Any]
    #: The keys of the steps whose outputs it reads, by the part that each plays.
    inputs: dict[str, str] = field(default_factory=dict)
    #: For people.
    label: str = ""
    #: A guess at the seconds of one core that it takes, for the time remaining.
    cost: float = 1.0
    #: Where its `Stage` is, as `module:name`, and the digest of that module's code.
    definition: str = ""
    code: str = ""
    #: See `Stage`.
    trial: bool = False
    trains: bool = False
    #: For people: the swept values of the first point that needs it.
    point: str = ""

    @cached_property
    def key(self) -> str:
        return f"{self.stage}-{json_digest([self.code, self.settings, self.inputs])[:20]}"

    def manifest(
        self, input_fingerprints: dict[str, str], output: Output, **costs: Any
    ) -> Manifest:
        """The record that commits `output` as this step's."""
        return Manifest(
            key=self.key,
            stage=self.stage,
            label=self.label,
            settings=self.settings,
            inputs=self.inputs,
            code=self.code,
            input_fingerprints=input_fingerprints,
            files=Manifest.checksums(output.files),
            figures=output.figures,
            **costs,
        )
