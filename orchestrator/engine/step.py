"""A unit of work, and the key that its output is stored under."""

import hashlib
import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

#: Raise a stage's version whenever the same settings and inputs would give another output. That
#: includes changes to the scenes, the tasks and the networks that it uses.
STAGE_VERSIONS = {
    "mount": 1,
    "import": 1,
    "record": 2,
    "found": 2,
    "join": 2,
    "train": 3,
    "transplant": 1,
    "finetune": 3,
    "evaluate": 3,
    "along-training": 3,
    "universal": 3,
    "identifier": 1,
    "assess": 1,
    "relevance": 1,
}

#: The stages that run as Tune trials. The others are Ray tasks.
TRIAL_STAGES = ("finetune", "evaluate", "assess", "relevance")


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def json_digest(value: Any) -> str:
    return digest(json.dumps(value, sort_keys=True).encode())


@dataclass(frozen=True)
class Step:
    stage: str
    settings: dict[str, Any]
    #: The keys of the steps whose outputs it reads, by the part that each plays.
    inputs: dict[str, str] = field(default_factory=dict)
    #: For people; it is not part of the key.
    label: str = ""
    #: A guess at the seconds of one core that it takes, for the time remaining.
    cost: float = 1.0

    @cached_property
    def key(self) -> str:
        identity = [STAGE_VERSIONS[self.stage], self.settings, self.inputs]
        return f"{self.stage}-{json_digest(identity)[:20]}"


class Output(NamedTuple):
    files: dict[str, bytes]
    figures: dict[str, Any]
