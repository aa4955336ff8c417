"""Keeps MuJoCo's warnings on standard error and out of the current folder."""

import mujoco


def without_log_file() -> None:
    """For the rest of the process. MuJoCo would add each warning to ./MUJOCO_LOG.TXT."""
    config = mujoco.MjLogConfig.get()
    config.logto_file = False
    config.set()
