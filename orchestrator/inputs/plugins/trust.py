"""Decides whether code that a run has stored may be run."""

from orchestrator.errors import BadInputError
from orchestrator.inputs.plugins.bundle import Bundle
from orchestrator.inputs.plugins.discovery import UserModules


def is_users_own(name: str, bundle: Bundle) -> bool:
    """Whether the user has the same code and data as a stored bundle. Nothing is run."""
    entry = name.partition(":")[0]
    local = UserModules(entry)
    try:
        for stored in bundle.modules.values():
            own = local.module(stored.name)
            if not own or own.source.digest != stored.source.digest:
                return False
    except (SyntaxError, ValueError, ImportError):
        return False
    if entry not in bundle.modules:
        return False
    files = {local.root_of(entry) / path: content for path, content in bundle.files.items()}
    return all(path.is_file() and path.read_bytes() == content for path, content in files.items())


def vet_stored_code(name: str, bundle: Bundle, trust_code: bool) -> None:
    """Refuse to run code from a run, unless the user has that very code or vouches for it."""
    if not (trust_code or is_users_own(name, bundle)):
        raise BadInputError(
            f"this would run {name!r} as the run has stored it, and no module here is the same."
            " Work from the folder that holds your copy or, if you trust whoever made the run,"
            " give --trust-code (trust_code=True in Python)"
        )
