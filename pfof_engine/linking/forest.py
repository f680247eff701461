"""Union-find: connected components, as an array of parents."""

import numpy as np

from pfof_engine.arrays import Ints
from pfof_engine.jit import inline, kernel


def new_forest(n: int) -> Ints:
    return np.arange(n, dtype=np.int32)


@inline
def find_root(parent: Ints, i: int) -> int:
    node = np.uint32(i)  # unsigned indices skip the check for wrapping round
    while parent[node] != node:
        parent[node] = parent[np.uint32(parent[node])]
        node = np.uint32(parent[node])
    return node  # type: ignore[return-value]


@inline
def join(parent: Ints, i: int, j: int) -> tuple[int, int]:
    """Join two components; return the root that stays and the one that goes, equal if one already.

    The lowest member is the root, whatever the order of the joins.
    """
    a, b = find_root(parent, i), find_root(parent, j)
    stays, goes = min(a, b), max(a, b)
    parent[goes] = stays
    return stays, goes


@kernel
def join_all(parent: Ints, first: Ints, second: Ints) -> None:
    for k in range(len(first)):
        join(parent, first[k], second[k])


@kernel
def absorb(parent: Ints, other: Ints) -> None:
    """Add to `parent` every join that the forest `other` holds."""
    for i in range(len(other)):
        if other[i] != i:
            join(parent, i, other[i])


@kernel
def flatten(parent: Ints) -> Ints:
    """Point each member straight at its root, in place, and return the array."""
    for i in range(len(parent)):
        parent[i] = parent[np.uint32(parent[i])]
    return parent


@kernel
def roots_by_row(parent: Ints, row: Ints) -> Ints:
    """Return each member's root, at the member's `row`."""
    label = np.empty_like(parent)
    for i, root in enumerate(flatten(parent)):
        label[np.uint32(row[i])] = root
    return label


def components(n: int, first: Ints, second: Ints) -> Ints:
    """Label `n` items by the lowest item that the given pairs connect each to."""
    parent = new_forest(n)
    join_all(parent, first.astype(np.int32), second.astype(np.int32))
    return flatten(parent)
