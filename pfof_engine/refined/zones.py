"""Galaxies in zones of declination, each in order of RA, for cone searches of any radius.

The order depends on the galaxies alone, so sums over it do not depend on the rows' order.
"""

import math
from typing import NamedTuple

import numpy as np

from pfof_engine.arrays import Floats, Ints
from pfof_engine.buckets import gather
from pfof_engine.catalog.catalog import Catalog
from pfof_engine.geometry.sphere import RADIANS
from pfof_engine.jit import inline, kernel
from pfof_engine.parallel import chunks, parallel_map

_HEIGHT = 3.0  # of a zone, in mean spacings of galaxies on the sky
_MIN_HEIGHT = 1e-3  # degrees


class Zones(NamedTuple):
    """A galaxy's *position* is its place in this order."""

    row: Ints
    """The catalog row at each position."""
    ra: Floats
    dec: Floats
    cos_dec: Floats
    start: Ints
    """The first position of each zone."""
    per_degree: float


def build_zones(catalog: Catalog) -> Zones:
    per_degree = 1 / max(_HEIGHT * math.sqrt(catalog.area / len(catalog)), _MIN_HEIGHT)
    zone = ((catalog.dec + 90) * per_degree).astype(np.int32)
    start, row = gather(zone, int(180 * per_degree) + 1)
    filled = np.flatnonzero(np.diff(start))
    mag = catalog.z if catalog.mag is None else np.nan_to_num(catalog.mag, nan=np.inf)

    def sort(zones: slice) -> None:
        for zone in filled[zones]:
            rows = row[start[zone] : start[zone + 1]]
            rows[:] = rows[np.argsort(catalog.ra[rows])]
            ra = catalog.ra[rows]
            if (ra[1:] == ra[:-1]).any():
                keys = mag[rows], catalog.z_err[rows], catalog.z[rows], catalog.dec[rows], ra
                rows[:] = rows[np.lexsort(keys)]

    parallel_map(sort, chunks(len(filled), 32))
    dec = catalog.dec[row]
    return Zones(row, catalog.ra[row], dec, np.cos(dec * RADIANS), start, per_degree)


@inline
def _first_from(ra: Floats, start: Ints, zone: int, value: float) -> int:
    begin, end = int(start[zone]), int(start[zone + 1])
    while begin < end:
        middle = (begin + end) >> 1
        if ra[np.uint64(middle)] < value:
            begin = middle + 1
        else:
            end = middle
    return begin


@kernel
def cone(zones: Zones, centre: int, radius: float, found: Ints, squared: Floats) -> int:
    """List the other positions within `radius` degrees, and their squared angles; return how many.

    Angles are haversine chords: within 0.1% of the arc up to 5°, at the poles too.
    """
    _, ra, dec, cos_dec, start, per_degree = zones
    ra_0, dec_0, cos_0 = ra[centre], dec[centre], cos_dec[centre]
    smallest_cos = cos_0 - radius * RADIANS
    half = min(radius / smallest_cos, 180.0) if smallest_cos > 0 else 180.0
    lowest = max(int((dec_0 + 90 - radius) * per_degree), 0)
    highest = min(int((dec_0 + 90 + radius) * per_degree), len(start) - 2)
    n = 0
    for turn in range(-1, 2):  # the cone may cross RA = 0
        middle = ra_0 + 360.0 * turn
        if middle + half < 0 or middle - half > 360:
            continue
        for zone in range(lowest, highest + 1):
            end = np.uint64(start[zone + 1])
            p = np.uint64(_first_from(ra, start, zone, middle - half))
            while p < end and ra[p] < middle + half and n < len(found):
                east = ra[p] - middle
                if half > 2:
                    east = 2 / RADIANS * math.sin(east * (RADIANS / 2))
                angle = east * east * cos_0 * cos_dec[p] + (dec[p] - dec_0) ** 2
                found[n], squared[n] = p, angle
                n += (angle < radius * radius) & (p != centre)
                p += np.uint64(1)
    return n
