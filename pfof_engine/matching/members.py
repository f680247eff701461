"""The clusters' own member list against the members of the groups that match them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy.spatial import KDTree

from pfof_engine.arrays import Floats, Ints
from pfof_engine.catalog.catalog import Catalog
from pfof_engine.catalog.footprint import directions
from pfof_engine.errors import InputError
from pfof_engine.matching.match import Match
from pfof_engine.reading import REFERENCE_ROLES, Columns, read_columns
from pfof_engine.reading.formats import TableLike
from pfof_engine.reading.join import locate

MATCH_RADIUS = 1.0
"""In arcseconds."""
MIN_MEMBERS = 3
"""Fewer give no dispersion."""

MEMBER_ROLES = tuple(role for role in REFERENCE_ROLES if role.name != "z")


@dataclass(frozen=True, eq=False)
class MemberComparison:
    """An entry for each cluster. Only listed members that are in our sample count.

    Dispersions are standard deviations of z / (1 + z_cluster), from our photo-z on both sides.
    """

    n_listed: Ints
    n_ours: Ints
    n_shared: Ints
    dispersion_listed: Floats
    dispersion_ours: Floats
    n_rows: int
    joined_by: str
    columns: Mapping[str, str]

    def as_dict(self) -> dict[str, Any]:
        both = (self.n_listed > 0) & (self.n_ours > 0)
        measured = np.isfinite(self.dispersion_listed + self.dispersion_ours)
        spreads = {"listed": self.dispersion_listed, "ours": self.dispersion_ours}
        return {
            "joined_by": self.joined_by,
            "n_rows": self.n_rows,
            "n_in_sample": int(self.n_listed.sum()),
            "n_clusters": int(both.sum()),
            **{k: int(getattr(self, k)[both].sum()) for k in ("n_listed", "n_ours", "n_shared")},
            **{
                f"dispersion_{side}": float(np.median(spread[measured]))
                if measured.any()
                else np.nan
                for side, spread in spreads.items()
            },
        }

    def lines(self) -> list[str]:
        n = self.as_dict()
        said = [
            f"Member list, joined by {self.joined_by}: {n['n_in_sample']:,} of {self.n_rows:,} "
            "rows are galaxies of our sample in listed clusters."
        ]
        if n["n_clusters"]:
            said.append(
                f"In {n['n_clusters']:,} matched clusters, {n['n_shared']:,} galaxies are in both: "
                f"{n['n_shared'] / n['n_listed']:.0%} of the listed members and "
                f"{n['n_shared'] / n['n_ours']:.0%} of ours."
            )
        if np.isfinite(n["dispersion_ours"]):
            said.append(
                f"Median photo-z dispersion, σ/(1+z): {n['dispersion_ours']:.4f} for our members "
                f"and {n['dispersion_listed']:.4f} for the listed ones."
            )
        return said


def compare_members(
    match: Match,
    table: TableLike,
    columns: Mapping[str, str] | None = None,
    where: str | None = None,
) -> MemberComparison:
    """Compare with a table whose `group_id` is the cluster's id.

    It is joined by position, or by id if it has no positions or `columns` names the id.
    """
    catalog, clusters, group_id = match.groups.catalog, match.clusters, match.groups.group_id
    listed = read_columns(table, MEMBER_ROLES, columns, where, prefix="member_").require_rows()
    by_id = bool((columns or {}).get("id")) or not ("ra" in listed and "dec" in listed)
    galaxy, cluster = _join(listed, catalog, by_id), _places(listed["group_id"], clusters.id)
    if (cluster < 0).all():
        raise InputError(
            f"No {listed.names['group_id']} in {listed.source} is the id of a cluster. Check "
            "--member-column group_id=NAME and --cluster-column id=NAME."
        )
    pairs = np.column_stack([cluster, galaxy])
    cluster, galaxy = np.unique(pairs[(pairs >= 0).all(axis=1)], axis=0).T
    shared = (group_id[galaxy] >= 0) & (group_id[galaxy] == match.group_id[cluster])

    n, grouped = len(clusters), group_id >= 0
    n_groups = len(match.groups.circles.z) + 1  # the extra entry answers for −1
    ours = _dispersion(group_id[grouped], catalog.z[grouped], n_groups)[match.group_id]
    return MemberComparison(
        n_listed=np.bincount(cluster, minlength=n),
        n_ours=np.append(match.groups.circles.richness, 0)[match.group_id],
        n_shared=np.bincount(cluster[shared], minlength=n),
        dispersion_listed=_dispersion(cluster, catalog.z[galaxy], n) / (1 + clusters.z),
        dispersion_ours=ours / (1 + clusters.z),
        n_rows=len(listed),
        joined_by="id" if by_id else "position",
        columns=listed.names,
    )


def _join(listed: Columns, catalog: Catalog, by_id: bool) -> Ints:
    """Return the catalog row of each listed galaxy, or −1."""
    if by_id:
        if "id" not in listed:
            raise InputError(f"{listed.source} needs ra and dec, or --member-column id=NAME.")
        return _places(listed["id"], catalog.id)
    offset, row = KDTree(directions(catalog.ra, catalog.dec)).query(
        np.nan_to_num(directions(listed["ra"], listed["dec"])),
        distance_upper_bound=np.radians(MATCH_RADIUS / 3600),
    )
    return np.where(np.isfinite(offset), row, -1)


def _places(wanted: NDArray[Any], among: NDArray[Any]) -> Ints:
    return locate(pa.array(wanted), pa.array(among)).fill_null(-1).to_numpy()


def _dispersion(label: Ints, z: Floats, n_labels: int) -> Floats:
    count = np.bincount(label, minlength=n_labels)
    n = np.where(count >= MIN_MEMBERS, count, np.nan)
    mean = np.bincount(label, z, n_labels) / n
    return np.sqrt(np.bincount(label, (z - mean[label]) ** 2, n_labels) / (n - 1))
