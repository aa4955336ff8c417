"""One arm, written as MJCF or URDF with its frames and its place in the world drawn at random."""

import numpy as np
from scipy.spatial.transform import RigidTransform, Rotation

AXES = dict(zip("xyz", np.eye(3), strict=True))


def text(values):
    return " ".join(map(repr, np.ravel(values).tolist()))


def random_pose(rng, spread):
    return RigidTransform.from_components(rng.normal(0, spread, 3), Rotation.random(rng=rng))


class GeneratedArm:
    """It stands upright at zero. `joints` holds each one's name, axis, height and coupling."""

    def __init__(self, rng):
        self.rng = rng
        layout = rng.choice(["zyyyz", "zyyzyz", "zyzyzyz"])
        rises = {5: [1, 1, 4, 4, 1], 6: [1, 1, 4, 2, 2, 1], 7: [1, 1, 2, 2, 2, 2, 1]}[len(layout)]
        heights = np.cumsum(0.1 * np.array(rises) * rng.uniform(0.8, 1.2, len(layout)))
        self.joints = [(f"j{i}", AXES[a], heights[i], None) for i, a in enumerate(layout)]
        elbow = layout.index("y", 2)
        if rng.random() < 0.7:
            coupling = ("j1", rng.uniform(-0.3, 0.3), rng.choice([-1, -0.5, 0.4]))
            self.joints.insert(elbow, ("follower", AXES["y"], heights[elbow] - 0.05, coupling))
        self.flange = heights[-1] + 0.05
        self.world = random_pose(rng, 1)

    def mjcf(self):
        """Every body's frame is anywhere, the base's too, and joints have reference angles."""
        rng = self.rng
        frames = [random_pose(rng, 0.5) for _ in range(len(self.joints) + 1)]
        rests = {name: rng.uniform(-0.2, 0.2) for name, *_ in self.joints}
        ends = [height for _, _, height, _ in self.joints[1:]] + [self.flange]
        inner = f'<site name="flange" pos="{text(frames[-1].inv().apply([0, 0, self.flange]))}"/>'
        equalities = ""
        for i, (name, axis, height, coupling) in reversed(list(enumerate(self.joints))):
            local = frames[i + 1].inv()
            span = local.apply([[0, 0, height], [0, 0, ends[i]]])
            inner = f"""<body name="l{i}" {self._place(frames[i].inv() * frames[i + 1])}>
                <joint name="{name}" pos="{text(span[0])}" axis="{text(local.rotation.apply(axis))}"
                       range="-3 3" ref="{rests[name]}"/>
                <geom type="capsule" size="0.03" fromto="{text(span)}"/>{inner}</body>"""
            if coupling:
                leader, *polynomial = coupling
                equalities = f"""<joint joint1="{name}" joint2="{leader}"
                    polycoef="{text([*polynomial, rng.choice([0, 0.05]), 0, 0])}"/>"""
        return f"""<mujoco><compiler angle="radian"/><worldbody>
            <body name="foot" {self._place(self.world * frames[0])}>{inner}</body></worldbody>
            <equality>{equalities}<joint joint1="j2" joint2="j0" active="false"/></equality>
            </mujoco>"""

    def urdf(self):
        """Every link's axes are turned at random."""
        rng = self.rng
        frames = [RigidTransform.from_rotation(Rotation.random(rng=rng))]
        parts = ['<link name="world"/><link name="foot"/>']
        parts.append(self._joint("mount", "fixed", "world", "foot", self.world * frames[0]))
        parent = "foot"
        for i, (name, axis, height, coupling) in enumerate(self.joints):
            frames.append(RigidTransform.from_components([0, 0, height], Rotation.random(rng=rng)))
            inside = f'<axis xyz="{text(frames[-1].rotation.inv().apply(axis))}"/>'
            inside += '<limit lower="-3" upper="3" effort="100" velocity="2"/>'
            if coupling:
                inside += '<mimic joint="{}" offset="{}" multiplier="{}"/>'.format(*coupling)
            parts.append(
                f'<link name="l{i}"><inertial><mass value="1"/><inertia ixx=".01" iyy=".01"'
                ' izz=".01" ixy="0" ixz="0" iyz="0"/></inertial></link>'
            )
            pose = frames[-2].inv() * frames[-1]
            parts.append(self._joint(name, "revolute", parent, f"l{i}", pose, inside))
            parent = f"l{i}"
        pose = frames[-1].inv() * RigidTransform.from_translation([0, 0, self.flange])
        parts += ['<link name="flange"/>', self._joint("tool", "fixed", parent, "flange", pose)]
        settings = '<mujoco><compiler fusestatic="false"/></mujoco>'
        return f'<robot name="arm">{"".join(parts)}{settings}</robot>'

    @staticmethod
    def _place(pose):
        quaternion = pose.rotation.as_quat(scalar_first=True)
        return f'pos="{text(pose.translation)}" quat="{text(quaternion)}"'

    @staticmethod
    def _joint(name, kind, parent, child, pose, inside=""):
        origin = (
            f'<origin xyz="{text(pose.translation)}" rpy="{text(pose.rotation.as_euler("xyz"))}"/>'
        )
        return (
            f'<joint name="{name}" type="{kind}"><parent link="{parent}"/><child link="{child}"/>'
            f"{origin}{inside}</joint>"
        )
