"""Comoving distances of an astropy cosmology, in h⁻¹ Mpc, fast enough for every galaxy."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pfof_engine.arrays import Floats, as_floats
from pfof_engine.catalog.catalog import MAX_REDSHIFT
from pfof_engine.jit import inline, kernel

if TYPE_CHECKING:
    from astropy.cosmology import FLRW

SPEED_OF_LIGHT = 299_792.458
"""In km/s."""
HUBBLE_DISTANCE = SPEED_OF_LIGHT / 100
"""c/H₀ in h⁻¹ Mpc."""

_STEPS_PER_Z = 128
_NODES = np.linspace(0, 1, 4)
_TO_CUBIC = np.linalg.inv(np.vander(_NODES, increasing=True))


class Distances(NamedTuple):
    """The line-of-sight distance as a quartic in each small step of redshift."""

    quartic: Floats
    curvature: float
    """Ω_k / (c/H₀)²."""

    @classmethod
    def of(cls, cosmology: FLRW, z_max: float = MAX_REDSHIFT) -> Distances:
        """Tabulate `cosmology` as far as `z_max`. Values do not depend on how far that is."""
        z = (np.arange(int(z_max * _STEPS_PER_Z) + 1)[:, None] + _NODES) / _STEPS_PER_Z
        slope = HUBBLE_DISTANCE / _STEPS_PER_Z * cosmology.inv_efunc(z)
        terms = (slope[:, None, :] * _TO_CUBIC).sum(axis=2) / np.arange(1, 5)
        at_start = np.concatenate([[0], np.cumsum(terms.sum(axis=1))[:-1]])
        return cls(np.column_stack([at_start, terms]), float(cosmology.Ok0) / HUBBLE_DISTANCE**2)

    def transverse(self, z: ArrayLike) -> Floats:
        """Return the comoving transverse distance in h⁻¹ Mpc."""
        return self._at(z)[0]

    def depth(self, z: ArrayLike) -> Floats:
        """Return c/H(z): the h⁻¹ Mpc that one unit of redshift spans."""
        return self._at(z)[1]

    def _at(self, z: ArrayLike) -> Floats:
        z = np.asarray(z)
        return _evaluate(self.quartic, self.curvature, as_floats(z.ravel())).reshape(2, *z.shape)


@inline
def distance_and_depth(quartic: Floats, curvature: float, z: float) -> tuple[float, float]:
    """Return the transverse distance and c/H at `z`."""
    k = max(0, min(int(z * _STEPS_PER_Z), len(quartic) - 1))
    t = z * _STEPS_PER_Z - k
    c0, c1, c2, c3, c4 = quartic[k, 0], quartic[k, 1], quartic[k, 2], quartic[k, 3], quartic[k, 4]
    distance = c0 + t * (c1 + t * (c2 + t * (c3 + t * c4)))
    if curvature != 0:
        root = math.sqrt(abs(curvature))
        distance = (
            math.sinh(root * distance) if curvature > 0 else math.sin(root * distance)
        ) / root
    return distance, _STEPS_PER_Z * (c1 + t * (2 * c2 + t * (3 * c3 + t * 4 * c4)))


@kernel
def _evaluate(quartic: Floats, curvature: float, z: Floats) -> Floats:
    result = np.empty((2, len(z)))
    for k in range(len(z)):
        result[0, k], result[1, k] = distance_and_depth(quartic, curvature, z[k])
    return result
