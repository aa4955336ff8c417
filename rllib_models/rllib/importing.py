"""Halves the time that importing RLlib takes."""

import contextlib
import gc
import sys
from collections.abc import Iterator

#: RLlib imports each of these that is installed, though it then trains with torch.
_OTHER_FRAMEWORKS = ("jax", "flax", "tensorflow", "tensorflow_probability")


@contextlib.contextmanager
def importing_rllib() -> Iterator[None]:
    """Hides other frameworks, and pauses the garbage collector, which finds nothing in imports."""
    hidden = [name for name in _OTHER_FRAMEWORKS if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        for name in hidden:
            del sys.modules[name]
        if collecting:
            gc.enable()
