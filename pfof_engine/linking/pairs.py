"""The search for pairs that pass the test on the sky: θ (D_i + D_j) ≤ b_p (s_i + s_j)."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from pfof_engine.arrays import Floats, Ints
from pfof_engine.errors import InputError
from pfof_engine.geometry.sphere import RADIANS, great_circle, ra_gap
from pfof_engine.jit import kernel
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
from pfof_engine.parallel import checkpoint, chunks

MAX_STREAMED_PAIRS = 2e10
"""Pairs that are looked at and forgotten: minutes of work."""
MAX_STORED_PAIRS = 2e8
"""Pairs that are kept: a few GB."""

_BATCH = 1 << 15
_OWNERS_PER_TASK = 1 << 13
_SLACK = 1 + 1e-9  # rounding in a shortcut must never lose a pair


class Pairs(NamedTuple):
    """Pairs of galaxies, each listed once."""

    i: Ints
    j: Ints
    critical_b_p: Floats
    """The smallest b_p at which the pair passes the test on the sky."""


@kernel
def critical_b_p(angle: float, distance_sum: float, separation_sum: float) -> float:
    return angle * distance_sum / separation_sum


def plan_search(index: SkyIndex, limit: float) -> list[slice]:
    """Cut the search into tasks for `near_pairs`; refuse it if it has over `limit` pairs."""
    n = len(index.row)
    if n * n / 2 > limit:
        step = n // 256
        sampled = sum(len(batch.i) for batch in near_pairs(index, [slice(0, n, step)]))
        if sampled * step > limit:
            raise InputError(
                f"About {sampled * step:.1e} pairs of galaxies lie within this linking length, "
                f"over the limit of {limit:.0e}. Lower b_p (or l_p), or check the area."
            )
    return chunks(n, _OWNERS_PER_TASK)


def near_pairs(index: SkyIndex, tasks: Iterable[slice]) -> Iterator[Pairs]:
    """Yield batches of pairs, by position, with critical b_p ≤ `index.b_p`.

    Pairs too far apart in redshift to link may be left out. Each batch overwrites the last.
    """
    buffer = _new_buffer(_BATCH)
    for task in tasks:
        owner = task.start
        while owner < task.stop:
            checkpoint()
            reached, n = _collect(index, owner, task.stop, task.step or 1, buffer.i, buffer.j)
            if reached == owner:
                buffer = _new_buffer(4 * len(buffer.i))
                continue
            n = _keep_exact(index.points, index.b_p, *buffer, n)
            yield Pairs(buffer.i[:n], buffer.j[:n], buffer.critical_b_p[:n])
            owner = reached


def _new_buffer(size: int) -> Pairs:
    return Pairs(np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size))


@kernel
def _collect(
    index: SkyIndex, begin: int, end: int, step: int, out_i: Ints, out_j: Ints
) -> tuple[int, int]:
    """List likely pairs until the buffer is full; return the next owner and the count.

    A pair is owned by the galaxy in the lower slab; within a slab, by the lower key and position.
    """
    points, key, _, start, (of_bin, bounds, cells_per_degree, first_bucket), b_p, b_z = index
    widest_window, widest_spread = bounds[:, slabs.WINDOW].max(), bounds[:, slabs.SPREAD].max()
    b_degrees = b_p * _SLACK / RADIANS
    n = 0
    for i in range(begin, end, step):
        n_before = n
        ra, dec, cos_dec, z = points[i, RA], points[i, DEC], points[i, COS_DEC], points[i, Z]
        distance, separation = points[i, DISTANCE], points[i, SEPARATION]
        home = of_bin[slabs.redshift_bin(z)]
        for slab in range(home, len(bounds)):
            if slab > home:
                z_gap = -bounds[slab, slabs.MINUS_Z] - z
                own = points[i, WINDOW], bounds[home, slabs.SPREAD]
                if not _in_reach(z_gap, b_z, own, widest_window, widest_spread):
                    break
                window, slab_spread = bounds[slab, slabs.WINDOW], bounds[slab, slabs.SPREAD]
                if not _in_reach(z_gap, b_z, own, window, slab_spread):
                    continue
            radius = b_degrees * min(
                max(separation / distance, bounds[slab, slabs.RADIUS]),
                (separation + bounds[slab, slabs.SEPARATION])
                / (distance - bounds[slab, slabs.MINUS_DISTANCE]),
            )
            west, east = _ra_span(ra, radius, cos_dec)
            scale, base = cells_per_degree[slab], first_bucket[slab]
            n_buckets = first_bucket[slab + 1] - base
            own_key = key[i] if slab == home else -1
            south = dec if slab == home else max(dec - radius, -90.0)
            for zone in range(zone_of(south, scale), zone_of(min(dec + radius, 90.0), scale) + 1):
                first_key, per_ra = zone_layout(zone, scale, n_buckets)
                low, high = first_key + int(west * per_ra), first_key + int(east * per_ra)
                # Across RA = 0 the span is both ends of the zone: all keys but those in between.
                resume = max(low, high + 1) if west > east else -1
                low = first_key if west > east else low
                while True:
                    low = max(low, own_key)
                    stop = min(high, low | (n_buckets - 1))  # where the keys fold over
                    if low <= high:
                        first = start[base + (low & (n_buckets - 1))]
                        last = start[base + (stop & (n_buckets - 1)) + 1]
                        if n + last - first >= len(out_j):
                            return i, n_before
                        for j in range(np.uint64(first), np.uint64(last)):
                            out_i[np.uint64(n)], out_j[np.uint64(n)] = i, j
                            gaps = ra_gap(ra, points[j, RA]), dec - points[j, DEC]
                            angle2 = _least_chord2(*gaps, cos_dec * points[j, COS_DEC])
                            allowed = b_degrees * (separation + points[j, SEPARATION])
                            n += (
                                (angle2 * (distance + points[j, DISTANCE]) ** 2 <= allowed**2)
                                & (key[j] >= low)
                                & (key[j] <= stop)
                                & ((key[j] != own_key) | (np.int64(j) > i))
                            )
                    if stop < high:
                        low = stop + 1
                    elif resume >= 0:
                        low, high, resume = resume, first_key + int(360.0 * per_ra), -1
                    else:
                        break
    return end, n


@kernel
def _in_reach(
    z_gap: float, b_z: float, own: tuple[float, float], window: float, spread: float
) -> bool:
    beyond = z_gap - b_z * (own[0] + window) * (_SLACK / 2)
    return beyond <= 0 or beyond * beyond <= (own[1] ** 2 + spread**2) * _SLACK


@kernel
def _ra_span(ra: float, radius: float, cos_dec: float) -> tuple[float, float]:
    """Return the western and eastern RA of a circle; west > east if it crosses RA = 0."""
    half = radius / cos_dec
    sine = half * RADIANS
    if not sine < 1:  # the circle may hold a pole
        return 0.0, 360.0
    half = half * (1 + sine * sine) + 1e-12  # asin x ≤ x + x³
    west, east = ra - half, ra + half
    return west + 360.0 if west <= 0 else west, east - 360.0 if east >= 360 else east


@kernel
def _least_chord2(ra_gap: float, dec_gap: float, cos_product: float) -> float:
    """Return a lower bound on the squared angle, in deg², from sin² x ≥ x² (1 − x²/3)."""
    shrink, x2, y2 = (math.pi / 360) ** 2 / 3, ra_gap * ra_gap, dec_gap * dec_gap
    return cos_product * x2 * (1 - shrink * x2) + y2 * (1 - shrink * y2)


@kernel
def _keep_exact(points: Floats, b_p: float, first: Ints, second: Ints, out: Floats, n: int) -> int:
    kept = 0
    for k in range(n):
        i, j = np.uint32(first[k]), np.uint32(second[k])
        angle = great_circle(
            ra_gap(points[i, RA], points[j, RA]),
            points[i, DEC] - points[j, DEC],
            points[i, COS_DEC] * points[j, COS_DEC],
        )
        first[kept], second[kept] = i, j
        out[kept] = critical_b_p(
            angle,
            points[i, DISTANCE] + points[j, DISTANCE],
            points[i, SEPARATION] + points[j, SEPARATION],
        )
        kept += out[kept] <= b_p
    return kept
