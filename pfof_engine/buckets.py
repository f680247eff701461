"""Gather items by an integer label, in linear time."""

from typing import NamedTuple

import numpy as np

from pfof_engine.arrays import Ints
from pfof_engine.jit import kernel


class Buckets(NamedTuple):
    """Bucket k holds `items[start[k]:start[k + 1]]`."""

    start: Ints
    items: Ints

    @property
    def sizes(self) -> Ints:
        return np.diff(self.start)

    def of(self, k: int) -> Ints:
        """Return the items of bucket `k`."""
        return self.items[self.start[k] : self.start[k + 1]]


def gather(label: Ints, n_buckets: int) -> Buckets:
    """Sort positions by `label`, keeping their order. Negative labels are left out."""
    start = np.zeros(n_buckets + 2, np.int32)
    items = np.empty(len(label), np.int32)
    _counting_sort(label.astype(np.int32, copy=False), start, items)
    return Buckets(start[:-1], items[: start[-1]])


@kernel
def _counting_sort(label: Ints, start: Ints, items: Ints) -> None:
    for k in label:
        if k >= 0:
            start[k + 2] += 1
    for k in range(2, len(start)):
        start[k] += start[k - 1]
    for position, k in enumerate(label):
        if k >= 0:
            items[start[k + 1]] = position
            start[k + 1] += 1
