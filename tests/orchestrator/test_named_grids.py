"""Several grids in one run: their names, their files, and what must never be lost."""

import json

import pandas as pd
import pytest

from orchestrator import execution
from orchestrator.errors import BadInputError
from orchestrator.runs.grid_names import check_name
from orchestrator.store.steps import Store
from orchestrator.store.tables import from_parquet
from orchestrator.studies import list_grids, load_table, open_run
from tests.orchestrator.made_up import identification, output, transfers
from tests.support import in_process, planned

SIZE = "bases.vae.latent_size"
SMALL = {"robots": ("panda", "ur10"), "seeds": [0]}


@pytest.fixture(autouse=True)
def drawn(monkeypatch):
    """The names of the grids whose reports were drawn. Plots are slow, so a page is its name."""
    names = []

    def draw(run):
        names.append(run.record.name)
        return run.record.name.encode()

    monkeypatch.setattr(execution, "_draw", draw)
    return names


@pytest.fixture(params=["folder", "s3"])
def anywhere(request, tmp_path):
    if request.param == "s3":
        request.getfixturevalue("minio")
    return "s3://runs/paper" if request.param == "s3" else str(tmp_path / "run")


def finish(grid, name=""):
    grid.commit()
    return execution.add_finished_grid(Store(grid.location), grid.record(name))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_later_grids_hide_nothing_of_the_first(anywhere, capsys):
    read = Store(anywhere).storage.read
    first = finish(transfers(anywhere, **SMALL), "first")
    tables = {name: table.rows for name, table in first.tables().items()}
    files = {name: read(f"grids/first/{name}") for name in ("results.parquet", "report.html")}
    finish(transfers(anywhere, tasks=["wipe"], sweep={SIZE: [2, 4]}, **SMALL), "second")
    finish(identification(anywhere), "physics")
    third = transfers(anywhere, delays=[0.5], **SMALL)
    third.store("third", without=[cell["key"] for cell in third.cells[1:]])
    assert output(capsys, "gc", anywhere) == ""

    for name, rows in tables.items():
        pd.testing.assert_frame_equal(load_table(anywhere, name, "FIRST"), rows)
    assert {name: read(f"grids/first/{name}") for name in files} == files
    assert set(from_parquet(read("results.parquet"))["grid"]) == {"physics"}
    assert (read("report.html"), read("alignments.parquet")) == (b"physics", None)
    listed = json.loads(output(capsys, "list", anywhere, "--json"))
    assert [(grid["name"], grid["done"], grid["pending"]) for grid in listed] == [
        ("third", 1, 3),
        ("physics", 9, 0),
        ("second", 8, 0),
        ("first", 4, 0),
    ]
    assert (listed[2]["differs"], listed[3]["differs"]) == ({SIZE: [2, 4]}, {SIZE: 6})
    assert f"{SIZE}=2,4" in output(capsys, "list", anywhere)
    assert json.loads(output(capsys, "status", anywhere, "--json"))["pending"] == 3
    assert json.loads(output(capsys, "status", anywhere, "--json", "--grid", "first"))["done"] == 8

    joined = load_table(anywhere, grid="all")
    sizes = {"first": 4, "second": 8, "physics": 6, "third": 1}
    assert joined.groupby("grid").size().to_dict() == sizes
    assert set(joined.query("grid == 'first'")[SIZE]) == {6}
    for format_name in ("md", "csv", "json", "latex"):
        assert "physics" in output(
            capsys, "export", anywhere, "--grid", "all", "--format", format_name
        )


def test_the_same_grid_again_keeps_its_name_and_rewrites_nothing(tmp_path, drawn):
    name = finish(transfers(tmp_path, **SMALL)).record.name
    other = finish(transfers(tmp_path, tasks=["wipe"], **SMALL)).record.name
    written = (tmp_path / "grids" / name / "results.parquet").stat().st_mtime_ns
    assert finish(transfers(tmp_path, **SMALL)).record.name == name != other
    assert list(list_grids(tmp_path)["name"]) == drawn == [name, other]
    assert (tmp_path / "grids" / name / "results.parquet").stat().st_mtime_ns == written
    assert (tmp_path / "report.html").read_text() == name

    (tmp_path / "grids" / name / "results.parquet").write_bytes(b"damaged")
    (tmp_path / "grid.json").write_bytes(b"damaged")
    finish(transfers(tmp_path, **SMALL))
    assert len(pd.read_parquet(tmp_path / "grids" / name / "results.parquet")) == 4


def test_a_name_used_again_loses_nothing(tmp_path, capsys):
    for task in ("catch", "wipe", "stack"):
        finish(transfers(tmp_path, tasks=[task], **SMALL), "Paper" if task == "catch" else "paper")
    assert output(capsys, "gc", tmp_path) == ""
    for name, task in {"Paper": "stack", "Paper.1": "catch", "Paper.2": "wipe"}.items():
        stored = pd.read_parquet(tmp_path / "grids" / name / "results.parquet")
        pd.testing.assert_frame_equal(stored, load_table(tmp_path, grid=name))
        assert set(stored["task"]) == {task}


@pytest.mark.parametrize("name", ["", "All", "../up", "a/b", ".hidden", "a b", "x.json", "x" * 61])
def test_a_name_must_suit_a_folder(name):
    with pytest.raises(BadInputError, match="cannot be named"):
        check_name(name)


def test_gc_forgets_a_grid_but_not_the_steps_that_it_shares_or_a_users_files(tmp_path, capsys):
    finish(transfers(tmp_path, tasks=["catch", "wipe"], **SMALL), "both")
    kept = finish(transfers(tmp_path, **SMALL), "kept")
    mine = [tmp_path / "grids/both/notes.txt", tmp_path / f"files/my-copy-of.train-{'0' * 20}"]
    for path in mine:
        path.write_text("mine")
    assert in_process(capsys, "gc", tmp_path, "--forget", "kept")[0] == 2
    listed = output(capsys, "gc", tmp_path, "--only-latest", "--dry-run")
    assert output(capsys, "gc", tmp_path, "--forget", "both") == listed
    assert list(list_grids(tmp_path)["name"]) == ["kept"]
    assert kept.store.committed() == kept.record.steps.keys()
    assert all(path.exists() for path in mine)


def test_gc_removes_nothing_while_a_record_is_damaged(tmp_path, capsys):
    finish(transfers(tmp_path, tasks=["wipe"], **SMALL), "old")
    finish(transfers(tmp_path, **SMALL), "new")
    (tmp_path / "grids/old/grid.json").write_text("{")
    before = contents(tmp_path)
    code, _, err = in_process(capsys, "gc", tmp_path)
    assert (code, "grids/old/grid.json" in err, contents(tmp_path)) == (2, True, before)


@pytest.mark.parametrize(
    "name",
    ["results.parquet", "report.html", "grid.json", "relevance.parquet", "grids/mine/grid.json"],
)
def test_out_at_a_users_files_is_refused_and_changes_nothing(name, tmp_path, capsys):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text("{}")
    before = contents(tmp_path)
    with pytest.raises(BadInputError, match=f"is not a run.* your {name.partition('/')[0]}"):
        execution.run_plan(planned(preset="smoke", tasks="gutter"), Store(tmp_path), None, [])
    code, _, err = in_process(capsys, "full-grid", "--dry-run", "--out", tmp_path)
    assert (code, "is not a run" in err) == (2, True)
    assert contents(tmp_path) == before


def test_out_beside_a_users_other_files_keeps_them(anywhere):
    storage = Store(anywhere).storage
    storage.write("report.html", b"mine")
    with pytest.raises(BadInputError, match="is not a run"):
        finish(transfers(anywhere, **SMALL))
    storage.delete("report.html")
    storage.write("notes.txt", b"mine")
    finish(transfers(anywhere, **SMALL))
    # A file that they put there later, under a name that only another study writes.
    storage.write("relevance.parquet", b"mine")
    finish(transfers(anywhere, tasks=["wipe"], **SMALL))
    assert storage.read("notes.txt") == storage.read("relevance.parquet") == b"mine"


def test_every_row_leads_to_its_settings(tmp_path):
    grid = transfers(tmp_path, sweep={SIZE: [2, 4]}, **SMALL)
    points = [
        {"preset": "standard", "bases": {"vae": {"latent_size": n}}, "steps": n * n} for n in (2, 4)
    ]
    grid.commit()
    record = grid.record().model_copy(update={"points": points})
    execution.add_finished_grid(Store(tmp_path), record)
    rows = load_table(tmp_path).merge(load_table(tmp_path, "settings"), on=["grid", SIZE])
    assert len(rows) == 8 and (rows["steps"] == rows[SIZE] ** 2).all()
    assert all((tmp_path / "steps" / f"{key}.json").exists() for key in rows["key"])
    assert open_run(tmp_path).record.fixed_settings == {"preset": "standard", "bases": {"vae": {}}}
