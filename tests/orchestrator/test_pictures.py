import shutil

import imageio_ffmpeg
import numpy as np
import pandas as pd
import pytest
import yaml
from PIL import Image
from playwright.sync_api import sync_playwright

from orchestrator.report.page import report_html
from orchestrator.transfer.matrices import MATRIX_AXES
from orchestrator.transfer.results import Run
from orchestrator.transfer.settings import Experiment
from tests.support import ODD_NAMES, in_process, orchestrate, require

READ_CELLS = """() => [...document.querySelectorAll('td[data-source]')].map(cell => (
    {...cell.closest('table').dataset, ...cell.dataset,
     shown: cell.querySelector('b').textContent}))"""
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


def test_the_report_works_offline_and_shows_the_table(smoke, tmp_path):
    # Smoke modules never succeed, so each cell gets a count of its own to be told apart by.
    run = Run.open(smoke.run)
    for i, cell in enumerate(run.record.cells):
        run.manifests[cell["key"]].figures.update(successes=i, episodes=50)
    (tmp_path / "report.html").write_text(report_html(run), encoding="utf-8")
    pages = {smoke.run: pd.read_parquet(smoke.run / "results.parquet"), tmp_path: run.results}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=require("chromium"), args=QUIET)
        for folder, results in pages.items():
            page, problems, requests = (
                browser.new_page(viewport={"width": 380, "height": 800}),
                [],
                [],
            )
            page.on("console", problems.append)
            page.on("pageerror", problems.append)
            page.on("request", requests.append)
            page.goto(address := (folder / "report.html").as_uri())
            assert problems == []
            assert [r.url for r in requests if not r.url.startswith("data:")] == [address]
            shown = pd.DataFrame(page.evaluate(READ_CELLS)).astype(
                {"delay_s": float, "shown": float}
            )
            both = shown.merge(results, on=[*MATRIX_AXES, "source", "target"])
            assert len(both) == len(shown) == len(results)
            np.testing.assert_allclose(both["shown"], 100 * both["success_rate"], atol=0.05)
            assert page.locator("script").count() == 0
            assert set(ODD_NAMES) <= set(page.locator("th").all_text_contents())
            assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
            assert page.evaluate("document.documentElement.scrollWidth") <= 380
        sections = page.locator("h2").all_text_contents()
        assert {"Delay", "Methods", "Learning", "Latent space", "Gutter"} <= set(sections)
        settings = yaml.safe_load(page.locator("#settings").text_content())
    assert Experiment.model_validate(settings) == Experiment.model_validate(run.record.settings)


@pytest.mark.parametrize("kept", [0, 1])
def test_an_unfinished_run_has_a_report(kept, smoke, tmp_path):
    copy = shutil.copytree(smoke.run, tmp_path / "run")
    for path in sorted(copy.glob("steps/evaluate-*"))[kept:]:
        path.unlink()
    page = report_html(Run.open(copy))
    assert "This run is unfinished" in page
    assert page.count("data-source=") == kept


def test_each_plot_is_also_a_file(smoke, tmp_path, capsys):
    arguments = ["--output", tmp_path / "r.html", "--figures", tmp_path, "--figure-format", "PDF"]
    assert in_process(capsys, "report", smoke.run, *arguments)[0] == 0
    files = {path.stem: path.read_bytes() for path in tmp_path.glob("*.pdf")}
    assert all(content.startswith(b"%PDF") for content in files.values())
    assert sum(name.startswith("matrix-") for name in files) == 16
    assert len(files) - 16 == (tmp_path / "r.html").read_text().count("<figure>")


def render(smoke, *arguments, **env):
    return orchestrate(
        "render", smoke.run, "--source", ODD_NAMES[0], "--width", 128, *arguments, env=env
    )


def test_render_shows_every_robot_moving(smoke, tmp_path):
    task = ["--task", "follow_path:FollowPath"]
    done = render(smoke, *task, "--failed", "--delay", 0.3, "--output", tmp_path / "a.gif")
    assert done.returncode == 0, done.stderr
    with Image.open(tmp_path / "a.gif") as gif:
        first = np.array(gif.convert("RGB"))
        gif.seek(20)
        later = np.array(gif.convert("RGB"))
    assert first.shape == (96, 3 * 128, 3)
    assert all(panel.any() for panel in np.hsplit(first != later, 3))
    assert (
        render(smoke, *task, "--target", ODD_NAMES[2], "--output", tmp_path / "a.mp4").returncode
        == 0
    )
    assert imageio_ffmpeg.count_frames_and_secs(str(tmp_path / "a.mp4"))[0] > 40


def test_without_opengl_it_says_what_to_install(smoke, tmp_path):
    done = render(smoke, "--task", "gutter", "--output", tmp_path / "a.gif", MUJOCO_GL="disable")
    assert done.returncode == 2
    assert "libosmesa6" in done.stderr
