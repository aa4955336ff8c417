"""Replays an evaluation episode on several robots, as a video or in MuJoCo's viewer."""

import io
import math
import tempfile
import time
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple

import imageio_ffmpeg
import mujoco
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from envs.robots.description import Mesh
from envs.simulation.staging import camera, staged_model
from envs.task import SUCCESS
from envs.workspace import CONTROL_PERIOD
from orchestrator.errors import BadInputError
from orchestrator.transfer.results import Run
from orchestrator.transfer.selection import Selection
from orchestrator.transfer.step_inputs import StepInputs
from pipelines.evaluate import replay
from pipelines.settings import EvaluationSettings

_PANELS_IN_A_ROW = 4
#: How many frames the last one stays for, with the outcome.
_PAUSE = 8


class Take(NamedTuple):
    label: str
    outcome: str
    model: mujoco.MjModel
    camera: mujoco.MjvCamera
    states: np.ndarray


def replay_cells(
    run: Run, selection: Selection, episode: int, failed: bool, trust_code: bool = False
) -> list[Take]:
    """The very episodes that the table counts, the source's first."""
    cells = selection.cells(run)
    cells = cells.iloc[np.argsort(cells["target"] != cells["source"], kind="stable")]
    successes = np.array([run.table(key, "episodes")["success"] for key in cells["key"]])
    choices = np.flatnonzero(~successes.all(axis=0) | (not failed))
    if episode >= len(choices):
        kind = "failed episodes" if failed else "episodes"
        raise BadInputError(
            f"there is no episode {episode}: these cells have {len(choices)} {kind}"
        )
    return [_take(run, cell, choices[episode], trust_code) for cell in cells.itertuples()]


def _take(run: Run, cell: Any, episode: int, trust_code: bool) -> Take:
    details = run.record.details
    meshes = [Mesh.model_validate(mesh) for mesh in details["meshes"].get(cell.target, [])]
    colours = details.get("colours", {}).get(cell.target, {})
    with StepInputs.of(run.store, run.manifests[cell.key], trust_code) as given:
        task, robot = given.task, given.robot
        delay, episodes, seed = (given.settings[name] for name in ("delay", "episodes", "seed"))
        settings = EvaluationSettings.model_validate(given.settings["evaluation"])
        states, outcome = replay(
            given.policy.act, task, robot, delay, episodes, seed, settings, episode
        )
        coloured = robot.model_copy(update={"arm": robot.arm.model_copy(update=colours)})
        model = staged_model(task, coloured, meshes)
    own = cell.target == cell.source
    label = f"{cell.target} (source)" if own else f"{cell.source} to {cell.target}"
    label += f", {cell.delay_s:g} s late, {cell.delay_mode}" if delay else ""
    return Take(label, outcome, model, camera(task, robot), states)


def _pose(take: Take, data: mujoco.MjData, state: np.ndarray) -> None:
    mujoco.mj_setState(take.model, data, state, mujoco.mjtState.mjSTATE_INTEGRATION)
    mujoco.mj_forward(take.model, data)


def _panels(take: Take, width: int, height: int) -> list[Image.Image]:
    font, data = ImageFont.load_default(width // 22 + 2), mujoco.MjData(take.model)
    panels: list[Image.Image] = []

    def write(text: str, colour: str, corner: tuple[int, int], anchor: str) -> None:
        draw = ImageDraw.Draw(panels[-1])
        left, top, right, bottom = draw.textbbox(corner, text, font, anchor)
        draw.rectangle((left - 3, top - 3, right + 3, bottom + 3), "white")
        draw.text(corner, text, colour, font, anchor)

    with mujoco.Renderer(take.model, height, width) as renderer:
        for state in take.states:
            _pose(take, data, state)
            renderer.update_scene(data, take.camera)
            panels.append(Image.fromarray(renderer.render()))
            write(take.label, "black", (8, height - 6), "ld")
    colour = "#00593f" if take.outcome == SUCCESS else "#a32b00"
    write(take.outcome, colour, (width - 8, 6), "ra")
    return panels + panels[-1:] * _PAUSE


def film(takes: list[Take], width: int, suffix: str) -> bytes:
    # H.264 needs even sizes.
    width, height = width // 2 * 2, width * 3 // 8 * 2
    rows = math.ceil(len(takes) / _PANELS_IN_A_ROW)
    columns = math.ceil(len(takes) / rows)
    frames = []
    for panels in zip(*(_panels(take, width, height) for take in takes), strict=True):
        frames.append(Image.new("RGB", (columns * width, rows * height), "white"))
        for i, panel in enumerate(panels):
            frames[-1].paste(panel, (i % columns * width, i // columns * height))
    return _gif(frames) if suffix == ".gif" else _mp4(frames)


def _gif(frames: list[Image.Image]) -> bytes:
    # With one palette for all frames, only the pixels that move are stored again.
    palette = frames[-1].quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=2)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    file = io.BytesIO()
    first.save(
        file, "GIF", save_all=True, append_images=rest, duration=1000 * CONTROL_PERIOD, loop=0
    )
    return file.getvalue()


def _mp4(frames: list[Image.Image]) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "film.mp4")
        writer = imageio_ffmpeg.write_frames(
            str(path), frames[0].size, fps=1 / CONTROL_PERIOD, quality=8, macro_block_size=2
        )
        writer.send(None)
        for frame in frames:
            writer.send(frame.tobytes())
        writer.close()
        return path.read_bytes()


def show(take: Take) -> None:
    """Play the take over and over, until the viewer's window is closed."""
    import mujoco.viewer

    data = mujoco.MjData(take.model)
    with mujoco.viewer.launch_passive(take.model, data) as viewer:
        for name in ("lookat", "distance", "azimuth", "elevation"):
            setattr(viewer.cam, name, getattr(take.camera, name))
        for state in cycle(take.states):
            if not viewer.is_running():
                return
            with viewer.lock():
                _pose(take, data, state)
            viewer.sync()
            time.sleep(CONTROL_PERIOD)
