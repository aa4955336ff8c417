"""Ctrl-C and SIGTERM for the length of a block. The handlers of before are put back after it."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator
from types import FrameType

_Handler = Callable[[int, FrameType | None], object]


def terminating_as_ctrl_c() -> contextlib.AbstractContextManager[None]:
    """SIGTERM, which is how a batch system ends a job, raises `KeyboardInterrupt`."""
    return _handling(signal.SIGTERM, signal.default_int_handler)


@contextlib.contextmanager
def uninterrupted() -> Iterator[None]:
    """Either signal takes effect only once the block has ended."""
    received: list[int] = []

    def hold(number: int, frame: FrameType | None) -> None:
        received.append(number)

    try:
        with _handling(signal.SIGINT, hold), _handling(signal.SIGTERM, hold):
            yield
    finally:
        if received:
            signal.raise_signal(received[0])


@contextlib.contextmanager
def _handling(number: int, handler: _Handler) -> Iterator[None]:
    """Only the main thread can set a handler, and only one set from Python can be put back."""
    before = signal.getsignal(number)
    if threading.current_thread() is not threading.main_thread() or before is None:
        yield
        return
    signal.signal(number, handler)
    try:
        yield
    finally:
        signal.signal(number, before)
