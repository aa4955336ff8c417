"""Whole files in a run's folder or S3 prefix, each written all at once or not at all."""

import contextlib
import os
import posixpath
import time
import uuid
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from pyarrow import fs

from orchestrator.errors import BadInputError, StoreError

T = TypeVar("T")
U = TypeVar("U")

#: How long a failing S3 request is tried again, in seconds.
S3_PATIENCE = 120.0
_S3 = "s3://"


class Storage:
    """It can be sent to another machine. It holds no secret: each process finds its own."""

    def __init__(self, location: str | Path) -> None:
        self.location = location = str(location)
        self.remote = location.lower().startswith(_S3)
        if self.remote:
            self.root = location[len(_S3) :].strip("/")
            self._filesystem = _connect(self.root.partition("/")[0])
        elif "://" in location or not location.strip():
            raise BadInputError(
                f"a run lives in a folder or at s3://bucket/prefix, not {location!r}"
            )
        else:
            self.root = Path(location).expanduser().resolve().as_posix()
            self._filesystem = fs.LocalFileSystem()

    def read(self, name: str) -> bytes | None:
        """The file's content, or None if there is no such file."""

        def attempt() -> bytes | None:
            try:
                with self._filesystem.open_input_stream(self._path(name), compression=None) as file:
                    return file.read()
            except (FileNotFoundError, NotADirectoryError):
                return None

        return self._insist(f"read {name}", attempt)

    def write(self, name: str, content: bytes) -> None:
        path = self._path(name)

        def put(at: str) -> None:
            with self._filesystem.open_output_stream(at, compression=None) as file:
                file.write(content)

        def put_and_rename() -> None:
            partial = f"{path}.{uuid.uuid4().hex[:8]}.partial"
            try:
                self._filesystem.create_dir(posixpath.dirname(path))
                put(partial)
                self._filesystem.move(partial, path)
            finally:
                with contextlib.suppress(OSError):
                    Path(partial).unlink()

        # S3 shows an object only once it is whole.
        self._insist(f"write {name}", (lambda: put(path)) if self.remote else put_and_rename)

    def delete(self, name: str) -> None:
        def attempt() -> None:
            with contextlib.suppress(FileNotFoundError):
                self._filesystem.delete_file(self._path(name))

        self._insist(f"delete {name}", attempt)

    def files(self, folder: str) -> dict[str, fs.FileInfo]:
        """The files at any depth under `folder`, by their names within it."""
        path = self._path(folder)
        selector = fs.FileSelector(path, allow_not_found=True, recursive=True)
        entries = self._insist(f"list {folder}", lambda: self._filesystem.get_file_info(selector))
        return {entry.path[len(path) + 1 :]: entry for entry in entries if entry.is_file}

    def map(self, request: Callable[[T], U], items: Iterable[T]) -> list[U]:
        """`request` for each item, many at a time where each waits on the network."""
        if not self.remote:
            return list(map(request, items))
        with ThreadPoolExecutor(16) as pool:
            return list(pool.map(request, items))

    def _path(self, name: str) -> str:
        return f"{self.root}/{name}"

    def _insist(self, action: str, attempt: Callable[[], T]) -> T:
        deadline, pause = time.monotonic() + S3_PATIENCE, 0.25
        while True:
            try:
                return attempt()
            except OSError as error:
                if not self.remote or "ACCESS_DENIED" in str(error) or time.monotonic() > deadline:
                    reason = os.strerror(error.errno) if error.errno else str(error)
                    raise StoreError(f"cannot {action} in {self.location}: {reason}") from None
            time.sleep(pause)
            pause = min(2 * pause, 5.0)


def _connect(bucket: str) -> fs.S3FileSystem:
    """Check the bucket and the credentials, and reach it where boto3's settings say."""
    import boto3
    from botocore.config import Config
    from botocore.exceptions import BotoCoreError, ClientError

    try:
        config = Config(connect_timeout=5, retries={"max_attempts": 3, "mode": "standard"})
        client = boto3.Session().client("s3", config=config)
        region = client.head_bucket(Bucket=bucket).get("BucketRegion") or client.meta.region_name
    except ClientError as error:
        reasons = {"404": "it does not exist", "403": "these credentials are refused"}
        reason = reasons.get(error.response["Error"]["Code"], str(error))
        raise BadInputError(f"cannot use the bucket {bucket!r}: {reason}") from None
    except (BotoCoreError, ValueError) as error:
        raise BadInputError(f"cannot use the bucket {bucket!r}: {error}") from None
    endpoint = client.meta.endpoint_url
    return fs.S3FileSystem(
        region=region,
        endpoint_override=None if endpoint.endswith(".amazonaws.com") else endpoint,
        allow_delayed_open=True,
        connect_timeout=5,
        request_timeout=30,
    )
