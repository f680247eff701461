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
    return _SIGMAS * math.hypot(typical_error(catalog), _MOTION) * (1 + z)


def count_excess(catalog: Catalog, circles: Circles, depth: Floats) -> Excess:
    """Count galaxies inside each circle and within `depth` of its redshift."""
    low, high = circles.z - depth, circles.z + depth
    by_z = np.sort(catalog.z)
    in_slab = np.searchsorted(by_z, high, "right") - np.searchsorted(by_z, low)
    del by_z
    circle_area = FULL_SKY * np.sin(circles.radius * RADIANS / 2) ** 2

    # Galaxies are sorted into strips of declination, and by RA within each.
    height = 4 * math.sqrt(catalog.area / len(catalog)) + 1e-5
    key = np.floor(catalog.dec / height) * 361 + catalog.ra
    rows = np.argsort(key)
    key = key[rows]
    cylinders = np.column_stack([circles.ra, circles.dec, circles.radius + _ROUNDING, low, high])
    counted = np.zeros(len(low), np.int32)
    sky = catalog.ra, catalog.dec, catalog.z
    parallel_map(
        lambda part: _count(*sky, key, rows, height, cylinders[part], counted[part]),
        chunks(len(low), 2048),
    )
    return Excess(counted, in_slab * np.minimum(circle_area / catalog.area, 1))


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
                k = max(done, np.searchsorted(key, strip * 361 + west))
                while k < len(key) and key[k] <= strip * 361 + east:
                    i = rows[k]
                    if low <= z[i] <= high:
                        angle = angle_between(ra[i], dec[i], ra_0, dec_0)
                        counted[group] += angle <= radius * RADIANS
                    done = k = k + 1
