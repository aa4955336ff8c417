import errno
import json

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from orchestrator.engine.checkpoints import StoredCheckpoints
from orchestrator.engine.frontier import Frontier
from orchestrator.engine.step import Output, Step
from orchestrator.engine.worker import Outcome
from orchestrator.errors import BadInputError, DamagedError, StoreError
from orchestrator.store.steps import Store
from orchestrator.store.weights import load_trained

FIRST = Step("mount", {"n": 1}, label="first")
SECOND = Step("record", {}, {"robot": FIRST.key})
THIRD = Step("evaluate", {}, {"module": SECOND.key}, trial=True)
ASIDE = Step("mount", {"n": 2})
STEPS = {step.key: step for step in (FIRST, SECOND, THIRD, ASIDE)}


@pytest.fixture(params=["folder", "s3"])
def store(request, tmp_path):
    if request.param == "s3":
        request.getfixturevalue("minio")
    return Store("s3://runs/a b" if request.param == "s3" else tmp_path / "a b")


def drain(store, content=b"same", failing=None):
    """Run every step that the frontier asks for, and return those."""
    frontier, ran = Frontier(STEPS, store), []
    while step := frontier.take(trial=False) or frontier.take(trial=True):
        ran.append(step)
        inputs = {key: frontier.outcomes[key].fingerprint for key in step.inputs.values()}
        manifest = step.manifest(inputs, Output({"out.json": content}, {}))
        if step is not failing:
            store.commit(manifest, {"out.json": content})
        frontier.end(
            step, Outcome(error="boom") if step is failing else Outcome(manifest.fingerprint)
        )
    assert frontier.finished
    return ran


def truncate(store, step):
    store.storage.write(store.manifest(step.key).path("out.json"), b"s")


def test_stored_steps_are_not_run_again(store):
    assert len(drain(store)) == 4
    assert drain(store) == []


def test_a_damaged_output_is_rebuilt_alone_if_it_comes_out_the_same(store):
    drain(store)
    truncate(store, FIRST)
    with pytest.raises(DamagedError):
        store.read(store.manifest(FIRST.key), "out.json")
    store.storage.write(f"steps/{ASIDE.key}.json", b'{"format_version": 1, "ke')
    assert drain(store) == [FIRST, ASIDE]


def test_what_was_built_on_an_output_is_redone_if_it_comes_out_different(store):
    drain(store)
    truncate(store, FIRST)
    assert drain(store, b"other") == [FIRST, SECOND, THIRD]


def test_a_failure_blocks_only_what_depends_on_it_and_is_tried_again(store):
    assert drain(store, failing=FIRST) == [FIRST, ASIDE]
    assert store.failure(THIRD.key) == "needs mount (first), which failed: boom"
    assert drain(store) == [FIRST, SECOND, THIRD]
    assert store.failed() == set()


def test_a_later_format_is_refused_not_overwritten(store):
    store.storage.write(f"steps/{FIRST.key}.json", json.dumps({"format_version": 99}).encode())
    with pytest.raises(BadInputError, match="format version 99"):
        drain(store)


def test_a_full_disk_says_so_and_commits_nothing(tmp_path, monkeypatch):
    def full(path, content):
        path.touch()
        raise OSError(errno.ENOSPC, "details")

    store = Store(tmp_path)
    monkeypatch.setattr("pathlib.Path.write_bytes", full)
    with pytest.raises(StoreError, match="No space left on device"):
        drain(store)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_checkpoint_that_is_damaged_or_from_other_inputs_is_passed_over(
    smoke, tmp_path, monkeypatch
):
    monkeypatch.setattr("orchestrator.engine.checkpoints.INTERVAL", 0)
    trained = load_trained(next(smoke.run.glob("files/train-*/module.*")).read_bytes())
    store = Store(tmp_path)
    StoredCheckpoints(store, FIRST, ["a"]).offer(trained)
    assert StoredCheckpoints(store, FIRST, ["a"]).load().steps == trained.steps
    assert StoredCheckpoints(store, FIRST, ["b"]).load() is None
    (file,) = tmp_path.glob(f"checkpoints/{FIRST.key}/*")
    file.write_bytes(file.read_bytes()[:-4] + b"oops")
    assert StoredCheckpoints(store, FIRST, ["a"]).load() is None


def test_curves_reach_tensorboard_while_training_goes_on(smoke, tmp_path, monkeypatch):
    monkeypatch.setattr("orchestrator.engine.checkpoints._CURVE_INTERVAL", 0)
    trained = load_trained(next(smoke.run.glob("files/train-*/module.*")).read_bytes())
    whole, trained.curve = trained.curve, trained.curve[:1]
    StoredCheckpoints(Store(tmp_path), FIRST, []).offer(trained)
    events = EventAccumulator(str(next(tmp_path.glob("tensorboard/*"))))
    assert [point.step for point in events.Reload().Scalars("mean_return")] == [400]
    trained.curve = whole
    StoredCheckpoints(Store(tmp_path), FIRST, []).final_files(trained)
    assert [point.step for point in events.Reload().Scalars("mean_return")] == [400, 800]


def test_a_bad_bucket_or_secret_is_found_before_any_work(minio, monkeypatch):
    with pytest.raises(BadInputError, match="'absent': it does not exist"):
        Store("s3://absent/run")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong-secret")
    with pytest.raises(BadInputError, match="credentials are refused"):
        Store("s3://runs/run")
