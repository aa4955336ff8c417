"""What becomes of a step whose worker dies under it."""

from orchestrator.engine.worker import Outcome

#: How many times a step is started again after its worker is lost.
RETRIES = 3


def lost(error: object) -> Outcome:
    """The outcome of a step whose every try ended with its worker, from Ray's last word on it."""
    details, tries = str(error), f"{RETRIES + 1} tries"
    if "low on memory" in details:
        cause = f"it ran out of memory in {tries}; give it more memory, or fewer cores to share it"
    elif "worker died unexpectedly" in details or "OOM kill" in details:
        cause = f"its worker was killed in {tries}, as happens when it runs out of memory"
    else:
        cause = f"its worker was lost in {tries}"
    return Outcome(error=cause, details=details)
