"""What a description says of its joints beyond their geometry: limits and couplings."""

from collections.abc import Mapping
from math import inf
from typing import NamedTuple

from numpy.polynomial import Polynomial

from envs.robots.description.errors import DescriptionError

_LONGEST_LINE = 12


class Limits(NamedTuple):
    """In radians or metres, seconds, and N m or N. Infinite where there is none."""

    lower: float = -inf
    upper: float = inf
    speed: float = inf
    force: float = inf
    acceleration: float = inf

    def within(self, other: "Limits") -> "Limits":
        """The tighter of each limit. A range that would leave no travel is a placeholder."""
        lower, upper = max(self.lower, other.lower), min(self.upper, other.upper)
        if lower >= upper:
            lower, upper = self.lower, self.upper
        rates = zip(self[2:], other[2:], strict=True)
        return Limits(lower, upper, *(min(own, new) if new > 0 else own for own, new in rates))


class Coupling(NamedTuple):
    """A joint's value as a polynomial of its leader's. With no leader, it is constant."""

    leader: int | None
    polynomial: Polynomial

    @property
    def coefficients(self) -> tuple[float, ...]:
        return tuple(self.polynomial.coef.astype(float).tolist())

    def on_leader(self, limits: Limits) -> Limits:
        """What the follower's range and speed allow its leader, if the coupling is linear."""
        if self.polynomial.degree() != 1:
            return Limits()
        offset, ratio = self.coefficients
        lower, upper = sorted((end - offset) / ratio for end in limits[:2])
        return Limits(lower, upper, limits.speed / abs(ratio))


def resolved(couplings: Mapping[int, Coupling], names: list[str]) -> dict[int, Coupling]:
    """Each coupling traced back, through followers of followers, to a free joint or a constant."""
    traced = {}
    for joint, (leader, polynomial) in couplings.items():
        passed = {joint}
        while leader is not None and leader in couplings:
            if leader in passed:
                raise DescriptionError(f"the joint {names[leader]!r} is coupled to itself")
            if len(passed) > _LONGEST_LINE:
                raise DescriptionError(f"{names[joint]!r} follows over {_LONGEST_LINE} followers")
            passed.add(leader)
            leader, inner = couplings[leader]
            polynomial = polynomial(inner).trim()
            if polynomial.degree() > 4:
                raise DescriptionError(f"the coupling of {names[joint]!r} is of over fourth degree")
        polynomial = polynomial.trim()
        traced[joint] = Coupling(leader if polynomial.degree() else None, polynomial)
    return traced
