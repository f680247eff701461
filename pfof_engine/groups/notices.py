"""Settings that fail without a sign: everything linked, or a redshift range with no link."""

import numpy as np

from pfof_engine.arrays import Ints
from pfof_engine.geometry.geometry import Geometry
from pfof_engine.groups.groups import Groups
from pfof_engine.linking.links import link_probability
from pfof_engine.linking.parameters import Linking

_PERCOLATED_SHARE, _PERCOLATED_RICHNESS = 0.1, 500
N_PROBES, _N_BINS = 2048, 64


def linkless_ranges(geometry: Geometry, linking: Linking) -> list[tuple[float, float]]:
    """Return redshift ranges in which galaxies would not link even with their own twins.

    P has a ceiling that falls as errors grow; where P_th is above it, every link is lost.
    """
    z = geometry.catalog.z
    probes = np.arange(0, len(z), max(1, len(z) // N_PROBES))
    probes = probes[np.argsort(z[probes])]
    can_link = link_probability(geometry, probes, probes, linking.b_z) >= linking.p_th
    n_bins = min(_N_BINS, max(1, len(probes) // 8))
    starts = np.arange(n_bins + 1) * len(probes) // n_bins
    dead = ~np.logical_or.reduceat(can_link, starts[:-1])
    edges = np.concatenate([[z.min()], z[probes[starts[1:-1]]], [z.max()]])
    changes = edges[np.flatnonzero(np.diff(dead, prepend=False, append=False))].tolist()
    return list(zip(changes[::2], changes[1::2], strict=True))


def notices(groups: Groups) -> list[str]:
    """Return a sentence for each way in which the setting defeats the finder."""
    across, along, _ = groups.linking.named
    z, said = groups.catalog.z, []
    ranges = linkless_ranges(groups.geometry, groups.linking)
    if ranges:
        where = " and ".join(f"{low:.2f} < z < {high:.2f}" for low, high in ranges[:3])
        where = "at any redshift" if ranges == [(z.min(), z.max())] else f"at {where}"
        said.append(
            f"Nothing links {where}: P stays below P_th there even for equal redshifts. "
            f"Lower P_th or raise {along}."
        )
    elif len(groups) == 0:
        said.append(f"No group has {groups.min_richness} members. Raise {across} or {along}.")
    return said + percolation_notice(groups.richness, len(z), groups.linking)


def percolation_notice(richness: Ints, n_galaxies: int, linking: Linking) -> list[str]:
    """Return a sentence if one group has swallowed much of the sample."""
    largest, (across, along, _) = richness.max(initial=0), linking.named
    if largest < max(_PERCOLATED_SHARE * n_galaxies, _PERCOLATED_RICHNESS):
        return []
    return [
        f"The links percolate: one group holds {largest / n_galaxies:.0%} of all galaxies. "
        f"Lower {across} or {along}."
    ]
