"""Where groups are: centre, radius and redshift."""

import math
from typing import NamedTuple

import numpy as np

from pfof_engine.arrays import Floats, Ints
from pfof_engine.buckets import Buckets, gather
from pfof_engine.catalog.catalog import Catalog
from pfof_engine.geometry.sphere import RADIANS, great_circle, ra_gap
from pfof_engine.groups.redshifts import group_redshifts
from pfof_engine.jit import kernel
from pfof_engine.parallel import chunks, parallel_map


class Circles(NamedTuple):
    """One entry for each group."""

    ra: Floats
    dec: Floats
    """With `ra`, the members' mean direction, in degrees."""
    radius: Floats
    """The angle to the farthest member, in degrees."""
    z: Floats
    z_err: Floats
    richness: Ints


def gather_members(catalog: Catalog, group: Ints, n_groups: int) -> Buckets:
    """List each group's rows by redshift. Sums in that order do not depend on the row order."""
    rows = np.flatnonzero(group >= 0).astype(np.int32)
    rank = catalog.z[rows] + 1e-10 * (catalog.ra[rows] + catalog.dec[rows] / 7)
    order = np.argsort(rank)
    start, items = gather(group[rows[order]], n_groups)
    rows, rank = rows[order[items]], rank[order[items]]
    _settle_ties(start, rows, rank, catalog.ra, catalog.dec, catalog.z, catalog.z_err)
    return Buckets(start, rows)


@kernel
def _settle_ties(
    start: Ints, rows: Ints, rank: Floats, ra: Floats, dec: Floats, z: Floats, z_err: Floats
) -> None:
    """Order the rare members of equal rank by their values; a stable sort would go by row."""
    for group in range(len(start) - 1):
        for last in range(start[group] + 1, start[group + 1]):
            k = last
            while k > start[group] and rank[k - 1] == rank[k]:
                a, b = rows[k - 1], rows[k]
                if (z[a], ra[a], dec[a], z_err[a]) <= (z[b], ra[b], dec[b], z_err[b]):
                    break
                rows[k - 1], rows[k] = b, a
                k -= 1


def draw_circles(catalog: Catalog, members: Buckets) -> Circles:
    """Return the circles of the groups that `gather_members` listed."""
    n_groups = len(members.start) - 1
    ra, dec, radius = sky = np.empty((3, n_groups))
    parallel_map(
        lambda part: _enclose(catalog.ra, catalog.dec, *members, part.start, part.stop, sky),
        chunks(n_groups, 2048),
    )
    return Circles(ra, dec, radius, *group_redshifts(catalog, members), members.sizes)


@kernel
def _enclose(
    ra: Floats, dec: Floats, start: Ints, rows: Ints, begin: int, end: int, out: Floats
) -> None:
    offset = start[begin]
    cos_dec = np.empty(start[end] - offset)
    for group in range(begin, end):
        x = y = z = 0.0
        ra_0 = ra[rows[start[group]]]
        for k in range(start[group], start[group + 1]):
            lon, lat = (ra[rows[k]] - ra_0) * RADIANS, dec[rows[k]] * RADIANS
            cosine = cos_dec[k - offset] = math.cos(lat)
            x, y, z = x + cosine * math.cos(lon), y + cosine * math.sin(lon), z + math.sin(lat)
        centre_ra = (ra_0 + math.atan2(y, x) / RADIANS) % 360
        centre_dec = math.atan2(z, math.hypot(x, y)) / RADIANS
        cosine, farthest = math.cos(centre_dec * RADIANS), 0.0
        for k in range(start[group], start[group + 1]):
            gaps = ra_gap(ra[rows[k]], centre_ra), dec[rows[k]] - centre_dec
            farthest = max(farthest, great_circle(*gaps, cosine * cos_dec[k - offset]))
        out[0, group], out[1, group], out[2, group] = centre_ra, centre_dec, farthest / RADIANS
