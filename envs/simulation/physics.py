"""Many copies of one scene, stepped together with `mujoco.batch`."""

import mujoco
import numpy as np

from envs.robots.robot import Robot
from envs.robots.start_postures import start_postures
from envs.robots.tool_angles import angles_of
from envs.simulation.batch import new_batch
from envs.simulation.scene import lean_model
from envs.workspace import CONTROL_PERIOD

#: The physics step while nothing is about to hit anything, in seconds.
TIMESTEP = 0.02
#: Below this speed in m/s, a tenth of MuJoCo's own for sleep, a scene may count as at rest.
_RESTING_SPEED = 1e-4

_OFF = mujoco.mjtDisableBit
#: All that only the next step needs, and no position or velocity does.
_FORCES = sum(
    int(getattr(_OFF, f"mjDSBL_{name}"))
    for name in ("CONSTRAINT", "CONTACT", "ACTUATION", "SPRING", "DAMPER", "GRAVITY")
)

_CROSSED = np.array([[1, 2, 0], [2, 0, 1]])
_DIVERGED = [int(getattr(mujoco.mjtWarning, f"mjWARN_BAD{x}")) for x in ("QPOS", "QVEL", "QACC")]


class Simulation:
    """`count` simulations. The array attributes are live views, with a row for each.

    Call `refresh` after writing to them.
    `refinement` divides every physics step, to check that a result does not depend on it.

    A `plain` scene (see `Task.plain_scene`) skips work that would change nothing. Unless it is
    refined, one at rest is left as it is until a command or a write disturbs it.
    """

    #: The stage up to which MuJoCo's derived fields are kept current.
    CURRENT = int(mujoco.mjtStage.mjSTAGE_VEL)

    def __init__(
        self,
        robot: Robot,
        count: int,
        tool: str = "",
        scene: str = "",
        refinement: int = 1,
        plain: bool = False,
    ) -> None:
        self.robot = robot
        self.count = count
        self.model = lean_model(robot, tool, scene, plain)
        self.batch = new_batch(self.model, count)
        dof, links = robot.arm.dof, len(robot.arm.links)
        self._link_position = self.batch.qpos[:, :links]
        self._link_velocity = self.batch.qvel[:, :links]
        # Followers lie between the joints in MuJoCo's state, so a coupled arm's are copied out.
        self._coupled = bool(robot.arm.followers)
        self._driven = robot.arm.driven if self._coupled else slice(None)
        self.joint_position = self._link_position[:, self._driven]
        self.joint_velocity = self._link_velocity[:, self._driven]
        self.tool_position = self.batch.site("tool").xpos
        self.tool_rotation = self.batch.site("tool").xmat.reshape(count, 3, 3)
        self.tool_velocity = self.batch.sensor("tool_velocity").data
        self._tool_root = self.batch.body("link0").subtree_com
        self._motions = self.batch.cdof[:, :links]
        self._warnings = self.batch.warning
        self._aim = self.batch.act[:, :dof]
        # Beyond about this acceleration of its aim, a servo may run into its force limit.
        forces = np.array([joint.force for joint in robot.arm.joints])
        gains = -self.model.actuator_biasprm[:dof, 2]
        self._strain = forces / gains / (robot.arm.servo_time + TIMESTEP) / 2
        self._timestep = self.batch.expand("opt.timestep")
        self._refinement = refinement
        #: Why each arm has made a safety stop, or "". Only at true size does one ever stop.
        self.stops = np.full(count, "", dtype="U24")
        self._plain = plain
        self._disabled = self.batch.expand("opt.disableflags")
        unread = int(_OFF.mjDSBL_SENSOR) * (plain and not robot.setup.true_size)
        self._off_in_steps = self.model.opt.disableflags | unread
        self._off_between = self.model.opt.disableflags | _FORCES * plain
        self._control, self._velocity = self.batch.ctrl[:, :dof], self.batch.qvel
        #: The simulations to leave as they are until the next reset.
        self.ended = np.zeros(count, dtype=bool)
        # How far a unit of each velocity moves things. A joint of the arm swings the tool.
        self._levers = np.where(np.arange(self.model.nv) < links, 1.0, self.model.dof_length)
        self._calm_seconds, self._state_left = np.zeros(count), self.batch.state.copy()

    @property
    def tool_angles(self) -> np.ndarray:
        """(count, 3): the tool's tilt about x and about y, and its yaw. This is no live view."""
        return angles_of(self.tool_rotation)

    def measures(self) -> dict[str, np.ndarray]:
        """Numbers to keep for each episode, beside the task's."""
        return {}

    def reset(self, tips: np.ndarray) -> None:
        """Put every object back, and the tool at rest at `tips`: (count, 3), or with angles 6."""
        self.batch.reset(stage=mujoco.mjtStage.mjSTAGE_NONE)
        self.joint_position[:] = start_postures(self.robot, tips)
        self.joint_velocity[:] = self._calm_seconds[:] = 0
        self.ended[:] = False
        self.refresh()

    def refresh(self) -> None:
        """Bring positions and sensors up to date after a write to the state."""
        if self._coupled:
            self._link_position[:] = self.robot.chain.link_positions(self.joint_position)
            self._link_velocity[:] = self._with_followers(self.joint_velocity)
        self._bring_up_to_date(None)

    def _bring_up_to_date(self, rows: np.ndarray | None) -> None:
        self._disabled.fill(self._off_between)
        self.batch.forward(rows, self.CURRENT)
        self._disabled.fill(self._off_in_steps)

    def _with_followers(self, joint_velocity: np.ndarray) -> np.ndarray:
        return np.einsum(
            "nij,nj->ni", self.robot.chain.coupling(self.joint_position), joint_velocity
        )

    def tip_velocity(self, joint_velocity: np.ndarray) -> np.ndarray:
        """How the tool's tip would move now, from the joints' axes that the last step left."""
        if self._coupled:
            joint_velocity = self._with_followers(joint_velocity)
        motion = np.matmul(joint_velocity[:, None], self._motions)[:, 0]
        arm = self.tool_position - self._tool_root
        # The cross product, written out: NumPy's own takes as long as all the rest.
        terms = motion.take(_CROSSED, axis=1) * arm.take(_CROSSED[::-1], axis=1)
        return motion[:, 3:] + terms[:, 0] - terms[:, 1]

    def step(
        self,
        command: np.ndarray,
        timesteps: np.ndarray | float,
        period: np.ndarray | float = CONTROL_PERIOD,
    ) -> None:
        """Run for `period`, each simulation with at most its own time step.

        As an arm's driver does, the servos ramp from the last command to this one over the period.
        """
        ramp = (command - self._aim) / np.asarray(period)[..., None]
        # MuJoCo integrates a saturated servo explicitly, and in a long step it would overshoot.
        strained = (np.abs(ramp) > self._strain).any(axis=1)
        timesteps = np.minimum(timesteps, np.where(strained, TIMESTEP / 2, TIMESTEP))
        substeps = np.ceil(period / timesteps - 1e-9).astype(int) * self._refinement
        seconds = period / substeps
        self._timestep[:] = seconds.reshape(self._timestep.shape)
        substeps[self.ended | self._at_rest(command, period)] = 0
        counts = set(substeps.tolist())
        self._advance({steps: substeps == steps for steps in counts - {0}}, ramp, seconds)
        self._bring_up_to_date(substeps > 0 if 0 in counts else None)
        self._state_left[:] = self.batch.state
        if self._coupled:
            self.joint_position[:] = self._link_position[:, self._driven]
            self.joint_velocity[:] = self._link_velocity[:, self._driven]
        # MuJoCo would silently restart a simulation that blew up, which could pass for a result.
        if np.count_nonzero(self._warnings) and self._warnings[:, _DIVERGED].any():
            raise FloatingPointError("the simulation diverged; check the arm's masses and limits")

    def _at_rest(self, command: np.ndarray, period: np.ndarray | float) -> np.ndarray | bool:
        """Which scenes were still a control period ago, are so now, and are asked nothing new."""
        if not self._plain or self._refinement > 1:
            return False
        if np.count_nonzero(calm := self._changes_nothing(command)):
            calm &= (np.abs(self._velocity) * self._levers < _RESTING_SPEED).all(axis=1)
        if not np.count_nonzero(calm):
            self._calm_seconds.fill(0)
            return False
        calm &= (self.batch.state == self._state_left).all(axis=1)
        resting = calm & (self._calm_seconds > CONTROL_PERIOD - 1e-9)
        self._calm_seconds = (self._calm_seconds + period) * calm
        return resting

    def _changes_nothing(self, command: np.ndarray) -> np.ndarray:
        return (np.abs(command - self._aim) < _RESTING_SPEED).all(axis=1)

    def _advance(
        self, groups: dict[int, np.ndarray], ramp: np.ndarray, seconds: np.ndarray
    ) -> None:
        """Take physics steps of `seconds` while the aims change at `ramp`. `groups` has a mask of
        the simulations for each number of steps.
        """
        self._control[:] = ramp
        for steps, mask in groups.items():
            self.batch.step(mask, steps)
