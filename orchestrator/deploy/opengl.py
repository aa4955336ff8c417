"""Makes sure that MuJoCo can draw, before any time is spent on what to draw."""

import os

from envs.opengl import has_screen, screenless_opengl
from orchestrator.errors import BadInputError


def load_opengl() -> None:
    """MuJoCo picks its OpenGL when it is first imported, so this must come before that."""
    if not has_screen():
        os.environ.setdefault("MUJOCO_GL", screenless_opengl())
    try:
        import mujoco

        mujoco.Renderer(mujoco.MjModel.from_xml_string("<mujoco/>"), 16, 16).close()
    except Exception as error:
        raise BadInputError(
            f"rendering needs OpenGL, which did not start ({error}). On Debian or Ubuntu, run"
            " `apt-get install libosmesa6`, and leave MUJOCO_GL unset or set it to osmesa"
        ) from None
