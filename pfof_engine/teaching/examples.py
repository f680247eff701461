"""Telling cases, picked from a mock or made from a run on it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pfof_engine.arrays import Floats, Ints
from pfof_engine.catalog.catalog import Catalog
from pfof_engine.geometry.geometry import Geometry
from pfof_engine.geometry.sphere import offsets
from pfof_engine.groups.finder import regroup
from pfof_engine.groups.groups import Groups
from pfof_engine.linking.links import list_links
from pfof_engine.linking.parameters import Linking
from pfof_engine.scoring.outcomes import require_truth, score_groups
from pfof_engine.scoring.real_groups import Halos
from pfof_engine.scoring.scores import RichnessLimits, Scores

_TYPICAL_B_P, _TYPICAL_Z = 0.02, 0.5
_CANDIDATES = 10
_FAR_APART = 0.03  # in true redshift: several times the spread within a rich cluster


def lookalike_pairs(geometry: Geometry) -> tuple[tuple[int, int], tuple[int, int]]:
    """Return two members of one halo, and two unrelated galaxies that look just like them.

    Both pairs are close on the sky, with photo-z that differ by about their joint error.
    """
    catalog, truth = geometry.catalog, require_truth(geometry.catalog)
    assert truth.z is not None
    i, j, critical, _ = list_links(geometry, Linking(5 * _TYPICAL_B_P, 25, 0.3))
    gap = abs(catalog.z[i] - catalog.z[j]) / np.hypot(catalog.z_err[i], catalog.z_err[j])
    oddness = abs(critical / _TYPICAL_B_P - 1) + abs(gap - 1) + abs(catalog.z[i] / _TYPICAL_Z - 1)
    together = (truth.group_id[i] == truth.group_id[j]) & (truth.group_id[i] >= 0)
    apart = (abs(truth.z[i] - truth.z[j]) > _FAR_APART) & ~together
    real, chance = (np.argmin(np.where(kind, oddness, np.inf)) for kind in (together, apart))
    return (int(i[real]), int(j[real])), (int(i[chance]), int(j[chance]))


class Cluster(NamedTuple):
    """A rich real group, and the galaxies in front of it and behind it."""

    ra: float
    dec: float
    radius: float
    """In degrees."""
    z: float
    members: Ints
    neighbours: Ints
    """The other galaxies within its radius on the sky."""

    @classmethod
    def pick(cls, catalog: Catalog, halos: Halos) -> "Cluster":
        """Of the richest few, return the one that stands out most from others at its redshift."""

        def contrast(cluster: Cluster) -> int:
            crowd = np.sum(abs(catalog.z[cluster.neighbours] - cluster.z) < _FAR_APART)
            return len(cluster.members) - 2 * int(crowd)

        richest = np.argsort(-halos.circles.richness, kind="stable")[:_CANDIDATES]
        return max((cls._around(catalog, halos, k) for k in richest), key=contrast)

    @classmethod
    def _around(cls, catalog: Catalog, halos: Halos, k: int) -> "Cluster":
        ra, dec, radius, z = (float(column[k]) for column in halos.circles[:4])
        inside = np.hypot(*offsets(catalog.ra, catalog.dec, ra, dec)) <= radius
        member = halos.of_galaxy == k
        return cls(ra, dec, radius, z, np.flatnonzero(member), np.flatnonzero(inside & ~member))

    def main_piece(self, groups: Groups) -> Ints:
        """Return all rows of the component that holds the most members."""
        label = np.bincount(groups.component[self.members]).argmax()
        return np.flatnonzero(groups.component == label)

    def pieces(self, groups: Groups) -> Ints:
        """Return how many members each found group holds, from the most down."""
        labels = groups.group_id[self.members]
        return np.sort(np.unique(labels[labels >= 0], return_counts=True)[1])[::-1]


def ignoring_errors(geometry: Geometry) -> Geometry:
    """Return the sample as classic friends-of-friends sees it: every redshift taken as exact."""
    catalog = geometry.catalog
    return replace(geometry, catalog=replace(catalog, z_err=np.zeros(len(catalog)), curves=None))


def largest_share(geometry: Geometry, linking: Linking, b_p: Floats) -> Floats:
    """Return the fraction of all galaxies in the largest component, at each of `b_p`."""
    runs = (regroup(geometry, replace(linking, b_p=value), 2) for value in b_p)
    return np.array([run.richness.max(initial=1) for run in runs]) / len(geometry.catalog)


def one_perfect_group(catalog: Catalog, cluster: Cluster, limits: RichnessLimits) -> Scores[float]:
    """Score the false minimum: a catalog that lists `cluster`, exactly, and nothing else."""
    labels = np.full(len(catalog), -1)
    labels[cluster.members] = 0
    return score_groups(labels, catalog, **vars(limits))


def along_valley(linking: Linking) -> Linking:
    """Return the same b_z/P_th, with both ten times larger, or smaller if P_th is high."""
    factor = 10 if linking.p_th <= 0.01 else 0.1
    return replace(linking, b_z=linking.b_z * factor, p_th=linking.p_th * factor)


def window_over_error(geometry: Geometry, b_z: float) -> float:
    """Return the window w over the joint error of a typical pair; ∞ without errors."""
    error = 2**0.5 * float(np.median(geometry.catalog.z_err))
    return b_z * float(np.median(geometry.window)) / error if error else np.inf
