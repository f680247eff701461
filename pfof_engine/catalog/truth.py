"""What is known about the real groups of a catalog."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pfof_engine.arrays import Bools, Floats, Ints

MIN_FIELD_SHARE = 0.02
"""With fewer lone galaxies than this, a reference lists members only. Surveys have 30% or more."""


class RealGroups(NamedTuple):
    """The real groups of two or more covered galaxies, in order of their ids."""

    id: Ints
    start: Ints
    """Group k holds the galaxies `members[start[k]:start[k + 1]]`."""
    members: Ints

    @property
    def richness(self) -> Ints:
        return np.diff(self.start)


@dataclass(frozen=True, eq=False)
class Truth:
    """Real membership, from a simulation or a reference catalog. One entry for each galaxy."""

    group_id: Ints
    """The galaxy's real group; negative for a field galaxy."""
    covered: Bools
    """Whether the galaxy's membership is known. Only these galaxies count in scores."""
    log_mass: Floats | None = None
    """log10 of the halo mass in h⁻¹ M☉."""
    z: Floats | None = None
    """The redshift free of photometric error; NaN where unknown."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "group_id", np.asarray(self.group_id))
        object.__setattr__(self, "covered", np.asarray(self.covered, bool))  # 0 and 1 would index

    @cached_property
    def groups(self) -> RealGroups:
        grouped = np.flatnonzero(self.covered & (self.group_id >= 0))
        grouped = grouped[np.argsort(self.group_id[grouped], kind="stable")]
        ids, richness = np.unique(self.group_id[grouped], return_counts=True)
        shared = richness >= 2
        return RealGroups(
            id=ids[shared],
            start=np.concatenate([[0], np.cumsum(richness[shared])]).astype(np.int32),
            members=grouped[np.repeat(shared, richness)].astype(np.int32),
        )

    def take(self, rows: Ints | Bools) -> "Truth":
        """Return the truth of some of the galaxies."""
        columns = {field.name: getattr(self, field.name) for field in fields(self)}
        return Truth(**{name: c[rows] for name, c in columns.items() if c is not None})
