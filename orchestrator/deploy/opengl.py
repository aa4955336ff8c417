"""Makes sure that MuJoCo can draw, before any time is spent on what to draw."""

import ctypes.util
import os
import sys

from orchestrator.errors import BadInputError


def has_screen() -> bool:
    return sys.platform != "linux" or bool({"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys())


def load_opengl() -> None:
    """MuJoCo picks its OpenGL when it is first imported, so this must come before that."""
    if not has_screen():
        os.environ.setdefault(
            "MUJOCO_GL", "osmesa" if ctypes.util.find_library("OSMesa") else "egl"
        )
    try:
        import mujoco

        mujoco.Renderer(mujoco.MjModel.from_xml_string("<mujoco/>"), 16, 16).close()
    except Exception as error:
        raise BadInputError(
            f"rendering needs OpenGL, which did not start ({error}). On Debian or Ubuntu, run"
            " `apt-get install libosmesa6`, and leave MUJOCO_GL unset or set it to osmesa"
        ) from None
