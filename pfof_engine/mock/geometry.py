"""The light cone's shape: a field on the sky, cut into slabs along the line of sight."""

import math
from typing import NamedTuple

import numpy as np

from pfof_engine.arrays import Floats
from pfof_engine.mock.universe import redshift_at

CENTRE_RA = 150.0
SLAB_DEPTH = 120.0
"""In h⁻¹ Mpc: deep enough to hold walls and voids, thin enough to stand for one epoch."""


class Slab(NamedTuple):
    """A shell of the light cone.

    A direction is (x, y) = (RA − `CENTRE_RA` in radians, sin Dec), in which areas are true. The
    field is the square of side `side` around (0, 0).
    """

    number: int
    side: float

    @property
    def near(self) -> float:
        return self.number * SLAB_DEPTH

    @property
    def far(self) -> float:
        return self.near + SLAB_DEPTH

    @property
    def middle(self) -> float:
        """The distance that halves the volume."""
        return math.cbrt((self.near**3 + self.far**3) / 2)

    @property
    def z(self) -> float:
        return float(redshift_at(self.middle))

    @property
    def volume(self) -> float:
        return self.side**2 * (self.far**3 - self.near**3) / 3


def slabs(area: float, distance: float) -> list[Slab]:
    """Return the slabs that fill `area` deg² out to at least `distance`."""
    side = math.radians(math.sqrt(area))
    return [Slab(number, side) for number in range(math.ceil(distance / SLAB_DEPTH))]


def fold(values: Floats, side: float) -> Floats:
    """Mirror values back into ±side/2. Unlike a cut, this leaves the edges at the mean density."""
    return np.abs((values - side / 2) % (2 * side) - side) - side / 2


def to_degrees(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Return RA and Dec."""
    return CENTRE_RA + np.degrees(x), np.degrees(np.arcsin(y))
