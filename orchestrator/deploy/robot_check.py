"""What `orchestrate robot check` reports: an arm as it was read, its mount, and its tasks."""

import math
from collections import ChainMap, defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from envs.episodes.fitness import shortcomings
from envs.robots.arm import Arm
from envs.robots.description import Described
from envs.robots.placement import place, reachable_share
from envs.robots.robot import Robot
from envs.task import Task
from envs.tasks import TASKS
from envs.workspace import Setup


def check_robot(described: Described, setup: Setup) -> dict[str, Any]:
    """`refusal` is None if any task works. Lengths are the task frame's unless named as real."""
    arm = described.arm
    here = {name: task.in_setup(setup) for name, task in TASKS.items() if setup.name in task.setups}
    by_mount: dict[Setup, dict[str, type[Task]]] = defaultdict(dict)
    for name, task in here.items():
        by_mount[task.setup][name] = task
    # NumPy and MuJoCo do most of the work, and let other threads run meanwhile.
    with ThreadPoolExecutor() as pool:
        verdicts = ChainMap(*pool.map(partial(_verdicts, arm), by_mount, by_mount.values()))
    robot, tasks = place(arm, setup), {name: verdicts[name] for name in here}
    reasons = [task["reason"] for task in tasks.values()]
    return {
        "setup": setup.name,
        "dof": arm.dof,
        "joints": arm.joint_names,
        "coupled": {follower.name: arm.joints[follower.leader].name for follower in arm.followers},
        "locked": described.locked,
        "base": arm.base_name,
        "tip": described.tip,
        "tip_candidates": described.tip_candidates,
        "direction": (arm.flange.rotation.apply([0, 0, 1]).round(4) + 0).tolist(),
        "scale": robot.scale,
        "standing": _standing(robot, 1),
        "real_standing": _standing(robot, robot.scale),
        "real_tool_length": round(robot.tool_length / robot.scale, 4),
        "real_workspace": (setup.size / robot.scale).round(3).tolist(),
        "reachable": reachable_share(robot),
        "tasks": tasks,
        "assumptions": described.assumptions,
        "refusal": reasons[0] if all(reasons) else None,
    }


def _verdicts(arm: Arm, setup: Setup, tasks: dict[str, type[Task]]) -> dict[str, Any]:
    """For tasks that share a mount."""
    robot = place(arm, setup)
    reasons, standing = shortcomings(robot, tasks), _standing(robot, robot.scale)
    return {
        name: {"works": name not in reasons, "reason": reasons.get(name), "real_standing": standing}
        for name in tasks
    }


def _standing(robot: Robot, scale: float) -> dict[str, float]:
    x, y, z = (length / scale for length in robot.mount.xyz)
    return {"distance": round(math.hypot(x, y), 3), "height": round(z, 3) + 0.0}


def in_words(found: dict[str, Any]) -> str:
    def where(standing: dict[str, float]) -> str:
        return "{distance} m from the workspace's centre, {height} m above the table".format(
            **standing
        )

    def verdict(task: dict[str, Any]) -> str:
        if not task["works"]:
            return f"no: {task['reason']}"
        moved = task["real_standing"] != found["real_standing"]
        return "works" + f", with the real base {where(task['real_standing'])}" * moved

    scaled = found["scale"] != 1
    others = [name for name in found["tip_candidates"] if name != found["tip"]]
    lines = [
        ("joints", f"{found['dof']}: {', '.join(found['joints'])}"),
        ("coupled", ", ".join(f"{a} follows {b}" for a, b in found["coupled"].items())),
        ("locked", ", ".join(found["locked"]) or "none"),
        ("base", f"{found['base']}, the frame of goals and exports"),
        ("tip", f"{found['tip']}, pointing along {found['direction']} of the last link"),
        ("for --tip", ", ".join(others)),
        ("scale", f"{found['scale']:g}, in the {found['setup']} set-up"),
        ("standing", f"real: {where(found['real_standing'])}"),
        ("", f"scaled, as an override gives it: {where(found['standing'])}" * scaled),
        ("tool", f"real: {found['real_tool_length']} m past {found['tip']}"),
        ("workspace", "real: {} by {} by {} m".format(*found["real_workspace"])),
        ("reachable", f"{found['reachable']:.0%} of the workspace"),
        *(("assumed", assumption) for assumption in found["assumptions"]),
        *((name, verdict(task)) for name, task in found["tasks"].items()),
    ]
    width = max(len(name) for name, _ in lines)
    return "\n".join(f"{name:<{width}}  {text}" for name, text in lines if text)
