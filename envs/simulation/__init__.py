"""A robot and a scene in MuJoCo."""

from envs.simulation.physics import TIMESTEP, Simulation

__all__ = ["TIMESTEP", "Simulation"]
