"""MuJoCo's batches, set up for speed. No result depends on anything here."""

import ctypes
from contextvars import ContextVar

import mujoco
from mujoco import _batch
from mujoco.batch import Batch

from envs.mujoco_log import without_log_file

#: The threads that new batches step on.
PHYSICS_THREADS = ContextVar("physics_threads", default=1)


def new_batch(model: mujoco.MjModel, count: int) -> Batch:
    """This also switches off MuJoCo's profiler, which takes a quarter of a small model's step.

    The Python bindings switch it on, and their `set_mjcb_time(None)` leaves it on.
    """
    without_log_file()
    ctypes.c_void_p.in_dll(ctypes.CDLL(_batch.__file__), "mjcb_time").value = None
    return Batch(model, count, nthread=PHYSICS_THREADS.get())
