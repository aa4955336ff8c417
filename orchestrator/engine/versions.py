"""The versions of the libraries that a step's numbers depend on."""

import platform
from functools import cache
from importlib.metadata import version

_PACKAGES = (
    "skill-transfer-orchestrator ray torch mujoco gymnasium numpy scipy pandas pyarrow tslearn"
)


@cache
def package_versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {
        name: version(name) for name in _PACKAGES.split()
    }
