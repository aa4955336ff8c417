"""Users' own tasks, methods and aligners: their keys, their files, their mistakes, and trust."""

import importlib
import json
import shutil
import sys
from collections import Counter

import pytest
import torch

from orchestrator.api import load_policy, make_env
from orchestrator.errors import BadInputError
from orchestrator.inputs.configuration import Request
from orchestrator.runs.dry_run import dry_run_text
from orchestrator.runs.planning import plan_grid
from orchestrator.store.weights import load_trained
from orchestrator.study_list import STUDIES
from tests.support import ROOT, compute, planned

SMALL = {"preset": "smoke", "robots": "panda", "delays": 0, "delay_modes": "unaware"}
TASK = """
from pathlib import Path
import numpy as np
from envs.data import Data
from envs.task import Task

class Near(Task):
    class Settings(Data):
        margin: float = 0.0

    steps = 3
    {files}
    def reset(self, rng):
        {reset}
    def observe(self):
        return {{"tool": self.simulation.tool_position}}
    def reward(self):
        return np.zeros(self.count)
    def success(self):
        return np.full(self.count, self.radius + self.settings.margin > 1)
"""
READERS = {
    "listed": (
        "files = ('radius.txt',)",
        "self.radius = np.loadtxt(Path(__file__).parent / 'radius.txt')",
    ),
    "unlisted": ("", "self.radius = float(Path(__file__).with_name('radius.txt').read_text())"),
    "relative": ("", "self.radius = np.loadtxt('radius.txt')"),
    "above": ("files = ('../data',)", "self.radius = np.loadtxt('../data/radius.txt')"),
    "absolute": ("", "self.radius = np.loadtxt('{top}/data/' + 'radius.txt')"),
    "arrow": (
        "",
        "import pyarrow.csv as c; self.radius = float(c.read_csv(Path(__file__).with_name("
        "'radius.csv')).column_names[0]) if Path(__file__).with_name('radius.csv').exists() else 0",
    ),
    "same name as a helper's": (
        "",
        "import lab_reader; self.radius = np.loadtxt('radius.txt') + lab_reader.ZERO",
    ),
    "helper": ("", "from lab_helper import RADIUS; self.radius = RADIUS"),
    "dynamic": ("", "import importlib; self.radius = importlib.import_module('lab_helper').RADIUS"),
}


@pytest.fixture
def lab(tmp_path, monkeypatch):
    """A user's folder, with another on the Python path."""
    for name in ("lab", "data", "path"):
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "lab")
    monkeypatch.syspath_prepend(tmp_path / "path")
    return tmp_path / "lab"


def write_task(lab, reader="listed", radius=0):
    files, reset = READERS[reader]
    (lab / "near.py").write_text(TASK.format(files=files, reset=reset.format(top=lab.parent)))
    for folder in (lab, lab.parent / "data"):
        (folder / "radius.txt").write_text(str(radius))
    (lab / "radius.csv").write_text(f"{radius}\n1\n")
    (lab.parent / "path" / "radius.txt").write_text("0")
    (lab.parent / "path" / "lab_reader.py").write_text(
        "import numpy\nZERO = numpy.loadtxt(__file__.replace('lab_reader.py', 'radius.txt'))"
    )
    (lab.parent / "path" / "lab_helper.py").write_text(f"RADIUS = {radius}")


def near(*assignments, **flags):
    return planned(*assignments, tasks="near:Near", methods="cartesian", **SMALL | flags)


def success(run):
    return run.tables()["results"].rows["success_rate"].tolist()


@pytest.mark.parametrize("reader", READERS)
def test_an_edit_of_what_a_task_reads_gives_the_new_result(reader, lab, monkeypatch):
    rates = []
    for radius in (0, 2):
        write_task(lab, reader, radius)
        plan = near()
        with monkeypatch.context() as elsewhere:
            if reader != "absolute":
                for file in [*lab.parent.glob("*/radius.*"), *lab.parent.glob("*/*.py")]:
                    file.unlink()
            elsewhere.chdir(lab.parent / "path")
            rates += success(compute(plan, lab.parent / "run"))
    assert rates == [0, 1]


def test_a_comment_changes_no_key_and_a_dry_run_names_an_edit(lab):
    write_task(lab)
    store = compute(near(), "run").store
    (lab / "near.py").write_text("# Mine.\n" + (lab / "near.py").read_text())
    assert near().steps.keys() <= store.committed()
    write_task(lab, radius=2)
    assert "1 train: the code or data of near:Near changed" in dry_run_text(near(), store)


def test_one_process_gets_the_edited_code_and_keeps_its_own_imports(lab):
    def succeeds():
        environment = make_env("near:Near")
        environment.reset(seed=0)
        return [environment.step(0 * environment.action_space.sample()) for _ in range(3)][-1][4]

    write_task(lab, "helper", 0)
    mine = importlib.import_module("lab_helper")
    assert not succeeds()["is_success"]
    write_task(lab, "helper", 2)
    assert succeeds()["is_success"]
    assert sys.modules.pop("lab_helper") is mine
    assert "near" not in sys.modules


def test_hidden_files_and_a_tasks_own_outputs_are_not_stored(lab):
    write_task(lab)
    (lab / ".token").write_text("a secret")
    reads = "Path(__file__).with_name('log').write_text(str(rng.random())); "
    reads += f"Path({str(lab)!r}, '.token').read_text(); self.radius ="
    (lab / "near.py").write_text((lab / "near.py").read_text().replace("self.radius =", reads))
    (files,) = near().uploads.values()
    assert list(json.loads(files["code.json"])["files"]) == ["radius.txt"]


def test_a_tasks_options_are_set_and_swept(lab):
    write_task(lab)
    assert success(compute(near(sweeps=["near.margin=0,5"]), "run")) == [0, 1]
    with pytest.raises(BadInputError, match=r"near\.margin cannot be 'wide'"):
        near("near.margin=wide")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("np.zeros(self.count)", "np.zeros(self.cuont)", r"near\.py, line 18: AttributeError"),
        ("steps = 3", "steps = = 3", r"near\.py, line 11: SyntaxError"),
        (
            "np.full(self.count, self.radius + self.settings.margin > 1)",
            "np.full(self.count, np.nan)",
            r"line 19: .*success",
        ),
        ("steps = 3", "steps = 3; delays = (0.15,)", "0.15 s is not a valid delay"),
        ("np.zeros(self.count)", "np.random.rand(self.count)", "draw from `rng` alone"),
        ("def reward", "def prize", r"line 7: TypeError.*abstract.*reward"),
        ("files = ('radius.txt',)", "files = ('absent.txt',)", r"absent\.txt, which is not there"),
        (
            "steps = 3",
            "steps = 3; scene = '<include file=\"radius.xml\"/>'",
            "list the files that it reads",
        ),
    ],
)
def test_a_mistake_in_a_task_shows_in_the_plan_with_its_line(old, new, message, lab):
    write_task(lab)
    (lab / "radius.xml").write_text('<mujoco><include file="inner.xml"/></mujoco>')
    (lab / "inner.xml").write_text("<mujoco><worldbody/></mujoco>")
    (lab / "near.py").write_text((lab / "near.py").read_text().replace(old, new))
    with pytest.raises(BadInputError, match=message):
        near()


def test_stored_code_runs_only_if_it_is_the_users_own_or_trusted(lab, monkeypatch):
    write_task(lab)
    marker, task = lab.parent / "ran", lab / "near.py"
    task.write_text(task.read_text() + f"\nPath({str(lab.parent)!r}, 'ran').touch()")
    run = compute(near(), lab.parent / "run")
    cell = run.manifests[run.record.cells[0]["key"]]

    def runs(trust_code=False):
        from orchestrator.transfer.step_inputs import StepInputs

        marker.unlink(missing_ok=True)
        try:
            return bool(StepInputs.of(run.store, cell, trust_code).task)
        except BadInputError as error:
            assert "--trust-code" in str(error) and not marker.exists()
            return False

    assert runs()
    (lab / "radius.txt").write_text("7")
    assert not runs()
    write_task(lab)
    assert not runs()
    task.unlink()
    assert not runs()
    assert runs(trust_code=True) and marker.exists()

    request = Request(SMALL | {"tasks": "near:Near", "methods": "cartesian"})
    marker.unlink()
    with pytest.raises(BadInputError, match="--trust-code"):
        plan_grid(STUDIES["full-grid"], request, out=lab.parent / "run")
    assert not marker.exists()
    rebuilt = plan_grid(STUDIES["full-grid"], request, out=lab.parent / "run", trust_code=True)
    assert rebuilt.steps.keys() == run.record.steps.keys()


ALIGNERS = """
import numpy as np
from envs.data import Data
from pipelines.aligners import Aligner
from pipelines.alignment.pairing import pair_at

class Late(Aligner):
    class Settings(Data):
        seconds: float = 0.0

    def pair(self, first, second, vaes):
        times = [times + self.settings.seconds for times in first.times]
        return pair_at(first, second, times, np.ones(len(times)))

class Idle(Aligner):
    def loss(self, vaes, states):
        return 0 * super().loss(vaes, states)
"""
CATCH = SMALL | {"tasks": "ball-catch", "robots": "panda,ur10", "sources": "panda"}


def test_an_own_method_stands_beside_ours_and_is_keyed_by_its_code(lab):
    shutil.copy(ROOT / "examples" / "wasserstein.py", lab)
    flags = CATCH | {"methods": "linear,wasserstein:Wasserstein"}
    plan = planned("wasserstein.hidden=[8]", **flags)
    results = compute(plan, "run").tables()["results"].rows
    assert Counter(results["method"]) == {"linear": 2, "wasserstein:Wasserstein": 2}
    policy = load_policy("run", "ball-catch", "panda", "ur10", method="wasserstein:Wasserstein")
    assert policy.bases.encoder.bend[0].weight.shape == (8, 6)

    source = (lab / "wasserstein.py").read_text()
    (lab / "wasserstein.py").write_text(source.replace("(192,)", "(96,)"))
    edited = planned("wasserstein.hidden=[8]", **flags)
    assert {c["method"] for c in edited.cells if c["key"] not in plan.steps} == {
        "wasserstein:Wasserstein"
    }
    with pytest.raises(BadInputError, match="trust_code"):
        load_policy("run", "ball-catch", "panda", "ur10", method="wasserstein:Wasserstein")

    (lab / "wasserstein.py").write_text(source.replace("loss.backward()", "loss.backwards()"))
    line = source[: source.index("loss.backward()")].count("\n") + 1
    with pytest.raises(BadInputError, match=rf"wasserstein\.py, line {line}: AttributeError"):
        planned("wasserstein.steps=100000000", **flags)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("trained_on = 'sources'", "line 2: ValueError: `trained_on` is 'sources'"),
        (
            "def fit(self, a, b, data): return super().fit(a, b, data) if data.founding else 1 / 0",
            "line 3: Zero",
        ),
        ("def bases(self, robot): return Scratch().bases(robot)", "as wide on every robot"),
    ],
)
def test_a_mistake_in_a_method_shows_in_the_plan(body, message, lab):
    imports = (
        "from pipelines.methods.linear import Linear; from pipelines.methods.scratch import Scratch"
    )
    (lab / "mine.py").write_text(f"{imports}\nclass Mine(Linear):\n    {body}")
    with pytest.raises(BadInputError, match=message):
        planned(methods="mine.py:Mine", **CATCH)


def test_an_own_aligner_swaps_the_pairing_or_the_loss(lab):
    (lab / "mine.py").write_text(ALIGNERS)
    flags = CATCH | {"robots": "panda", "align": "time,mine:Late,mine:Idle"}
    run = compute(planned("bases.largest_error=9", sweeps=["late.seconds=0,0.3"], **flags), "run")
    errors = {
        (entry["alignment"], entry["late.seconds"]): run.manifests[entry["key"]].figures[
            "cross_decoding_error"
        ]["second"]
        for entry in run.record.details["bases"]
    }
    assert (
        errors["time", 0]
        == errors["mine:Late", 0]
        < errors["mine:Late", 0.3]
        < errors["mine:Idle", 0]
    )


@pytest.mark.parametrize("frozen", [False, True])
def test_freeze_naive_keeps_the_sources_hidden_layers(frozen, tmp_path):
    run = compute(planned(f"freeze_naive={frozen}", methods="naive", **CATCH), tmp_path)
    source, tuned = (
        load_trained(run.store.read(manifest, "module.safetensors")).module
        for manifest in run.manifests.values()
        if manifest.stage in ("train", "finetune")
    )
    pairs = zip(source.hidden_layers(), tuned.hidden_layers(), strict=True)
    assert [torch.equal(a.weight, b.weight) for a, b in pairs] == [frozen] * 2
