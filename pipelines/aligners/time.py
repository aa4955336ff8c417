"""Alignment by time: states at the same time after the start of a reach correspond (4.1)."""

from pipelines.aligners import Aligner


class Time(Aligner):
    pass
