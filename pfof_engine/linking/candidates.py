"""Likely pairs: those in neighbouring cells that a cheap bound on the angle cannot rule out.

Each step runs over a whole block of galaxies, and keeps an item by advancing a count. Taking one
galaxy through all the steps is half as fast, as its few slabs and zones defeat branch prediction.
"""

import math
from typing import NamedTuple

import numpy as np

from pfof_engine.arrays import Floats, Ints
from pfof_engine.geometry.sphere import RADIANS, ra_gap
from pfof_engine.jit import inline, kernel
from pfof_engine.linking import slabs
from pfof_engine.linking.index import (
    COS_DEC,
    DEC,
    DISTANCE,
    RA,
    SEPARATION,
    WINDOW,
    SkyIndex,
    Z,
    zone_layout,
    zone_of,
)

BLOCK = 256
"""The galaxies whose search is done together, at most."""

_SLACK = 1 + 1e-9  # rounding in a shortcut must never lose a pair


class _Circles(NamedTuple):
    """The part of one slab that each of a block's galaxies has still to search."""

    owner: Ints
    zone: Ints
    last_zone: Ints
    west: Floats
    east: Floats


# A span is a run of cells in one zone: its owner, its first and last key, and its positions.
_SPAN_COLUMNS = 5


@kernel
def collect(
    index: SkyIndex, begin: int, end: int, step: int, block: int, out_i: Ints, out_j: Ints
) -> tuple[int, int]:
    """List likely pairs until the buffer is half full; return the next owner and the count.

    A pair is owned by the galaxy in the lower slab; within a slab, by the lower key and position.
    """
    points, key, _, start, (of_bin, bounds, cells_per_degree, first_bucket), b_p, b_z = index
    b_degrees, n = b_p * _SLACK / RADIANS, 0
    whole, real = np.empty((3, block), np.int64), np.empty((2, block))
    circles = _Circles(whole[0], whole[1], whole[2], real[0], real[1])
    spans = np.empty((2 * block, _SPAN_COLUMNS), np.int64)
    while begin < end and 2 * n < len(out_i):
        home, n_before = of_bin[slabs.redshift_bin(points[begin, Z])], n
        stop = min(begin + block * step, end, start[first_bucket[home + 1]])
        owners = range(begin, stop, step)
        deepest, window = bounds[home, slabs.Z], bounds[home, slabs.WINDOW]
        for slab in range(home, len(bounds)):
            if _too_deep(bounds, home, slab, b_z, deepest, window):
                continue
            scale = cells_per_degree[slab]
            buckets = start[first_bucket[slab] : first_bucket[slab + 1] + 1]
            n_circles, widest = _draw(
                points, owners, bounds, home, slab, b_degrees, b_z, scale, circles
            )
            # A flat sky overstates angles, but by no more than this: sin² x ≥ x² (1 − x²/3).
            b_flat = b_degrees / math.sqrt(1 - (widest * RADIANS / 2) ** 2 / 3)
            while n_circles:
                n_spans, most = _cross(key, buckets, scale, slab == home, circles, n_circles, spans)
                if n_spans == len(spans):
                    spans = np.empty((2 * n_spans, _SPAN_COLUMNS), np.int64)
                    continue
                if n + most >= len(out_i):
                    return begin, n_before
                n += _sift(points, key, spans[:n_spans], b_flat, out_i[n:], out_j[n:])
                n_circles = _next_zone(circles, n_circles)
        begin += len(owners) * step
    return begin, n


@inline
def _too_deep(bounds: Floats, home: int, slab: int, b_z: float, z: float, window: float) -> bool:
    """Return whether all of `slab` lies too far behind a galaxy of `home` to link with it."""
    windows = (window + bounds[slab, slabs.WINDOW]) / 2
    spread = math.sqrt(bounds[home, slabs.SPREAD] ** 2 + bounds[slab, slabs.SPREAD] ** 2)
    return -bounds[slab, slabs.MINUS_Z] - z > (b_z * windows + spread) * _SLACK


@kernel
def _draw(
    points: Floats,
    owners: range,
    bounds: Floats,
    home: int,
    slab: int,
    b_degrees: float,
    b_z: float,
    scale: float,
    circles: _Circles,
) -> tuple[int, float]:
    """Give each owner that can reach `slab` a circle that holds its friends there.

    Returns their number, and the most degrees of RA or Dec that one reaches from its owner.
    """
    owner, zone, last_zone, west, east = circles
    n = 0
    for i in owners:
        owner[n], at = i, np.uint64(i)
        n += not _too_deep(bounds, home, slab, b_z, points[at, Z], points[at, WINDOW])
    largest, separation = bounds[slab, slabs.RADIUS], bounds[slab, slabs.SEPARATION]
    distance, southward, widest = -bounds[slab, slabs.MINUS_DISTANCE], slab != home, 0.0
    for k in range(n):
        at = np.uint64(owner[k])
        s, d, dec = points[at, SEPARATION], points[at, DISTANCE], points[at, DEC]
        radius = b_degrees * min(max(s / d, largest), (s + separation) / (d + distance))
        zone[k] = zone_of(max(dec - radius * southward, -90.0), scale)
        last_zone[k] = zone_of(min(dec + radius, 90.0), scale)
        west[k], east[k], half = _ra_span(points[at, RA], radius, points[at, COS_DEC])
        widest = max(widest, half)
    return n, min(widest, 180.0)


@kernel
def _ra_span(ra: float, radius: float, cos_dec: float) -> tuple[float, float, float]:
    """Return a circle's western and eastern RA, and half its width. Across RA = 0, west > east."""
    half = radius / cos_dec
    sine = half * RADIANS
    if not sine < 1:  # the circle may hold a pole
        return 0.0, 360.0, 180.0
    half = half * (1 + sine * sine) + 1e-12  # asin x ≤ x + x³
    west, east = ra - half, ra + half
    return west + 360.0 if west <= 0 else west, east - 360.0 if east >= 360 else east, half


@kernel
def _cross(
    key: Ints, buckets: Ints, scale: float, at_home: bool, circles: _Circles, n: int, spans: Ints
) -> tuple[int, int]:
    """List the spans in which the circles cross their zones, or as many as fit.

    Returns their number, and that of the galaxies in them.
    """
    owner, zone, _, west, east = circles
    mask, n_spans, total = len(buckets) - 2, 0, 0
    for k in range(n):
        i = owner[k]
        own_key = key[np.uint64(i)] if at_home else -1
        first_key, per_ra = zone_layout(zone[k], scale, mask + 1)
        low, high = first_key + int(west[k] * per_ra), first_key + int(east[k] * per_ra)
        resume = -1
        if west[k] > east[k]:  # across RA = 0: both ends of the zone
            low, resume = first_key, max(low, high + 1)
        while True:
            low = max(low, own_key)
            stop = min(high, low | mask)  # where the keys fold over
            first = i + 1 if low == own_key else buckets[np.uint64(low & mask)]
            count = (buckets[np.uint64((stop & mask) + 1)] - first) * (low <= high)
            for column, value in enumerate((i, low, stop, first, first + count)):
                spans[n_spans, column] = value
            n_spans, total = n_spans + (count > 0), total + count
            if n_spans == len(spans):
                return len(spans), total
            if stop < high:
                low = stop + 1
            elif resume >= 0:
                low, high, resume = resume, first_key + int(360.0 * per_ra), -1
            else:
                break
    return n_spans, total


@kernel
def _sift(points: Floats, key: Ints, spans: Ints, b_flat: float, out_i: Ints, out_j: Ints) -> int:
    """List the spans' galaxies that would be near enough on a flat sky; return how many."""
    kept = 0
    for k in range(len(spans)):
        i, low, high = np.uint64(spans[k, 0]), spans[k, 1], spans[k, 2]
        ra, dec, cos_dec = points[i, RA], points[i, DEC], points[i, COS_DEC]
        distance, separation = points[i, DISTANCE], points[i, SEPARATION]
        for j in range(np.uint64(spans[k, 3]), np.uint64(spans[k, 4])):
            east, north = ra_gap(ra, points[j, RA]), dec - points[j, DEC]
            angle2 = cos_dec * points[j, COS_DEC] * east**2 + north**2
            allowed = b_flat * (separation + points[j, SEPARATION])
            out_i[np.uint64(kept)], out_j[np.uint64(kept)] = i, j
            kept += (
                (angle2 * (distance + points[j, DISTANCE]) ** 2 <= allowed**2)
                & (key[j] >= low)  # other cells fold onto the same buckets
                & (key[j] <= high)
            )
    return kept


@kernel
def _next_zone(circles: _Circles, n: int) -> int:
    """Move each circle one zone north, and drop those that are done; return how many remain."""
    owner, zone, last_zone, west, east = circles
    kept = 0
    for k in range(n):
        remains = zone[k] < last_zone[k]
        owner[kept], zone[kept], last_zone[kept] = owner[k], zone[k] + 1, last_zone[k]
        west[kept], east[kept] = west[k], east[k]
        kept += remains
    return kept
