"""SHA-256 digests, in hexadecimal."""

import hashlib
import json
from typing import Any


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def json_digest(value: Any) -> str:
    return digest(json.dumps(value, sort_keys=True).encode())
