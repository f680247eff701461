"""Galaxies sorted by redshift slab and sky cell, so that neighbours lie together in memory.

Cells tile zones of declination, and a cell's key is folded onto its slab's buckets. Memory thus
follows the number of galaxies, whether they fill one field, separate patches or the whole sky.
"""

from typing import NamedTuple

import numpy as np

from pfof_engine.arrays import Floats, Ints
from pfof_engine.buckets import gather
from pfof_engine.geometry.geometry import Geometry
from pfof_engine.geometry.sphere import RADIANS
from pfof_engine.jit import kernel
from pfof_engine.linking.slabs import Slabs, cut_slabs, redshift_bin
from pfof_engine.parallel import chunks, parallel_map

# Columns of `SkyIndex.points`: a galaxy fills one cache line.
RA, DEC, COS_DEC, DISTANCE, SEPARATION, Z, Z_ERR, WINDOW = range(8)


class SkyIndex(NamedTuple):
    """Serves searches up to `b_p` and `b_z`. A galaxy's *position* is its place in this order."""

    points: Floats
    key: Ints
    row: Ints
    """The catalog row at each position."""
    start: Ints
    """The first position of each bucket."""
    slabs: Slabs
    b_p: float
    b_z: float


@kernel
def zone_of(dec: float, cells_per_degree: float) -> int:
    return int((dec + 90.0) * cells_per_degree)


@kernel
def zone_layout(zone: int, cells_per_degree: float, n_buckets: int) -> tuple[int, float]:
    """Return a zone's first key, and its cells per degree of RA: fewer towards the poles."""
    stride = (1 << 32) + int(0.618034 * n_buckets)  # the golden ratio spreads zones evenly
    height = (zone + 0.5) * (1 / (90.0 * cells_per_degree)) - 1
    return zone * stride, cells_per_degree * max(1 - height * height, 0.0)


def build_index(geometry: Geometry, spread: Floats, b_p: float, b_z: float) -> SkyIndex:
    """Index a sample in which no pair links if |Δz| > window + hypot(spread_i, spread_j)."""
    catalog = geometry.catalog
    slabs = cut_slabs(geometry, spread, b_p, b_z)
    parts = chunks(len(catalog))
    key, bucket = np.empty(len(catalog), np.int64), np.empty(len(catalog), np.int32)
    parallel_map(
        lambda s: _locate(catalog.ra[s], catalog.dec[s], catalog.z[s], slabs, key[s], bucket[s]),
        parts,
    )
    start, row = gather(bucket, int(slabs.first_bucket[-1]))

    position = bucket  # its values are no longer needed
    parallel_map(lambda s: _invert(row, s.start, s.stop, position), parts)

    # One random write for each galaxy costs less than a random read from each column.
    points, sorted_key = _aligned_rows(len(catalog)), np.empty_like(key)
    sky = catalog.ra, catalog.dec, geometry.distance, geometry.separation
    columns = *sky, catalog.z, catalog.z_err, geometry.window
    parallel_map(
        lambda s: _scatter(tuple(c[s] for c in columns), key[s], position[s], points, sorted_key),
        parts,
    )
    return SkyIndex(points, sorted_key, row, start, slabs, b_p, b_z)


def _aligned_rows(n: int) -> Floats:
    """Return `n` rows of 8 doubles that each start a cache line."""
    block = np.empty(8 * n + 8)
    skip = -block.ctypes.data % 64 // 8
    return block[skip : skip + 8 * n].reshape(n, 8)


@kernel
def _locate(ra: Floats, dec: Floats, z: Floats, slabs: Slabs, key: Ints, bucket: Ints) -> None:
    of_bin, _, cells_per_degree, first_bucket = slabs
    for i in range(len(ra)):
        slab = of_bin[redshift_bin(z[i])]
        n_buckets = first_bucket[slab + 1] - first_bucket[slab]
        zone = zone_of(dec[i], cells_per_degree[slab])
        first_key, cells_per_ra = zone_layout(zone, cells_per_degree[slab], n_buckets)
        key[i] = first_key + int(ra[i] * cells_per_ra)
        bucket[i] = first_bucket[slab] + (key[i] & (n_buckets - 1))


@kernel
def _invert(row: Ints, begin: int, end: int, position: Ints) -> None:
    for p in range(begin, end):
        position[np.uint32(row[p])] = p


@kernel
def _scatter(
    columns: tuple[Floats, ...], key: Ints, position: Ints, points: Floats, sorted_key: Ints
) -> None:
    ra, dec, distance, separation, z, z_err, window = columns
    cos_dec = np.cos(dec * RADIANS)
    for i in range(len(ra)):
        p = np.uint32(position[i])
        points[p, RA], points[p, DEC], points[p, COS_DEC] = ra[i], dec[i], cos_dec[i]
        points[p, DISTANCE], points[p, SEPARATION] = distance[i], separation[i]
        points[p, Z], points[p, Z_ERR], points[p, WINDOW] = z[i], z_err[i], window[i]
        sorted_key[p] = key[i]
