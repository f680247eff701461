"""Friends: the pairs that pass both tests of the link rule (Jian et al. 2014, section 3)."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from pfof_engine.arrays import Floats, Ints
from pfof_engine.geometry.geometry import Geometry
from pfof_engine.geometry.sphere import separation
from pfof_engine.linking.forest import absorb, join_all, new_forest, roots_by_row
from pfof_engine.linking.gaussian import GaussianTest, gaussian_probabilities
from pfof_engine.linking.index import SkyIndex, build_index
from pfof_engine.linking.pairs import (
    MAX_STORED_PAIRS,
    MAX_STREAMED_PAIRS,
    Pairs,
    critical_b_p,
    keep,
    near_pairs,
    plan_search,
)
from pfof_engine.linking.parameters import Linking
from pfof_engine.linking.tabulated import TabulatedTest, as_sample, tabulated_probabilities
from pfof_engine.parallel import Progress, no_progress, parallel_map, share


class RedshiftTest(Protocol):
    """The test along the line of sight, at one P_th."""

    def spread(self) -> Floats:
        """Return widths such that no pair links if |Δz| > window + hypot(width_i, width_j)."""

    def levels(self, index: SkyIndex, pairs: Pairs, b_z: Floats) -> Ints:
        """Return where in the rising `b_z` each pair first passes; `len(b_z)` if it never does."""


class Links(NamedTuple):
    """Pairs by catalog row, with the values that the two tests look at."""

    i: Ints
    j: Ints
    critical_b_p: Floats
    """The pair passes on the sky when this is at most b_p."""
    probability: Floats
    """The pair passes along the line of sight when this is at least P_th."""


def redshift_test(geometry: Geometry, p_th: float) -> RedshiftTest:
    catalog = geometry.catalog
    if catalog.curves is None:
        return GaussianTest(catalog, p_th)
    return TabulatedTest(catalog, catalog.curves, geometry.window, p_th)


def link_probability(geometry: Geometry, i: ArrayLike, j: ArrayLike, b_z: ArrayLike) -> Floats:
    """Return P for the pairs of catalog rows `i` and `j`."""
    catalog = geometry.catalog
    first, second = np.array(i, np.int32, ndmin=1), np.array(j, np.int32, ndmin=1)
    window = np.asarray(b_z) * ((geometry.window[first] + geometry.window[second]) / 2)
    if catalog.curves is None:
        return gaussian_probabilities(catalog.z, catalog.z_err, first, second, window)
    return tabulated_probabilities(as_sample(catalog, catalog.curves), first, second, window)


def measure_pairs(geometry: Geometry, i: ArrayLike, j: ArrayLike, b_z: float) -> Links:
    """Return, for any pairs of catalog rows, exactly the values that the finder would test."""
    first, second = np.array(i, np.int32, ndmin=1), np.array(j, np.int32, ndmin=1)
    ra, dec = geometry.catalog.ra, geometry.catalog.dec
    critical = critical_b_p.py_func(  # type: ignore[attr-defined]
        separation(ra[first], dec[first], ra[second], dec[second]),
        geometry.distance[first] + geometry.distance[second],
        geometry.separation[first] + geometry.separation[second],
    )
    return Links(first, second, critical, link_probability(geometry, first, second, b_z))


class _Search:
    """The friends at one setting, found in batches that each overwrite the last."""

    def __init__(self, geometry: Geometry, linking: Linking) -> None:
        self._test = redshift_test(geometry, linking.p_th)
        self._b_z = np.array([linking.b_z])
        self.index = build_index(geometry, self._test.spread(), linking.b_p, linking.b_z)

    def friends(self, tasks: Iterable[slice]) -> Iterator[Pairs]:
        for pairs in near_pairs(self.index, tasks):
            yield keep(pairs, self._test.levels(self.index, pairs, self._b_z) == 0)


def connect(geometry: Geometry, linking: Linking, progress: Progress = no_progress) -> Ints:
    """Return a label below the number of galaxies for each, shared by friends of friends."""
    search = _Search(geometry, linking)
    row = search.index.row

    def grow(tasks: Iterator[slice]) -> Ints:
        parent = new_forest(len(row))
        for task in tasks:
            progress(task.start / len(row), "Linking")
            for pairs in search.friends([task]):
                join_all(parent, pairs.i, pairs.j)
        return parent

    parent, *others = share(grow, plan_search(search.index, MAX_STREAMED_PAIRS))
    for other in others:
        absorb(parent, other)
    return roots_by_row(parent, row)


def list_links(geometry: Geometry, linking: Linking) -> Links:
    """Return every pair of friends, in an order that does not depend on the number of threads."""
    search = _Search(geometry, linking)
    row = search.index.row

    def measured(task: slice) -> list[Links]:
        found = [(row[i], row[j], critical.copy()) for i, j, critical in search.friends([task])]
        return [Links(i, j, c, link_probability(geometry, i, j, linking.b_z)) for i, j, c in found]

    parts = parallel_map(measured, plan_search(search.index, MAX_STORED_PAIRS))
    batches = [batch for part in parts for batch in part]
    return Links._make(np.concatenate(column) for column in zip(*batches, strict=True))
