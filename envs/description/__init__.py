"""Reads an arm from a URDF, xacro or MJCF file. Nothing depends on a file's or joint's name."""

from envs.description.document import DescriptionError
from envs.description.extraction import Described, Mesh, describe

__all__ = ["Described", "DescriptionError", "Mesh", "describe"]
