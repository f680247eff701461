"""The rules that associate found and real groups. "Most" always means strictly more than half."""

from typing import NamedTuple

import numpy as np

from pfof_engine.arrays import Ints
from pfof_engine.jit import kernel

# Bits of `Association.flags`.
TWO_WAY, FRAGMENTED, SHATTERED, SWALLOWED, HAS_PURE = 1, 2, 4, 8, 16


class Association(NamedTuple):
    """Results and scratch space of `associate`; one can serve many calls."""

    host: Ints
    """For each real group: the component that holds most of it, or −1."""
    flags: Ints
    """For each real group."""
    pure_for: Ints
    """For each component: the real group that gives it most members. Never reset to −1."""
    tally: Ints
    """For each component; all 0 between calls."""

    @classmethod
    def blank(cls, n_real: int, n_labels: int) -> "Association":
        sizes_and_values = (n_real, -1), (n_real, 0), (n_labels, -1), (n_labels, 0)
        return cls._make(np.full(n, value, np.int32) for n, value in sizes_and_values)


@kernel
def associate(
    start: Ints, label: Ints, size: Ints, min_richness: int, min_partner: int, out: Association
) -> tuple[int, ...]:
    """Fill `out` and return the counts of `COUNT_NAMES` that follow `n_found`.

    Real group g has its members in the components `label[start[g]:start[g + 1]]`; `size` is each
    component's number of covered galaxies.
    """
    hosts, flags, pure_for, tally = out
    complete = np.empty(len(hosts), np.int32)
    n_real = n_pure = n_complete = n_two_way_found = n_two_way_real = 0
    n_fragmented = n_shattered = n_broken = 0
    for real in range(len(start) - 1):
        begin, end = np.uint64(start[real]), np.uint64(start[real + 1])
        richness = start[real + 1] - start[real]
        if richness < min_partner:
            continue
        in_small_pieces = 0
        for k in range(begin, end):
            tally[np.uint32(label[k])] += 1
            in_small_pieces += size[np.uint32(label[k])] < min_richness
        host, pure_pieces, two_way = -1, 0, False
        for k in range(begin, end):
            piece = np.uint32(label[k])
            shared, tally[piece] = tally[piece], 0
            most_of_piece, most_of_real = 2 * shared > size[piece], 2 * shared > richness
            if most_of_piece & (size[piece] >= min_richness):
                pure_for[piece] = real
                pure_pieces += 1
                n_two_way_found += most_of_real
            if most_of_real & (size[piece] >= min_partner):
                host, two_way = label[k], most_of_piece
        n_pure += pure_pieces
        hosts[real] = host
        flags[real] = TWO_WAY * two_way + HAS_PURE * (pure_pieces > 0)
        if richness >= min_richness:
            fragmented, shattered = pure_pieces >= 2, (host < 0) & (2 * in_small_pieces > richness)
            if host >= 0:
                complete[n_complete] = real
            flags[real] += FRAGMENTED * fragmented + SHATTERED * shattered
            n_real += 1
            n_complete += host >= 0
            n_two_way_real += two_way
            n_fragmented += fragmented
            n_shattered += shattered
            n_broken += fragmented | shattered

    n_overmerged, n_swallowed = mark_swallowed(complete[:n_complete], hosts, flags, tally)
    matches = n_real, n_pure, n_complete, n_two_way_found, n_two_way_real
    return matches + (n_fragmented, n_overmerged, n_shattered, n_swallowed, n_broken)  # noqa: RUF005


@kernel
def mark_swallowed(complete: Ints, hosts: Ints, flags: Ints, tally: Ints) -> tuple[int, int]:
    """Flag the `complete` real groups that share a host. Count those hosts, and those groups."""
    n_overmerged = n_swallowed = 0
    for real in complete:
        tally[hosts[real]] += 1
        n_overmerged += tally[hosts[real]] == 2
    for real in complete:
        swallowed = tally[hosts[real]] >= 2
        flags[real] |= SWALLOWED * swallowed
        n_swallowed += swallowed
    for real in complete:
        tally[hosts[real]] = 0
    return n_overmerged, n_swallowed
