"""Credentials that come from a role, or that expire, against MinIO's own STS."""

import json
import pickle
import threading
from datetime import UTC, datetime, timedelta

import boto3
import pytest

from orchestrator.store.storage import Storage


@pytest.fixture
def profile(minio, tmp_path, monkeypatch):
    """Writes the user's AWS settings, which are then the only source of credentials."""
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "none"))
    return (tmp_path / "config").write_text


def keys(secret):
    return f"aws_access_key_id = tester\naws_secret_access_key = {secret}\n"


def test_an_assumed_role_reads_and_writes_and_no_secret_travels(minio, profile):
    role = "role_arn = arn:aws:iam::123456789012:role/lab\nsource_profile = me"
    profile(f"[default]\n{role}\n[profile me]\n{keys(minio.SECRET)}")
    assumed = boto3.Session().get_credentials()
    assert assumed.method == "assume-role"
    storage = Storage("s3://runs/role")
    storage.write("a/b", b"content")
    sent = pickle.dumps(storage)
    assert pickle.loads(sent).read("a/b") == b"content"
    assert storage.files("a")["b"].size == 7
    assert list(map(storage.exists, ["a", "a/b", "b"])) == [True, True, False]
    assert len(sent) < 400
    assert b"tester" not in sent and minio.SECRET.encode() not in sent


def test_credentials_near_their_end_are_renewed_before_each_request(minio, profile, tmp_path):
    soon = (datetime.now(UTC) + timedelta(minutes=5)).isoformat()
    given = {"Version": 1, "AccessKeyId": "tester", "SecretAccessKey": minio.SECRET}
    (tmp_path / "keys").write_text(json.dumps(given | {"Expiration": soon}))
    asked = tmp_path / "asked"
    profile(f"[default]\ncredential_process = sh -c 'echo >> {asked}; cat {tmp_path}/keys'")
    storage = Storage("s3://runs/renewed")
    before = len(asked.read_text())
    storage.write("a", b"content")
    assert len(asked.read_text()) > before


def test_a_request_waits_for_keys_that_stopped_working_to_be_replaced(minio, profile):
    profile(f"[default]\n{keys(minio.SECRET)}")
    storage = Storage("s3://runs/replaced")
    storage.write("a", b"content")
    minio.stop()
    minio.SECRET = "the-secret-that-replaces-it"
    minio.start()
    threading.Timer(0.5, profile, [f"[default]\n{keys(minio.SECRET)}"]).start()
    assert storage.read("a") == b"content"
