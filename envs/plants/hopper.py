"""Gymnasium's Hopper-v5, with its model, observation, reward and limits, many at a time."""

from abc import abstractmethod
from collections.abc import Mapping
from importlib.resources import files

import mujoco
import numpy as np

from envs.plants.plant import Outcome, Parameter, Plant
from envs.simulation.batch import new_batch

LINKS = ("torso", "thigh", "leg", "foot")
#: The parameter that holds each link's mass.
MASSES = ("mass", "thigh_mass", "leg_mass", "foot_mass")
SUBSTEPS = 4

_KILOGRAMS, _FACTOR = (0.1, 100.0), (0.05, 5.0)
PARAMETERS = {
    "mass": Parameter((2.0, 16.0), _KILOGRAMS, 3.6651914),
    "friction": Parameter((0.2, 1.0), (0.01, 10.0), 2.0),
    "foot_mass": Parameter((3.0, 8.0), _KILOGRAMS, 5.3155748),
    "foot_power": Parameter((0.5, 1.3), _FACTOR, 1.0),
    "contact_softness": Parameter((0.01, 0.05), (0.004, 0.2), 0.02),
    "thigh_mass": Parameter((2.0, 6.0), _KILOGRAMS, 4.0578905),
    "leg_mass": Parameter((1.5, 4.5), _KILOGRAMS, 2.7813567),
    "thigh_power": Parameter((0.5, 1.3), _FACTOR, 1.0),
    "leg_power": Parameter((0.5, 1.3), _FACTOR, 1.0),
    "foot_damping": Parameter((0.3, 3.0), (0.0, 100.0), 1.0),
    "thigh_damping": Parameter((0.3, 3.0), (0.0, 100.0), 1.0),
    "leg_damping": Parameter((0.3, 3.0), (0.0, 100.0), 1.0),
    "contact_damping": Parameter((0.6, 1.4), (0.2, 5.0), 1.0),
}
#: A named set is that many of the first parameters.
SETS = (2, 5, 10, 13)


def hopper_model() -> mujoco.MjModel:
    spec = mujoco.MjSpec.from_string(
        (files("gymnasium") / "envs" / "mujoco" / "assets" / "hopper.xml").read_text()
    )
    # Gymnasium's RK4 costs four times as much, and DART has no counterpart to it.
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_EULER
    spec.compiler.discardvisual = True
    return spec.compile()


class Hopper(Plant):
    """The Hopper's observation and reward. A subclass moves `position` and `velocity`, each
    (count, 6), in its simulator.
    """

    steps = 1000
    action_size = 3
    memory = 3
    position: np.ndarray
    velocity: np.ndarray

    def __init__(self, count: int) -> None:
        self.count = count
        self.model = hopper_model()
        self._power = np.ones((count, 3))

    @abstractmethod
    def _restart(self, rows: np.ndarray, values: Mapping[str, np.ndarray]) -> None:
        """Take on the parameters, and forget all of the last episode."""

    @abstractmethod
    def advance(self, torque: np.ndarray, rows: np.ndarray) -> None:
        """One control step from `position` and `velocity`, with the joints' torques in N·m."""

    def reset(
        self, rows: np.ndarray, values: Mapping[str, np.ndarray], rng: np.random.Generator
    ) -> None:
        self._restart(rows, values)
        self._power[rows] = joint_values(values, "power")
        position, velocity = rng.uniform(-5e-3, 5e-3, (2, len(rows), 6))
        self.position[rows], self.velocity[rows] = self.model.qpos0 + position, velocity

    def observe(self) -> np.ndarray:
        return np.hstack([self.position[:, 1:], self.velocity.clip(-10, 10)], dtype=np.float32)

    def step(self, action: np.ndarray, rows: np.ndarray) -> Outcome:
        action, before = action.clip(-1, 1), self.position[:, 0].copy()
        self.advance(self.model.actuator_gear[:, 0] * self._power * action, rows)
        x, height, pitch = self.position[:, :3].T
        healthy = (height > 0.7) & (np.abs(pitch) < 0.2) & (np.abs(self.velocity).max(axis=1) < 100)
        speed = (x - before) / (SUBSTEPS * self.model.opt.timestep)
        return Outcome(speed + healthy - 1e-3 * np.square(action).sum(axis=1), ~healthy)

    def posture_error(self) -> np.ndarray:
        """The knee's bend. A Hopper that first learns to hop from its knee collapses under load."""
        return np.abs(self.position[:, 4])


def joint_values(values: Mapping[str, np.ndarray], kind: str) -> np.ndarray:
    return np.column_stack([values[f"{link}_{kind}"] for link in LINKS[1:]])


class MujocoHopper(Hopper):
    def __init__(self, count: int) -> None:
        super().__init__(count)
        self._batch = new_batch(self.model, count)
        self.position, self.velocity = self._batch.qpos, self._batch.qvel
        self._torque = self._batch.qfrc_applied[:, 3:]

    def _restart(self, rows: np.ndarray, values: Mapping[str, np.ndarray]) -> None:
        model, expand = self.model, self._batch.expand
        masses = np.column_stack([values[name] for name in MASSES])
        expand("body_mass")[rows, 1:] = masses
        per_kilogram = model.body_inertia[1:] / model.body_mass[1:, None]
        expand("body_inertia")[rows, 1:] = masses[:, :, None] * per_kilogram
        expand("dof_damping")[rows, 3:] = joint_values(values, "damping")
        expand("geom_friction")[rows, :, 0] = values["friction"][:, None]
        contact = np.column_stack([values["contact_softness"], values["contact_damping"]])
        expand("geom_solref")[rows] = contact[:, None]
        self._batch.set_const(rows)
        self._batch.reset(rows, stage=mujoco.mjtStage.mjSTAGE_NONE)

    def advance(self, torque: np.ndarray, rows: np.ndarray) -> None:
        self._torque[:] = torque
        self._batch.step(rows, SUBSTEPS)
