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
        size = np.bincount(component, minlength=len(component))
        leader = _leaders(component, size, min_richness, catalog.ra, catalog.dec, catalog.z)
        labels = np.flatnonzero(leader >= 0)
        first = leader[labels]
        labels = labels[
            np.lexsort((catalog.z[first], catalog.dec[first], catalog.ra[first], -size[labels]))
        ]
        number = np.full(len(component), -1, np.int32)
        number[labels] = np.arange(len(labels))
        return cls(
            geometry, linking, min_richness, number.take(component), component, size[labels], **more
        )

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


@kernel
def _leaders(component: Ints, size: Ints, limit: int, ra: Floats, dec: Floats, z: Floats) -> Ints:
    """Return the member with the lowest (RA, Dec, z) of each component that is rich enough."""
    leader = np.full(len(size), -1, np.int32)
    for i, label in enumerate(component):
        if size[label] >= limit:
            k = leader[label]
            if k < 0 or (ra[i], dec[i], z[i]) < (ra[k], dec[k], z[k]):
                leader[label] = i
    return leader
