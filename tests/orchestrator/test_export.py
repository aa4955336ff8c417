import json
import subprocess

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from scipy.stats import binomtest, bootstrap

from orchestrator.runs.intervals import bootstrap_interval, wilson_interval
from orchestrator.transfer.matrices import matrix_tables, percent
from tests.support import ODD_NAMES, in_process, require


@pytest.fixture
def export(smoke, capsys, tmp_path):
    def run(name):
        assert in_process(capsys, "export", smoke.run, "--output", tmp_path / name)[0] == 0
        return tmp_path / name

    return run


@pytest.mark.parametrize(
    ("successes", "episodes"), [(0, 10), (10, 10), (1, 1), (947, 1000), (3, 8)]
)
def test_wilson_interval_matches_scipy(successes, episodes):
    expected = binomtest(successes, episodes).proportion_ci(method="wilson")
    assert wilson_interval(np.array(successes), np.array(episodes)) == pytest.approx(expected)


def test_bootstrap_interval_matches_scipy():
    values = np.random.default_rng(0).uniform(size=12)
    expected = bootstrap((values,), np.mean, method="percentile", rng=1).confidence_interval
    assert bootstrap_interval(values) == pytest.approx(expected, abs=0.015)


def test_a_failed_episode_is_never_rounded_away():
    assert (percent(0.9996), percent(1.0)) == ("99.9", "100.0")


def test_a_matrix_averages_seeds_and_owns_up_to_failed_ones(smoke):
    row = pd.read_parquet(smoke.run / "results.parquet").iloc[[0] * 3]
    table = next(matrix_tables(row.assign(seed=[0, 1, 2], success_rate=[0.5, 1.0, np.nan])))
    assert table.rows[0][1] == "75.0 [50.0, 100.0] (1 failed)"


def test_rows_are_the_same_in_every_format(smoke, export):
    results = pd.read_parquet(smoke.run / "results.parquet")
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


def test_markdown_keeps_names_as_text(smoke, capsys):
    _, text, _ = in_process(capsys, "export", smoke.run, "--format", "MD")
    html = MarkdownIt().enable("table").render(text)
    assert "<script>" not in html
    for name in ("&lt;script&gt;", "a_b&amp;c|d", "=1+1"):
        assert f">{name}</th>" in html


def test_latex_compiles(export, tmp_path):
    assert r"a\_b\&c\textbar{}d" in export("tables.tex").read_text()
    document = (
        r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{tables}\end{document}"
    )
    (tmp_path / "paper.tex").write_text(document)
    command = [require("pdflatex"), "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
