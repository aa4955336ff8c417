"""Files in an S3 bucket. boto3 finds the credentials, and renews those that expire."""

import time
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, ParamValidationError

from orchestrator.errors import BadInputError

T = TypeVar("T")

#: How long a failing request is tried again, in seconds.
PATIENCE = 120.0
#: The answers that another try would not change.
_FINAL = ("AccessDenied", "NoSuchBucket", "KeyTooLongError")
_CONFIG = Config(
    connect_timeout=5,
    read_timeout=30,
    retries={"max_attempts": 3, "mode": "standard"},
    max_pool_connections=16,
    # Many S3 servers other than AWS's refuse the newer checksums. The store has its own.
    request_checksum_calculation="when_required",
    response_checksum_validation="when_required",
)


@cache
def _client(region: str | None, endpoint: str | None) -> Any:
    """One for a process, so that a `Bucket` holds no credentials."""
    return boto3.Session().client("s3", region, endpoint_url=endpoint, config=_CONFIG)


class Bucket:
    """Paths begin with the bucket's name. Making one checks the bucket and the credentials."""

    def __init__(self, name: str) -> None:
        _client.cache_clear()
        try:
            client = _client(None, None)
            region = client.head_bucket(Bucket=name).get("BucketRegion") or client.meta.region_name
        except ClientError as error:
            reasons = {"404": "it does not exist", "403": "these credentials are refused"}
            reason = reasons.get(error.response["Error"]["Code"], str(error))
            raise BadInputError(f"cannot use the bucket {name!r}: {reason}") from None
        except (BotoCoreError, ValueError) as error:
            raise BadInputError(f"cannot use the bucket {name!r}: {error}") from None
        endpoint = client.meta.endpoint_url
        self._name = name
        self._place = (region, None if endpoint.endswith(".amazonaws.com") else endpoint)

    def read(self, path: str) -> bytes | None:
        def get(client: Any) -> bytes | None:
            try:
                return client.get_object(**self._object(path))["Body"].read()
            except client.exceptions.NoSuchKey:
                return None

        return self._insist(get)

    def write(self, path: str, content: bytes) -> None:
        """S3 shows an object only once it is whole."""
        self._insist(lambda client: client.put_object(**self._object(path), Body=content))

    def delete(self, path: str) -> None:
        self._insist(lambda client: client.delete_object(**self._object(path)))

    def exists(self, path: str) -> bool:
        def first_key(prefix: str) -> str | None:
            options = {"Bucket": self._name, "Prefix": prefix, "MaxKeys": 1}
            page = self._insist(lambda client: client.list_objects_v2(**options))
            return next((entry["Key"] for entry in page.get("Contents", [])), None)

        key = self._object(path)["Key"]
        return first_key(key) == key or first_key(f"{key}/") is not None

    def under(self, folder: str) -> dict[str, tuple[int, int]]:
        prefix = self._object(f"{folder}/")["Key"]

        def listing(client: Any) -> list[dict[str, Any]]:
            pages = client.get_paginator("list_objects_v2").paginate(
                Bucket=self._name, Prefix=prefix
            )
            return [entry for page in pages for entry in page.get("Contents", [])]

        return {
            entry["Key"][len(prefix) :]: (
                entry["Size"],
                int(entry["LastModified"].timestamp() * 1e9),
            )
            for entry in self._insist(listing)
            if not entry["Key"].endswith("/")
        }

    def _object(self, path: str) -> dict[str, str]:
        return {"Bucket": self._name, "Key": path.partition("/")[2]}

    def _insist(self, request: Callable[[Any], T]) -> T:
        deadline, pause = time.monotonic() + PATIENCE, 0.25
        while True:
            try:
                return request(_client(*self._place))
            # botocore raises RuntimeError for credentials that it renews and finds expired still.
            except (BotoCoreError, ClientError, RuntimeError) as error:
                code = error.response["Error"]["Code"] if isinstance(error, ClientError) else ""
                final = code in _FINAL or isinstance(error, ParamValidationError)
                if final or time.monotonic() > deadline:
                    raise OSError(str(error)) from None
            # Another program may have put new credentials into the user's files meanwhile.
            _client.cache_clear()
            time.sleep(pause)
            pause = min(2 * pause, 5.0)
