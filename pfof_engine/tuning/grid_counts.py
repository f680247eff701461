"""Score a whole b_p × b_z plane from one list of links.

Each link carries the first b_p and the first b_z at which it holds. One union-find pass in order of
b_p scores a whole column of the plane. Only the links that joined two components in that pass can
matter at a larger b_z, so each further column costs about N links and not all of them.
"""

from typing import NamedTuple

import numpy as np

from pfof_engine.arrays import Floats, Ints
from pfof_engine.catalog.truth import Truth
from pfof_engine.jit import kernel
from pfof_engine.linking.forest import find_root, join
from pfof_engine.linking.pairs import Pairs
from pfof_engine.parallel import checkpoint, chunks, parallel_map
from pfof_engine.scoring.association import Association, associate
from pfof_engine.scoring.scores import COUNT_NAMES, RichnessLimits


class GradedLinks(NamedTuple):
    """Cell c = column × len(b_p) + row gains the links `ends[start[c]:start[c + 1]]`."""

    start: Ints
    ends: Ints


class Reference(NamedTuple):
    """The real groups that can be partners. Group g holds the nodes `start[g]` to `start[g + 1]`.

    With members numbered side by side, scoring a cell reads memory nearly in order.
    """

    node: Ints
    """The number of the galaxy at each position in a sky index."""
    covered: Ints
    start: Ints

    @classmethod
    def of(cls, truth: Truth, row: Ints, limits: RichnessLimits) -> "Reference":
        position, real = _inverse(row), truth.groups
        kept = np.flatnonzero(real.richness >= limits.min_partner_richness)
        kept = kept[np.argsort(position[real.members[real.start[kept]]])]  # for the cache's sake
        richness = real.richness[kept]
        start = np.concatenate([[0], np.cumsum(richness)]).astype(np.int32)
        members = np.arange(start[-1]) + np.repeat(real.start[kept] - start[:-1], richness)
        grouped = position[real.members[members]]
        order = np.concatenate([grouped, np.delete(np.arange(len(row)), grouped)])
        return cls(_inverse(order), truth.covered[row[order]].astype(np.int32), start)


def _inverse(order: Ints) -> Ints:
    place = np.empty(len(order), np.int32)
    place[order] = np.arange(len(order))
    return place


@kernel
def grade(pairs: Pairs, column: Ints, node: Ints, b_p: Floats, n_columns: int) -> Ints:
    """Return the two nodes and the cell of each pair that links somewhere on the plane."""
    first, second, critical_b_p = pairs
    graded = np.empty((np.count_nonzero(column < n_columns) + 1, 3), np.int32)
    n = 0
    for k in range(len(first)):
        row = 0
        for level in range(len(b_p)):
            row += b_p[level] < critical_b_p[k]
        graded[n, 0], graded[n, 1] = node[np.uint32(first[k])], node[np.uint32(second[k])]
        graded[n, 2] = column[k] * len(b_p) + row
        n += column[k] < n_columns
    return graded[:n]


def sort_links(batches: list[Ints], n_cells: int) -> GradedLinks:
    """Order the results of `grade` by cell."""
    shares = [batches[part] for part in chunks(len(batches), 16)]
    counts = np.array(
        parallel_map(
            lambda some: sum(np.bincount(b[:, 2], minlength=n_cells) for b in some), shares
        )
    )
    start = np.concatenate([[0], np.cumsum(counts.sum(axis=0))])
    cursors = start[:-1] + np.cumsum(counts, axis=0) - counts
    ends = np.empty((start[-1], 2), np.int32)
    parallel_map(lambda k: [_place(b, cursors[k], ends) for b in shares[k]], range(len(shares)))
    return GradedLinks(start, ends)


@kernel
def _place(graded: Ints, cursor: Ints, ends: Ints) -> None:
    for k in range(len(graded)):
        place = cursor[graded[k, 2]]
        ends[place, 0], ends[place, 1] = graded[k, 0], graded[k, 1]
        cursor[graded[k, 2]] += 1


def count_columns(
    links: GradedLinks, columns: range, n_rows: int, reference: Reference, limits: RichnessLimits
) -> Ints:
    """Return the counts of `COUNT_NAMES`, by column and row, for some rising columns."""
    n = len(reference.covered)
    counts = np.empty((len(columns), n_rows, len(COUNT_NAMES)), np.int64)
    scratch = Association.blank(len(reference.start) - 1, n)
    smallest = limits.min_richness, limits.min_partner_richness
    old, new = (
        GradedLinks(np.zeros(n_rows + 1, np.int64), np.empty((n, 2), np.int32)) for _ in "ab"
    )
    begin = 0
    for k, column in enumerate(columns):
        checkpoint()
        _count_column(links, begin, column + 1, old, new, reference, *smallest, scratch, counts[k])
        old, new, begin = new, old, column + 1
    return counts


@kernel
def _count_column(
    links: GradedLinks,
    begin: int,
    end: int,
    old: GradedLinks,
    new: GradedLinks,
    reference: Reference,
    min_richness: int,
    min_partner: int,
    scratch: Association,
    counts: Ints,
) -> None:
    """Add the links of the columns from `begin` to `end` to the `old` forest, giving the `new`."""
    _, covered, start = reference
    parent, size = np.arange(len(covered), dtype=np.int32), covered.copy()
    label = parent[: start[-1]].copy()
    n_rows, n_found, n_joins, joins = len(counts), 0, 0, new.ends
    for row in range(n_rows):
        for column in range(begin - 1, end):
            source, cell = (old, row) if column < begin else (links, column * n_rows + row)
            ends = source.ends
            for k in range(np.uint64(source.start[cell]), np.uint64(source.start[cell + 1])):
                stays, goes = join(parent, ends[k, 0], ends[k, 1])
                if stays != goes:
                    joins[n_joins, 0], joins[n_joins, 1] = stays, goes
                    n_joins += 1
                    n_found -= int(size[stays] >= min_richness) + int(size[goes] >= min_richness)
                    size[stays] += size[goes]
                    n_found += size[stays] >= min_richness
        new.start[row + 1] = n_joins
        if row > 0 and new.start[row] == n_joins:
            for k in range(counts.shape[1]):
                counts[row, k] = counts[row - 1, k]
            continue
        for k in range(len(label)):
            label[k] = find_root(parent, label[k])
        counts[row, 0] = n_found
        for k, count in enumerate(
            associate(start, label, size, min_richness, min_partner, scratch)
        ):
            counts[row, k + 1] = count
