"""Richness above the background: galaxies in a group's cylinder, less those there by chance."""

import math
from typing import NamedTuple

import numpy as np

from pfof_engine.arrays import Floats, Ints
from pfof_engine.catalog.catalog import Catalog
from pfof_engine.catalog.footprint import FULL_SKY
from pfof_engine.geometry.distances import SPEED_OF_LIGHT
from pfof_engine.geometry.sphere import RADIANS, angle_between
from pfof_engine.groups.circles import Circles
from pfof_engine.jit import kernel
from pfof_engine.parallel import chunks, parallel_map

_MOTION = 500 / SPEED_OF_LIGHT
_SIGMAS = 2
_ROUNDING = 1e-7  # degrees: keeps the farthest member, which lies on the circle, inside it


class Excess(NamedTuple):
    """For each group: the galaxies in its cylinder, members or not, and the number expected."""

    counted: Ints
    expected: Floats

    @property
    def richness(self) -> Floats:
        return self.counted - self.expected

    @property
    def signal_to_noise(self) -> Floats:
        return self.richness / np.sqrt(np.maximum(self.counted, 1))


def typical_error(catalog: Catalog) -> float:
    """Return the sample's median σ / (1 + z)."""
    return float(np.median(catalog.z_err / (1 + catalog.z), overwrite_input=True))


def half_depth(catalog: Catalog, z: Floats) -> Floats:
    """Return how far in redshift the members of a group at `z` are scattered (2σ)."""
    return depth_at(typical_error(catalog), z)


def depth_at(error: float, z: Floats) -> Floats:
    """Return `half_depth` in a sample whose `typical_error` is known."""
    return _SIGMAS * math.hypot(error, _MOTION) * (1 + z)


def count_excess(catalog: Catalog, circles: Circles, depth: Floats) -> Excess:
    """Count galaxies inside each circle and within `depth` of its redshift."""
    low, high = circles.z - depth, circles.z + depth
    by_z = np.sort(catalog.z)
    in_slab = np.searchsorted(by_z, high, "right") - np.searchsorted(by_z, low)
    del by_z
    counted = count_inside(catalog, cylinders_of(circles, depth))
    return Excess(counted, in_slab * sky_share(circles, catalog.area))


def sky_share(circles: Circles, area: float) -> Floats:
    """Return the fraction of `area` deg² that each circle covers."""
    return np.minimum(FULL_SKY * np.sin(circles.radius * RADIANS / 2) ** 2 / area, 1)


def cylinders_of(circles: Circles, depth: Floats) -> Floats:
    """Return rows of RA, Dec, radius, lowest z and highest z."""
    ends = circles.z - depth, circles.z + depth
    return np.column_stack([circles.ra, circles.dec, circles.radius + _ROUNDING, *ends])


def count_inside(catalog: Catalog, cylinders: Floats) -> Ints:
    """Count the galaxies in each cylinder. The counts in parts of a sample add up."""
    # Galaxies are sorted into strips of declination, and by RA within each.
    height = 4 * math.sqrt(catalog.area / len(catalog)) + 1e-5
    key = np.floor(catalog.dec / height) * 361 + catalog.ra
    rows = np.argsort(key)
    key = key[rows]
    counted = np.zeros(len(cylinders), np.int32)
    sky = catalog.ra, catalog.dec, catalog.z
    parallel_map(
        lambda part: _count(*sky, key, rows, height, cylinders[part], counted[part]),
        chunks(len(cylinders), 2048),
    )
    return counted


@kernel
def _count(
    ra: Floats,
    dec: Floats,
    z: Floats,
    key: Floats,
    rows: Ints,
    height: float,
    cylinders: Floats,
    counted: Ints,
) -> None:
    for group in range(len(counted)):
        ra_0, dec_0, radius, low, high = cylinders[group]
        reach = 360.0
        if abs(dec_0) + radius < 89:
            reach = radius / math.cos((abs(dec_0) + radius) * RADIANS)
        first, last = math.floor((dec_0 - radius) / height), math.floor((dec_0 + radius) / height)
        for strip in range(first, last + 1):
            done = 0
            for turn in (-360.0, 0.0, 360.0):
                west, east = max(ra_0 + turn - reach, 0.0), min(ra_0 + turn + reach, 360.0)
                if west > east:
                    continue
                k = max(done, int(np.searchsorted(key, strip * 361 + west)))
                while k < len(key) and key[k] <= strip * 361 + east:
                    i = rows[k]
                    if low <= z[i] <= high:
                        angle = angle_between(ra[i], dec[i], ra_0, dec_0)
                        counted[group] += angle <= radius * RADIANS
                    done = k = k + 1
