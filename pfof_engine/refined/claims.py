"""Which galaxies each halo holds, and what the truth says of that."""

from typing import NamedTuple

import numpy as np

from pfof_engine.arrays import Bools, Ints
from pfof_engine.catalog.truth import Truth
from pfof_engine.refined.halos import Halos
from pfof_engine.refined.sample import Sample

_NEAR_MISS = 0.02  # the smallest share that is worth a probability


class Claims(NamedTuple):
    """The first two fields have an entry for each halo, the others for each claimed galaxy."""

    centre: Ints
    """The catalog row of the halo's central galaxy."""
    richness: Ints
    position: Ints
    row: Ints
    halo: Ints
    is_member: Bools

    def components(self, n_galaxies: int, kept: Bools | None = None) -> Ints:
        """Label the members of the halos `kept` by their centre's row, the rest by their own."""
        joined = self.is_member if kept is None else self.is_member & kept[self.halo]
        component = np.arange(n_galaxies, dtype=np.int32)
        component[self.row[joined]] = self.centre[self.halo[joined]]
        return component


def assign(sample: Sample, halos: Halos, min_share: float) -> Claims:
    """Make members of the galaxies whose host's share is above `min_share`."""
    position, row = np.flatnonzero(halos.share > min(_NEAR_MISS, min_share)), sample.zones.row
    halo, is_member = halos.host[position], halos.share[position] > min_share
    richness = np.bincount(halo[is_member], minlength=len(halos.centre))
    return Claims(row[halos.centre], richness, position, row[position], halo, is_member)


def truly_belong(claims: Claims, truth: Truth) -> Bools:
    """Return whether each claimed galaxy is in the real group behind its halo.

    That is the one which gives the halo most covered members, two at least; the lower id in a tie.
    """
    real = np.where(truth.covered, truth.group_id, -1)[claims.row]
    votes = claims.is_member & (real >= 0)
    pairs, count = np.unique([claims.halo[votes], real[votes]], axis=1, return_counts=True)
    order = np.argsort(-count, kind="stable")[: np.count_nonzero(count >= 2)]
    halo, first = np.unique(pairs[0, order], return_index=True)
    behind = np.full(len(claims.centre), -1, np.int64)
    behind[halo] = pairs[1, order[first]]
    return (real >= 0) & (real == behind[claims.halo])
