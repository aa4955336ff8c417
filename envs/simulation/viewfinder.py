"""Pictures of a running simulation, for Gymnasium's `render`."""

import importlib
import os
import weakref
from typing import Any

import mujoco
import numpy as np

from envs.opengl import has_screen, screenless_opengl

WIDTH, HEIGHT = 480, 360


class Viewfinder:
    """`mujoco.Renderer` has its OpenGL fixed when MuJoCo is imported, by default to one that needs
    a screen. This picks one when it is first needed.
    """

    def __init__(self, model: mujoco.MjModel, camera: mujoco.MjvCamera) -> None:
        self._model, self._data, self._camera = model, mujoco.MjData(model), camera
        chosen = os.environ.get("MUJOCO_GL") or has_screen()
        backend = mujoco if chosen else importlib.import_module(f"mujoco.{screenless_opengl()}")
        self._opengl = backend.GLContext(WIDTH, HEIGHT)
        self._opengl.make_current()
        self._scene = mujoco.MjvScene(model, maxgeom=10_000)
        self._context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_100)
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)
        weakref.finalize(self, _free, self._opengl, self._context)

    def picture(self, state: np.ndarray) -> np.ndarray:
        """RGB bytes, shape (HEIGHT, WIDTH, 3), of one row of a batch's `state`."""
        model, data = self._model, self._data
        mujoco.mj_setState(model, data, state, mujoco.mjtState.mjSTATE_INTEGRATION)
        mujoco.mj_forward(model, data)
        shown = mujoco.mjtCatBit.mjCAT_ALL
        mujoco.mjv_updateScene(
            model, data, mujoco.MjvOption(), None, self._camera, shown, self._scene
        )
        frame, pixels = mujoco.MjrRect(0, 0, WIDTH, HEIGHT), np.empty((HEIGHT, WIDTH, 3), np.uint8)
        self._opengl.make_current()
        mujoco.mjr_render(frame, self._scene, self._context)
        mujoco.mjr_readPixels(pixels, None, frame, self._context)
        return pixels[::-1].copy()


def _free(opengl: Any, context: mujoco.MjrContext) -> None:
    """Left to itself, MuJoCo frees its buffers in the current OpenGL context, perhaps another's."""
    opengl.make_current()
    context.free()
    opengl.free()
