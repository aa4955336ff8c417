import subprocess
import sys

import pytest

from envs.data import Data
from orchestrator.inputs.configuration import Request
from orchestrator.inputs.user_yaml import parse_yaml, validate
from orchestrator.transfer.settings import PRESETS, Experiment
from tests.support import SIX_AXES, in_process, urdf

CASES = [
    ("--robots panda,kuka", "'kuka'; choose from braccio, panda"),
    ("--robots ,", "robots cannot be"),
    ("--robots planar --tasks peg-insertion", "its two joints move"),
    ("--robots a=panda,A=ur10", "two robots are named 'a'"),
    ("--robots short.urdf", "it has 3 joints"),
    ("--robots broken.yaml", "not valid YAML"),
    ("--sources ur5", "'ur5'; choose from panda, ur10, braccio"),
    ("--tasks juggle", "'juggle'; choose from pick-place"),
    ("--tasks nowhere:Task", "no module 'nowhere'"),
    ("--tasks halfdone:Half", "does not run"),
    ("--tasks halfdone:Whole", "'Whole'; choose from Half"),
    ("--methods magic", "'magic'; choose from "),
    ("--preset best", "'best'; choose from standard, smoke, paper"),
    ("--delays 0.25", "0.25 s is not a valid delay; choose a multiple of 0.1"),
    ("--delays -1", "-1 s is not a valid delay"),
    ("--delays soon", "'soon'"),
    ("--episodes 0", "episodes cannot be 0"),
    ("--seeds 1000", "the limit is 100,000"),
    ("--set train.ppo.stepz=1", "'train.ppo.stepz'; choose from steps"),
    ("--set train.ppo.steps", "KEY=VALUE"),
    ("--set bases.vae.latent_size=5", "even latent_size, not 5"),
    ("--set founders=panda,panda", "two different arms"),
    ("--config broken.yaml", "broken.yaml is not valid YAML"),
    ("--config twice.yaml", "'seeds' is given twice"),
    ("--config absent.yaml", "cannot read absent.yaml"),
    ("--out short.urdf/run", "Not a directory"),
    ("--out gs://bucket", "s3://bucket/prefix"),
    ("--set train.ppo.steps=1.5e0", "fractional part"),
    ("--set train.ppo.steps=1e999", "finite number"),
    ("--config bomb.yaml", "aliases stand for over 1 MiB"),
    ("--config merges.yaml", "aliases stand for over 1 MiB"),
    ("--config circle.yaml", "aliases stand for over 1 MiB"),
]


@pytest.mark.parametrize(("arguments", "message"), CASES)
def test_it_exits_2_with_one_message_and_starts_nothing(
    arguments, message, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "ray", None)
    (tmp_path / "broken.yaml").write_text("robots: [panda")
    (tmp_path / "twice.yaml").write_text("seeds: 1\nseeds: 2")
    levels = [f"- &a{i + 1} [{f'*a{i},' * 9}]" for i in range(12)]
    (tmp_path / "bomb.yaml").write_text("\n".join(["robots:", "- &a0 panda", *levels]))
    levels = [f"b{i}: &a{i + 1} {{<<: [{f'*a{i},' * 9}]}}" for i in range(12)]
    (tmp_path / "merges.yaml").write_text("\n".join(["a: &a0 {seeds: 1}", *levels]))
    (tmp_path / "circle.yaml").write_text("train: &a {ppo: *a}")
    (tmp_path / "short.urdf").write_text(urdf(SIX_AXES[:3]))
    (tmp_path / "halfdone.py").write_text(
        "from envs.task import Task\nclass Half(Task):\n steps = 5"
    )
    status, out, error = in_process(capsys, "full-grid", *arguments.split())
    assert (status, out, error.count("\n")) == (2, "", 1)
    assert message in error
    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize("command", ["status", "export", "report", "gc"])
def test_a_folder_without_a_run_is_refused(command, tmp_path, capsys):
    status, _, error = in_process(capsys, command, tmp_path)
    assert status == 2
    assert "holds no run" in error


PICK = "--task gutter --source panda"
PATHS = [
    *(f"full-grid --{option} @" for option in ("robots", "config", "out")),
    *(f"identify --{option} @" for option in ("config", "out")),
    *(f"{command} @" for command in ("status", "export", "report", "gc", "robot check")),
    *("export . --output @", "report . --output @", "report . --figures @"),
    *(f"render . {PICK} --output @", f"policy export . {PICK} --target ur10 --output @"),
    *("dataset goals --robot @", "dataset goals --robot panda --output @"),
    "dataset import @ --robot panda --output set",
    "dataset import a.csv --robot panda --output @",
]


@pytest.mark.parametrize("command", PATHS)
@pytest.mark.parametrize(
    ("path", "cause"), [("~nosuchuser/a.urdf", "no home folder"), (f"{'a' * 300}.urdf", "too long")]
)
def test_an_impossible_path_is_refused_wherever_it_is_given(
    command, path, cause, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    status, _, error = in_process(capsys, *command.replace("@", path).split())
    assert (status, error.count("\n")) == (2, 1)
    assert cause in error
    assert not any(tmp_path.iterdir())


def test_help_imports_neither_torch_nor_ray():
    script = (
        "import sys; from orchestrator.cli import app;"
        "app(['full-grid', '--help'], standalone_mode=False);"
        "print({'torch', 'ray', 'pandas'} & set(sys.modules))"
    )
    out = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert "--delay-modes" in out
    assert out.endswith("set()\n")


def test_a_dry_run_imports_no_library_for_training_or_tables(tmp_path):
    script = (
        "import sys; from orchestrator.cli import app;"
        "app(['full-grid', '--dry-run'], standalone_mode=False);"
        "print({'torch', 'ray', 'pandas'} & set(sys.modules))"
    )
    out = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert "234 cells" in out
    assert out.endswith("set()\n")


def settings_of(*assignments, config=None, **flags):
    request = Request(flags, config, assignments)
    (point,) = request.points(Experiment, lambda given: [PRESETS[given.get("preset", "standard")]])
    return point.settings


def test_flags_win_over_set_over_the_file_over_the_preset(tmp_path):
    config = tmp_path / "grid.yaml"
    config.write_text("preset: smoke\nseeds: 2\nseed: 2\nepisodes: 2\ntrain: {ppo: {epochs: 3}}")
    experiment = settings_of("seeds=3", "seed=3", config=config, seeds=4)
    assert (experiment.seeds, experiment.seed, experiment.episodes) == (4, 3, 2)
    assert (experiment.train.ppo.epochs, experiment.train.ppo.steps) == (3, 800)


def test_settings_as_people_type_them(tmp_path):
    config = tmp_path / "grid.yaml"
    text = "Delay-Modes: Unaware , AWARE,\r\n\r\nDELAYS: 0.30\r\nTrain.PPO.learning-rate: 1e-3\r\n"
    config.write_bytes(text.encode("utf-8-sig"))
    clean = {
        "delay_modes": ["unaware", "aware"],
        "delays": [0.3],
        "train": {"ppo": {"learning_rate": 0.001}},
    }
    assert settings_of(config=config) == settings_of(**clean)


def test_integers_and_lists_as_people_type_them():
    typed = ["train.ppo.steps=1e6", "train.module.hidden=64, 32", "bases.vae.hidden=8", "seed=010"]
    experiment = settings_of(*typed)
    assert (experiment.train.ppo.steps, experiment.seed) == (1_000_000, 10)
    assert (experiment.train.module.hidden, experiment.bases.vae.hidden) == ((64, 32), (8,))

    class PlugIn(Data):
        draws: int | None
        sizes: list[int]
        box: tuple[float, int]
        groups: dict[str, tuple[int, ...]]
        label: str

    text = "draws: 2.5E3\nsizes: &s 1e2,3\nbox: 0.5,1e1\ngroups: {a: *s}\nlabel: 1e3,b"
    assert validate(PlugIn, parse_yaml(text, "")).model_dump() == {
        **{"draws": 2500, "sizes": [100, 3], "box": (0.5, 10)},
        **{"groups": {"a": (100, 3)}, "label": "1e3,b"},
    }
