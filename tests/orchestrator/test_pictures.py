"""The report in a browser, its plots as files, and videos."""

import re

import imageio_ffmpeg
import numpy as np
import pandas as pd
import pytest
import yaml
from matplotlib.colors import to_rgb
from PIL import Image
from playwright.sync_api import sync_playwright

from orchestrator.report.page import Report
from orchestrator.report.trends import sweep_plots
from orchestrator.transfer.report.bases_plots import error_plots
from orchestrator.transfer.report.heat_tables import HeatTable
from orchestrator.transfer.results import Run
from tests.orchestrator.made_up import identification, output, transfers
from tests.support import ODD_NAMES, orchestrate, planned, require

READ_CELLS = """() => [...document.querySelectorAll('td[data-source]')].map(cell => (
    {...JSON.parse(cell.closest('table').dataset.axes), ...cell.dataset,
     shown: Number(cell.querySelector('b').textContent)}))"""
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
SIZE = "bases.vae.latent_size"


@pytest.fixture
def browse():
    """Opens a report on a narrow screen, and checks that it works offline and fits."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=require("chromium"), args=QUIET)

        def open_page(path):
            page = browser.new_page(viewport={"width": 380, "height": 800})
            problems, requests = [], []
            page.on("console", problems.append)
            page.on("pageerror", problems.append)
            page.on("request", requests.append)
            page.goto(path.as_uri())
            assert problems == []
            assert [r.url for r in requests if not r.url.startswith("data:")] == [path.as_uri()]
            assert page.locator("script").count() == 0
            assert set(ODD_NAMES) <= set(page.locator("th").all_text_contents())
            assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
            assert page.evaluate("document.documentElement.scrollWidth") <= 380
            return page

        yield open_page


def test_a_sweeps_report_opens_with_the_summary_and_shows_every_cell(browse, tmp_path, capsys):
    run = transfers(tmp_path, tasks=["wipe"], robots=ODD_NAMES, sweep={SIZE: [2, 8]}).store()
    output(capsys, "report", tmp_path)
    page = browse(tmp_path / "report.html")
    assert page.locator("table").first.locator("caption").text_content().startswith("Summary")
    shown = pd.DataFrame(page.evaluate(READ_CELLS)).set_index([SIZE, "source", "target"])["shown"]
    means = 100 * run.results.groupby([SIZE, "source", "target"])["success_rate"].mean()
    assert shown.to_dict() == pytest.approx(means.to_dict(), abs=0.051)
    assert shown.nunique() > 10
    captions = page.locator("figcaption").all_text_contents()
    for quantity in ("success", "dirt left", "reconstruction error"):
        (caption,) = [c for c in captions if c.startswith(f"Mean {quantity} against {SIZE}")]
        assert "Each band is the 95% interval" in caption
    assert {"dirt left (g)", "strokes", "confidence"} <= set(page.locator("th").all_text_contents())


def test_a_real_runs_report_has_every_section_and_settings_that_repeat_it(
    browse, smoke, tmp_path, monkeypatch
):
    page, record = browse(smoke.run / "report.html"), Run.open(smoke.run).record
    assert len(page.evaluate(READ_CELLS)) == len(record.cells)
    sections = page.locator("h2").all_text_contents()
    assert {"Delay", "Methods", "Learning", "Latent space", "Gutter"} <= set(sections)
    (tmp_path / "again.yaml").write_text(page.locator("#settings").text_content())
    monkeypatch.chdir(smoke.folder)
    assert planned(config=tmp_path / "again.yaml").steps.keys() == record.steps.keys()


def test_a_sweeps_plot_draws_the_summary(tmp_path):
    sweep = {SIZE: [8, 2], "train.module.hidden": [[64, 64], [8]]}
    run = transfers(tmp_path, sweep=sweep).store(files=False)
    by_size, by_layers = (plot.figure.axes[0] for plot in sweep_plots(run))
    rows = run.tables()["summary"].rows.query("`train.module.hidden` == '[8]'").sort_values(SIZE)
    np.testing.assert_allclose(
        by_size.lines[1].get_xydata(), rows[[SIZE, "success_rate"]].astype(float) * [1, 100]
    )
    band = by_size.collections[1].get_paths()[0].vertices[:, 1] / 100
    assert (band.min(), band.max()) == pytest.approx((rows["ci_low"].min(), rows["ci_high"].max()))
    assert [label.get_text() for label in by_layers.get_xticklabels()] == ["[64,64]", "[8]"]


def test_a_sweep_of_one_setting_at_a_time_has_a_line_along_each(tmp_path):
    grid = transfers(tmp_path, seeds=[0], sweep={SIZE: [2, 4], "evaluation.payload": [0, 1]})
    for entries in (grid.cells, grid.details["bases"]):
        entries[:] = [e for e in entries if (e[SIZE], e["evaluation.payload"]) != (4, 1)]
    run = grid.store(files=False)
    plots = [*sweep_plots(run), *error_plots(run)]
    assert len(plots) == 2 + 2
    for plot in plots:
        assert [len(line.get_xdata()) for line in plot.figure.axes[0].lines] == [2]


def test_the_report_names_the_versions_that_made_the_steps_and_repeats_the_sweep(tmp_path):
    grid = identification(tmp_path, seeds=[0], sweep={"identifier.rounds": [1, 2]})
    grid.commit(without=[grid.cells[0]["key"]])
    grid.versions = {"mujoco": "4.3.0"}
    page = Report(grid.store()).html()
    assert "mujoco 4.2.0 (5 steps) and 4.3.0 (1 step)" in page
    assert grid.record().versions["mujoco"] not in re.sub(r'src="[^"]*"', "", page)
    assert "Mean return against identifier.rounds" in page
    assert yaml.safe_load(re.search(r'(?s)"settings">(.*?)<', page)[1])["sweep"] == grid.sweep


def test_the_heat_maps_colours_tell_high_rates_apart():
    def lightness(rate):
        return np.dot(to_rgb(re.search("#[0-9a-f]{6}", HeatTable.style(rate))[0]), [0.3, 0.6, 0.1])

    assert lightness(1.0) - lightness(0.93) > 0.25
    assert (np.diff([lightness(rate) for rate in (0, 0.5, 0.8, 0.93, 0.97, 1)]) > 0.08).all()


@pytest.mark.parametrize("kept", [0, 1])
def test_an_unfinished_run_has_a_report(kept, tmp_path):
    grid = transfers(tmp_path, methods=("latent", "scratch"), seeds=[0], sweep={SIZE: [2, 4]})
    missing = [cell["key"] for cell in grid.cells[kept:]] if kept else grid.steps
    page = Report(grid.store(without=missing)).html()
    assert "This run is unfinished" in page
    assert page.count("data-source=") == kept


def test_each_plot_is_also_a_file(tmp_path, capsys):
    transfers(tmp_path / "run", delays=(0.0, 0.1), seeds=[0]).store()
    arguments = ["--output", tmp_path / "r.html", "--figures", tmp_path, "--figure-format", "PDF"]
    output(capsys, "report", tmp_path / "run", *arguments)
    files = {path.stem: path.read_bytes() for path in tmp_path.glob("*.pdf")}
    assert all(content.startswith(b"%PDF") for content in files.values())
    assert sum(name.startswith("matrix-") for name in files) == 2
    assert len(files) - 2 == (tmp_path / "r.html").read_text().count("<figure>") > 2


def render(smoke, *arguments, **env):
    return orchestrate(
        "render", smoke.run, "--source", ODD_NAMES[0], "--width", 128, *arguments, env=env
    )


def test_render_shows_every_robot_moving(smoke, tmp_path):
    task = ["--task", "follow_path:FollowPath", "--trust-code"]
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
