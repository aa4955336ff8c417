"""Which OpenGL to draw with. This does not load MuJoCo, which picks its own on import."""

import ctypes.util
import os
import sys


def has_screen() -> bool:
    return sys.platform != "linux" or bool({"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys())


def screenless_opengl() -> str:
    """The value of `MUJOCO_GL` that suits a machine with no screen."""
    return "osmesa" if ctypes.util.find_library("OSMesa") else "egl"
