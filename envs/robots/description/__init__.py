"""Reads an arm from a URDF, xacro or MJCF file. Nothing depends on a file's or joint's name."""

from envs.robots.description.document import DescriptionError
from envs.robots.description.extraction import Described, Mesh, describe

__all__ = ["Described", "DescriptionError", "Mesh", "describe"]
