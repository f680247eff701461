"""The search for pairs that pass the test on the sky: θ (D_i + D_j) ≤ b_p (s_i + s_j)."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from pfof_engine.arrays import Bools, Floats, Ints
from pfof_engine.errors import InputError
from pfof_engine.geometry.sphere import great_circle, ra_gap
from pfof_engine.jit import kernel
from pfof_engine.linking.candidates import BLOCK, collect
from pfof_engine.linking.index import COS_DEC, DEC, DISTANCE, RA, SEPARATION, SkyIndex
from pfof_engine.parallel import checkpoint, chunks

MAX_STREAMED_PAIRS = 2e10
"""Pairs that are looked at and forgotten: minutes of work."""
MAX_STORED_PAIRS = 2e8
"""Pairs that are kept: a few GB."""

_BATCH = 1 << 16
_OWNERS_PER_TASK = 1 << 13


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
        owner, block = task.start, BLOCK
        while owner < task.stop:
            checkpoint()
            reached, n = collect(index, owner, task.stop, task.step or 1, block, *buffer[:2])
            if reached == owner:
                if block == 1:
                    buffer = _new_buffer(4 * len(buffer.i))
                block = max(block // 4, 1)
                continue
            likely = Pairs(buffer.i[:n], buffer.j[:n], buffer.critical_b_p[:n])
            _measure(index.points, *likely)
            yield keep(likely, likely.critical_b_p <= index.b_p)
            owner = reached


def _new_buffer(size: int) -> Pairs:
    return Pairs(np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size))


@kernel
def _measure(points: Floats, first: Ints, second: Ints, out: Floats) -> None:
    for k in range(len(out)):
        i, j = np.uint32(first[k]), np.uint32(second[k])
        angle = great_circle(
            ra_gap(points[i, RA], points[j, RA]),
            points[i, DEC] - points[j, DEC],
            points[i, COS_DEC] * points[j, COS_DEC],
        )
        out[k] = critical_b_p(
            angle,
            points[i, DISTANCE] + points[j, DISTANCE],
            points[i, SEPARATION] + points[j, SEPARATION],
        )


def keep(pairs: Pairs, wanted: Bools) -> Pairs:
    """Move the `wanted` pairs to the front, in place, and return them."""
    n = _compact(*pairs, wanted)
    return Pairs(pairs.i[:n], pairs.j[:n], pairs.critical_b_p[:n])


@kernel
def _compact(first: Ints, second: Ints, critical: Floats, wanted: Bools) -> int:
    n = 0
    for k in range(len(wanted)):
        first[n], second[n], critical[n] = first[k], second[k], critical[k]
        n += wanted[k]
    return n
