"""A grid's tables, and each format that they are written in."""

import json
import re
import subprocess

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt

from orchestrator.runs.columns import percent
from orchestrator.runs.export import latex
from orchestrator.runs.text_table import TextTable
from orchestrator.studies import load_table, open_run
from tests.orchestrator.made_up import identification, output, transfers, varied_rate
from tests.support import ODD_NAMES, in_process, require

SIZE, PAYLOAD = "bases.vae.latent_size", "evaluation.payload"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """A sweep with names that every format must escape."""
    folder = tmp_path_factory.mktemp("sweep")
    sweep = {SIZE: [2, 4], PAYLOAD: [0, 0.5]}
    options = {"robots": ODD_NAMES, "seeds": range(2), "sweep": sweep}
    transfers(folder, tasks=("wipe", "a_b:C"), **options).store("paper")
    return folder


@pytest.fixture
def export(run, capsys, tmp_path):
    def write(name, *arguments):
        output(capsys, "export", run, "--output", tmp_path / name, *arguments)
        return tmp_path / name

    return write


def test_a_failed_episode_is_never_rounded_away():
    assert (percent(0.9996), percent(1.0)) == ("99.9", "100.0")


def test_each_row_has_its_own_cells_figures_swept_values_and_measures(run):
    results = load_table(run)
    cells = [{k: v for k, v in c.items() if k != "key"} for c in open_run(run).record.cells]
    assert list(results["success_rate"]) == list(map(varied_rate, cells))
    assert results["success_rate"].nunique() > 20
    assert list(results[PAYLOAD]) == [cell[PAYLOAD] for cell in cells]
    assert (results["ci_low"] < results["success_rate"]).all()
    wiped = results[results["task"] == "wipe"]
    np.testing.assert_allclose(wiped["dirt_left"], 1 - wiped["success_rate"])
    assert results["dirt_left"].count() == len(wiped)
    # A measure that is named like an axis does not replace it.
    assert (set(wiped["seed"]), set(wiped["measure.seed"])) == ({0, 1}, {0.5})


def test_a_matrix_averages_seeds_and_owns_up_to_failed_ones(tmp_path):
    grid = transfers(tmp_path, lambda cell: 0.5 + 0.01 * cell["seed"], robots=["a"], seeds=range(4))
    lost = grid.cells[-1]["key"]
    stored = grid.store(without=[lost])
    stored.store.record_failure(lost, "out of memory")
    for table in ("results", "summary"):
        (text,) = stored.tables()[table].texts()
        assert text.rows[0][1] == "51.0 [42.2, 59.8] (1 failed)"
    assert list(stored.results["error"]) == ["", "", "", "out of memory"]


def test_episodes_and_curves_are_tables(run):
    results, episodes = load_table(run), load_table(run, "episodes")
    axes = ["task", "source", "target", "seed", SIZE, PAYLOAD]
    assert list(episodes.groupby(axes, sort=False)["success"].sum()) == list(results["successes"])
    assert (episodes["episode"].max(), "trace" in episodes) == (199, False)
    curves = load_table(run, "curves")
    # The payloads share their trainings.
    assert len(curves) == 3 * len(results.drop_duplicates(["task", "source", "seed", SIZE]))
    assert (set(curves[SIZE]), curves[PAYLOAD].count()) == ({2, 4}, 0)


def test_the_methods_table_has_intervals_needs_and_costs(tmp_path):
    def rate(cell):
        return {"zero-shot": 0.6, "fine-tuned": 0.9}[cell["stage"]] - cell["delay_s"]

    options = {"methods": ("latent", "scratch"), "delays": (0.3, 0.0), "finetune": True}
    stored = transfers(tmp_path, rate, **options).store()
    rows = stored.tables()["methods"].rows.set_index("method")
    figures = ["zero_shot_mean", "final_mean", "target_steps", "bases_cpu_s", "training_cpu_s"]
    np.testing.assert_allclose(rows.loc["latent", figures].astype(float), [0.6, 0.9, 500, 6, 48])
    np.testing.assert_allclose(
        rows.loc["scratch", figures].astype(float), [np.nan, 0.6, 3000, 0, 30]
    )
    text = stored.terminal_text()
    assert text.startswith("Summary") and text.count("source \\ target") == 1
    assert re.search(r"the data of latent +60\.0 \[\d+\.\d, \d+\.\d\] +90\.0 \[", text)


def test_the_alignments_table_has_any_scalar_figure_and_only_the_settings_that_matter(run):
    table = open_run(run).tables()["alignments"]
    assert set(table.rows["confidence"]) == {0.75}
    (text,) = table.texts()
    assert text.header == [
        "robot",
        SIZE,
        "cross-decoding error",
        "reconstruction error",
        "confidence",
    ]
    assert text.rows[0][2].startswith("0.301 [")


def test_identify_gives_each_sweep_point_its_own_last_round(tmp_path):
    identification(tmp_path, sweep={"identifier.rounds": [1, 3]}).store()
    summary = load_table(tmp_path, "summary").query("method == 'up-osi'")
    assert dict(zip(summary["identifier.rounds"], summary["mean_return"], strict=True)) == {
        1: 101,
        3: 301,
    }
    assert len(load_table(tmp_path, "identifier")) == 3 * (1 + 3)


@pytest.mark.parametrize("study", [transfers, identification])
def test_a_grid_that_has_not_begun_has_empty_tables(study, tmp_path, capsys):
    grid = study(tmp_path, sweep={SIZE: [2, 4]})
    for name in grid.store(without=grid.steps).tables().keys() - {"settings"}:
        output(capsys, "export", tmp_path, "--table", name)
        rows = output(
            capsys, "export", tmp_path, "--table", name, "--format", "csv", "--grid", "all"
        )
        assert len(rows.splitlines()) == 1


def test_rows_are_the_same_in_every_format(run, export):
    results = load_table(run)
    pd.testing.assert_frame_equal(pd.read_parquet(export("a.parquet")), results)
    from_json, from_csv = (
        pd.DataFrame(json.loads(export("a.json").read_text())),
        pd.read_csv(export("a.csv")),
    )
    for other in (from_json, from_csv):
        assert list(other) == list(results)
        np.testing.assert_allclose(other["mean_return"], results["mean_return"])
    assert set(from_json["target"]) == set(ODD_NAMES)
    assert set(from_csv["target"]) == {"<script>", "a_b&c|d", "'=1+1"}


@pytest.mark.parametrize(
    "arguments",
    [
        "export --output x.xlsx",
        "export --output x.json --format csv",
        "export --output RUN/grid.json",
        "export --output RUN/grids/paper/grid.json",
        "compare --by evaluation.payload --output x.pdf",
        "report --output x.pdf",
    ],
)
def test_an_output_that_would_mislead_or_do_harm_is_refused(
    arguments, run, capsys, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    command, *options = arguments.replace("RUN", str(run)).split()
    code, _, err = in_process(capsys, command, run, *options)
    assert (code, "cannot write" in err, list(tmp_path.iterdir())) == (2, True, [])


def test_markdown_keeps_names_as_text(run, capsys):
    html = MarkdownIt().enable("table").render(output(capsys, "export", run, "--format", "MD"))
    assert "<script>" not in html
    for name in ("&lt;script&gt;", "a_b&amp;c|d", "=1+1"):
        assert f">{name}</th>" in html


def test_latex_compiles_with_a_caption_and_a_label_for_each_table(export, tmp_path):
    text = (
        export("tables.tex").read_text() + export("summary.tex", "--table", "summary").read_text()
    )
    assert r"a\_b\&c\textbar{}d" in text
    labels = re.findall(r"\\label\{(tab:paper-.*)\}", text)
    assert len(set(labels)) == text.count(r"\caption{") == text.count(r"\begin{tabular}") == 13
    # More floats than LaTeX can hold back, and a table longer than a page.
    tables = [TextTable("same", ["a"], [["b"]] * rows) for rows in (100, *[3] * 70)]
    (tmp_path / "many.tex").write_text(latex(tables, ""))
    body = r"\input{tables}\input{summary}\input{many}"
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}\end{{document}}"
    )
    command = [require("pdflatex"), "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert "too large" not in done.stdout
    assert labels[-1] in (tmp_path / "paper.aux").read_text()
