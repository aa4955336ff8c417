"""Reads an arm from a URDF, xacro or MJCF file."""

from envs.robots.description.errors import DescriptionError
from envs.robots.description.extraction import Described, describe
from envs.robots.description.meshes import Mesh

__all__ = ["Described", "DescriptionError", "Mesh", "describe"]
