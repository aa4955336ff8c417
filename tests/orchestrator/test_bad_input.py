import subprocess
import sys

import pytest
from orchestrator.configuration import resolve_experiment

from tests.support import SIX_AXES, in_process, urdf

CASES = [
    ("--robots panda,kuka", "'kuka'; choose from braccio, panda"),
    ("--robots ,", "robots cannot be"),
    ("--robots planar --tasks peg-insertion", "needs more than its two joints"),
    ("--robots a=panda,A=ur10", "two robots are named 'a'"),
    ("--robots short.urdf", "it has 3 joints"),
    ("--robots broken.yaml", "not valid YAML"),
    ("--sources ur5", "'ur5'; choose from panda, ur10, braccio"),
    ("--tasks juggle", "'juggle'; choose from pick-place"),
    ("--tasks nowhere:Task", "no module 'nowhere'"),
    ("--tasks halfdone:Half", "does not run"),
    ("--tasks halfdone:Whole", "'Whole'; choose from Half"),
    ("--methods magic", "'magic': it should be 'latent', 'cartesian'"),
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
]


@pytest.mark.parametrize(("arguments", "message"), CASES)
def test_it_exits_2_with_one_message_and_starts_nothing(
    arguments, message, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "orchestrator.engine.cluster", None)
    (tmp_path / "broken.yaml").write_text("robots: [panda")
    (tmp_path / "twice.yaml").write_text("seeds: 1\nseeds: 2")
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


def test_help_imports_neither_torch_nor_ray():
    script = (
        "import sys; from orchestrator.cli import app;"
        "app(['full-grid', '--help'], standalone_mode=False);"
        "print({'torch', 'ray', 'pandas'} & set(sys.modules))"
    )
    out = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert "--delay-modes" in out
    assert out.endswith("set()\n")


def test_flags_win_over_set_over_the_file_over_the_preset(tmp_path):
    config = tmp_path / "grid.yaml"
    config.write_text("preset: smoke\nseeds: 2\nseed: 2\nepisodes: 2\ntrain: {ppo: {epochs: 3}}")
    experiment = resolve_experiment({"seeds": 4}, config, ["seeds=3", "seed=3"])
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
    assert resolve_experiment({}, config) == resolve_experiment(clean)
