"""Base-abstracted modelling: Cartesian bases, around a module that knows no arm at all (5.3.3)."""

from pipelines.methods.cartesian import Cartesian


class Bam(Cartesian):
    trained_on = "tool"
