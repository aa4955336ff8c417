import os
import resource
import signal
from pathlib import Path

import pytest

from orchestrator.commands import check_output, write_output, write_outputs
from orchestrator.errors import BadInputError

STORED = ["grid.json", "grids/0123456789abcdef0123.json", "steps/a.json", "results.parquet"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in [
        *(f"run/{name}" for name in STORED),
        "in.csv",
        "recorded/a.csv",
        "new/grids/a/grid.json",
    ]:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text("old")
    Path("to-run").symlink_to("run")
    Path("to-grid.json").symlink_to("run/grid.json")
    Path("to-input.csv").symlink_to("in.csv")
    Path("hard.csv").hardlink_to("in.csv")
    Path("loop").symlink_to("loop")


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("path", "message"),
    [
        *((f"run/{name}", "keeps its own files") for name in [*STORED, "files/new.csv"]),
        *((name, "keeps its own files") for name in ["to-run/grid.json", "to-grid.json"]),
        ("new/summary.parquet", "keeps its own files"),
        *((name, "its own input") for name in ["in.csv", "to-input.csv", "hard.csv"]),
        *((name, "its own input") for name in ["run/../in.csv", "recorded/a.csv"]),
        ("x.xlsx", "not a .xlsx file; end its name in .csv or .json"),
        ("x.PDF", "not a .PDF file"),
        ("recorded", "its own input"),
        ("run", "is a folder"),
        ("in.csv/x.csv", "is not a folder"),
        ("loop", "symbolic links"),
        ("~nosuchuser/x.csv", "no home folder"),
        (f"new/{'x' * 300}.csv", "too long"),
    ],
)
def test_a_harmful_output_is_refused_and_nothing_changes(path, message):
    before, rules = contents(), ([".csv", ".json", ".parquet"], ["in.csv", "recorded"])
    with pytest.raises(BadInputError, match=message):
        check_output(Path(path), *rules)
    with pytest.raises(BadInputError, match=message):
        write_output(Path(path), b"new", *rules)
    assert contents() == before


@pytest.mark.parametrize("path", ["run/mine.CSV", "steps/grid.json", "plain", f"{'x' * 250}.csv"])
def test_other_places_are_written_and_rewritten(path):
    for content in (b"first", b"second"):
        write_output(Path(path), content, [".csv", ".json"], ["in.csv"])
        assert Path(path).read_bytes() == content


def test_links_permissions_and_pipes_stay_what_they_are():
    Path("in.csv").chmod(0o640)
    write_output(Path("to-input.csv"), b"new")
    assert (Path("in.csv").read_text(), Path("in.csv").stat().st_mode & 0o777) == ("new", 0o640)
    reader, writer = os.pipe()
    write_output(Path(f"/dev/fd/{writer}"), b"piped")
    assert os.read(reader, 10) == b"piped"


def test_a_full_disk_leaves_the_old_files_whole():
    before, limits = contents(), resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    with pytest.raises(BadInputError, match="too large"):
        try:
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
            write_outputs({Path("in.csv"): b"fits", Path("recorded/a.csv"): bytes(1000)})
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
            signal.signal(signal.SIGXFSZ, handler)
    assert contents() == before


def test_only_an_import_replaces_a_datasets_files():
    files = {Path("set/dataset.json"): b"{}", Path("set/reaching.parquet"): b"rows"}
    write_outputs(files)
    for path in files:
        with pytest.raises(BadInputError, match="part of the dataset"):
            write_output(path, b"table", [".json", ".parquet"])
    write_outputs(files)
