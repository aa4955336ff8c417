"""What the user says about how their files are laid out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from envs.robots.arm import Arm
from orchestrator.errors import BadInputError, choose

#: The topic that is read where several hold the arm's joints and the user names none.
USUAL_TOPIC = "/joint_states"


@dataclass(frozen=True)
class Layout:
    arm: Arm
    degrees: bool = False
    #: Samples a second, for files with no clock.
    rate: float | None = None
    topic: str | None = None
    #: The files' names for `JOINT` and `JOINT.velocity`, where they are not the arm's own.
    aliases: dict[str, str] = field(default_factory=dict)

    @cached_property
    def names(self) -> list[str]:
        """What the files call each joint, in the arm's order."""
        return [self.aliases.get(joint, joint) for joint in self.arm.joint_names]

    @cached_property
    def lower_names(self) -> frozenset[str]:
        return frozenset(name.lower() for name in self.names)

    def choose_topic(self, topics: Sequence[str], where: object) -> str:
        """The one to read, of the `topics` that hold joint states."""
        wanted = (self.topic or USUAL_TOPIC).strip("/ ")
        if named := [topic for topic in topics if topic.strip("/") == wanted]:
            return named[0]
        if len(topics) == 1 and not self.topic:
            return topics[0]
        lacking = f", not on {self.topic}" if self.topic else ""
        raise BadInputError(
            f"{where} has joint states on {', '.join(topics)}{lacking}; choose one with --topic"
        )


def parse_aliases(given: Sequence[str], arm: Arm) -> dict[str, str]:
    """`JOINT=NAME` entries, or plain names: of the positions in order, then of any velocities."""
    entries = [entry.strip() for text in given for entry in text.split(",") if entry.strip()]
    keys = arm.joint_names + [f"{joint}.velocity" for joint in arm.joint_names]
    if all("=" in entry for entry in entries):
        pairs = [entry.partition("=")[::2] for entry in entries]
        aliases = {choose("joint", key.strip(), keys): name.strip() for key, name in pairs}
    elif len(entries) in (arm.dof, 2 * arm.dof):
        aliases = dict(zip(keys, entries, strict=False))
    else:
        raise BadInputError(
            f"--columns has {len(entries)} names; give JOINT=NAME, or one name for each of"
            f" {', '.join(arm.joint_names)}"
        )
    names = (dict(zip(arm.joint_names, arm.joint_names, strict=True)) | aliases).values()
    if len(aliases) < len(entries) or len({name.lower() for name in names} - {""}) < len(names):
        raise BadInputError("--columns must give each joint one name of its own")
    return aliases
