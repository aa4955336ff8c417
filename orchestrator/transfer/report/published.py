"""The thesis's zero-shot success rates without delay, in percent, measured in Unity.

S. Beaussant, Transfer learning between robots with state abstraction, PhD thesis, 2023: tables
4.1 to 4.3 (time-aligned) and A.1 to A.3 (soft-DTW).
"""

from itertools import permutations
from typing import Any

_PAIRS = list(permutations(["braccio", "panda", "ur10"], 2))
_RATES = {
    ("pick-place", "time"): (93, 100, 100, 100, 100, 100),
    ("ball-catch", "time"): (98, 98, 86, 90, 89, 98),
    ("peg-insertion", "time"): (95, 92, 95, 82, 99, 90),
    ("pick-place", "dtw"): (91, 100, 100, 100, 100, 82),
    ("ball-catch", "dtw"): (77, 81, 81, 87, 88, 95),
    ("peg-insertion", "dtw"): (75, 98, 89, 100, 51, 99),
}
_CONDITIONS = {
    "method": "latent",
    "stage": "zero-shot",
    "delay_mode": "unaware",
    "delay_s": 0,
    "setup": "thesis",
}


def published(axes: dict[str, Any]) -> dict[tuple[str, str], int]:
    """By source and target, for a matrix with those axes. Most matrices have none."""
    if not _CONDITIONS.items() <= axes.items():
        return {}
    return dict(zip(_PAIRS, _RATES.get((axes["task"], axes["alignment"]), ()), strict=False))
