"""Angles on the sky."""

import math

import numpy as np
from numpy.typing import ArrayLike

from pfof_engine.arrays import Floats, as_floats
from pfof_engine.jit import kernel

RADIANS = math.pi / 180


@kernel
def ra_gap(ra_1: float, ra_2: float) -> float:
    """Return the shorter way round between two right ascensions, in degrees."""
    gap = abs(ra_1 - ra_2)
    return min(gap, 360.0 - gap)


@kernel
def great_circle(ra_gap: float, dec_gap: float, cos_product: float) -> float:
    """Return the haversine angle in radians, from gaps in degrees and cos δ₁ cos δ₂."""
    half_chord = math.sqrt(
        _sin(dec_gap * (RADIANS / 2)) ** 2 + cos_product * _sin(ra_gap * (RADIANS / 2)) ** 2
    )
    return 2 * _asin(half_chord)


# Below this angle the series are exact in double precision, and several times faster.
_SMALL = 0.003


@kernel
def _sin(x: float) -> float:
    return x * (1 - x * x * (1 / 6 - x * x * (1 / 120))) if abs(x) < _SMALL else math.sin(x)


@kernel
def _asin(x: float) -> float:
    return x * (1 + x * x * (1 / 6 + x * x * (3 / 40))) if x < _SMALL else math.asin(min(x, 1.0))


@kernel
def angle_between(ra_1: float, dec_1: float, ra_2: float, dec_2: float) -> float:
    """Return the angle in radians between two directions in degrees."""
    cos_product = math.cos(dec_1 * RADIANS) * math.cos(dec_2 * RADIANS)
    return great_circle(ra_gap(ra_1, ra_2), dec_1 - dec_2, cos_product)


def separation(ra_1: ArrayLike, dec_1: ArrayLike, ra_2: ArrayLike, dec_2: ArrayLike) -> Floats:
    """Return great-circle angles in radians, for directions in degrees that broadcast together."""
    columns = np.broadcast_arrays(ra_1, dec_1, ra_2, dec_2)
    return _separations(*(as_floats(c.flatten()) for c in columns)).reshape(columns[0].shape)


@kernel
def _separations(ra_1: Floats, dec_1: Floats, ra_2: Floats, dec_2: Floats) -> Floats:
    angle = np.empty(len(ra_1))
    for k in range(len(angle)):
        angle[k] = angle_between(ra_1[k], dec_1[k], ra_2[k], dec_2[k])
    return angle


def offsets(ra: ArrayLike, dec: ArrayLike, ra_0: float, dec_0: float) -> tuple[Floats, Floats]:
    """Return degrees east and north of (`ra_0`, `dec_0`), keeping distances from it true."""
    lon, lat, lat_0 = np.radians(np.subtract(ra, ra_0)), np.radians(dec), math.radians(dec_0)
    east = np.cos(lat) * np.sin(lon)
    north = math.cos(lat_0) * np.sin(lat) - math.sin(lat_0) * np.cos(lat) * np.cos(lon)
    stretch = 1 / np.sinc(separation(np.mod(ra, 360), dec, ra_0 % 360, dec_0) / math.pi)
    return np.degrees(east * stretch), np.degrees(north * stretch)
