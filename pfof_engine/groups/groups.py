"""A partition of a catalog into groups."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from pfof_engine.arrays import Floats, Ints
from pfof_engine.buckets import Buckets
from pfof_engine.catalog.catalog import Catalog
from pfof_engine.errors import InputError
from pfof_engine.geometry.geometry import Geometry
from pfof_engine.groups.circles import Circles, draw_circles, gather_members
from pfof_engine.jit import kernel
from pfof_engine.linking.parameters import Linking

MIN_RICHNESS = 4


@dataclass(frozen=True, eq=False, repr=False)
class Groups:
    """What the finder found. Groups are numbered from 0, richest first, whatever the row order."""

    geometry: Geometry
    linking: Linking
    min_richness: int
    group_id: Ints
    """Each galaxy's group; −1 outside groups of `min_richness`."""
    component: Ints
    """Each galaxy's connected component, however small: a label below the number of galaxies."""
    richness: Ints
    """Each group's number of members."""

    @classmethod
    def from_components(
        cls, geometry: Geometry, linking: Linking, component: Ints, min_richness: int, **more: Any
    ) -> Self:
        """Number the components that have at least `min_richness` members."""
        if not 1 <= min_richness <= 10**9:
            raise InputError(f"The minimum richness must be from 1 to 10⁹, not {min_richness}.")
        catalog = geometry.catalog
        size, labels, first = find_leaders(
            component, min_richness, catalog.ra, catalog.dec, catalog.z
        )
        labels = labels[in_order(size[labels], first, catalog.ra, catalog.dec, catalog.z)]
        number = np.full(len(component), -1, np.int32)
        number[labels] = np.arange(len(labels))
        group_id, richness = _look_up(number, component), size[labels].astype(np.int64)
        return cls(geometry, linking, min_richness, group_id, component, richness, **more)

    def __len__(self) -> int:
        return len(self.richness)

    def __repr__(self) -> str:
        return f"<{len(self):,} groups of {self.min_richness} or more, at {self.linking.named}>"

    @property
    def catalog(self) -> Catalog:
        return self.geometry.catalog

    @cached_property
    def members(self) -> Buckets:
        """Each group's catalog rows, in order of redshift: `members.of(group_id)`."""
        return gather_members(self.catalog, self.group_id, len(self))

    @cached_property
    def circles(self) -> Circles:
        """Each group's centre, radius and redshift."""
        return draw_circles(self.catalog, self.members)


def in_order(richness: Ints, leader: Ints, ra: Floats, dec: Floats, z: Floats) -> Ints:
    """Sort groups by falling richness, then by their leaders' RA, Dec and z."""
    order = np.argsort(ra[leader])
    if (np.diff(ra[leader[order]]) == 0).any():  # rare, and several times slower
        order = np.lexsort((z[leader], dec[leader], ra[leader]))
    return order[np.argsort(-richness[order], kind="stable")]


@kernel
def find_leaders(
    component: Ints, limit: int, ra: Floats, dec: Floats, z: Floats
) -> tuple[Ints, Ints, Ints]:
    """Return all sizes; the labels that are rich enough; and their lowest (RA, Dec, z) members."""
    size = np.zeros(len(component), np.int32)
    for label in component:
        size[np.uint32(label)] += 1
    rich, n = np.empty(len(component) + 1, np.uint32), 0
    for i in range(len(component)):  # a list first: a branch here would be a coin toss
        rich[n] = i
        n += size[np.uint32(component[i])] >= limit
    leader, labels, n_labels = np.full(len(size), -1, np.int32), np.empty(n, np.int32), 0
    for i in rich[:n]:
        k = leader[component[i]]
        labels[n_labels] = component[i]
        n_labels += k < 0
        if k < 0 or (ra[i], dec[i], z[i]) < (ra[k], dec[k], z[k]):
            leader[component[i]] = i
    return size, labels[:n_labels], leader[labels[:n_labels]]


@kernel
def _look_up(table: Ints, keys: Ints) -> Ints:
    """`table[keys]`, for which NumPy would first widen the keys."""
    values = np.empty(len(keys), np.int32)
    for i in range(len(keys)):
        values[i] = table[np.uint32(keys[i])]
    return values
