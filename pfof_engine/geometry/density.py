"""The mean comoving density n(z) of a sample.

Counts are fitted around each redshift by a locally exponential density (local Poisson likelihood).
Unlike a smoothed histogram, that has no dip at the sample's ends and no bias on steep slopes.
"""

import math

import numpy as np

from pfof_engine.arrays import Floats, Ints
from pfof_engine.catalog.catalog import MAX_REDSHIFT, DensityTable
from pfof_engine.geometry.distances import Distances
from pfof_engine.jit import kernel

BINS_PER_ROOT_Z = 4096
"""Redshifts are binned in √z, which resolves nearby and distant surveys alike."""

_N_NODES = 96
_STRAGGLERS = 0.002  # this share at each end does not stretch the fitted range
_SMOOTHING = 0.09  # of the range in √z
_MIN_SMOOTHING = 60.0  # h⁻¹ Mpc: wider than a wall
_MIN_GALAXIES = 60  # within one smoothing length
_MIN_DEPTH = 0.003  # in z, for a sample that is all at one redshift


def count_redshifts(z: Floats) -> Ints:
    """Return the histogram that n(z) is made from. Those of parts of a sample add up."""
    counts = np.zeros(int(math.sqrt(MAX_REDSHIFT) * BINS_PER_ROOT_Z) + 1, np.int64)
    _count(z, counts)
    return counts


@kernel
def _count(z: Floats, counts: Ints) -> None:
    for value in z:
        counts[int(math.sqrt(value) * BINS_PER_ROOT_Z)] += 1


def estimate_density(counts: Ints, area: float, distances: Distances) -> DensityTable:
    """Return n(z) in h³ Mpc⁻³ from `count_redshifts` of a sample that covers `area` deg²."""
    below = np.concatenate([[0], np.cumsum(counts)])
    edges = _edges(below)
    observed = np.diff(below[edges]).astype(float)
    root_z = (edges[1:] + edges[:-1]) / (2 * BINS_PER_ROOT_Z)
    volume = _shell_volumes((edges / BINS_PER_ROOT_Z) ** 2, area, distances)

    gap = root_z - root_z[:, None]
    offset = gap / _smoothing(root_z, gap, observed, distances)[:, None]
    density = _local_fit(offset, observed, volume)
    for _ in range(3):  # a cluster must not raise the density that sets its own linking length
        expected = density * volume
        plausible = 1.5 * expected + 4 * np.sqrt(expected)
        tamed = np.maximum(expected, plausible**2 / np.maximum(observed, plausible))
        density = _local_fit(offset, np.minimum(observed, tamed), volume)
    return DensityTable(root_z**2, density * (observed.sum() / (density * volume).sum()))


def _edges(below: Ints) -> Ints:
    """Return edges, among the fine bins, of even bins that span all but the stragglers."""
    total = int(below[-1])
    stragglers = max(int(_STRAGGLERS * total), total >= 100)
    low = int(np.searchsorted(below, stragglers, "right")) - 1
    high = int(np.searchsorted(below, total - stragglers, "left"))
    deep_enough = math.ceil(math.hypot(low, math.sqrt(_MIN_DEPTH) * BINS_PER_ROOT_Z))
    high = min(max(high, deep_enough), len(below) - 1)
    return np.unique(np.linspace(low, high, _N_NODES + 1).round().astype(int))


def _shell_volumes(z_edges: Floats, area: float, distances: Distances) -> Floats:
    def per_z(z: Floats) -> Floats:
        return distances.transverse(z) ** 2 * distances.depth(z)

    low, high = z_edges[:-1], z_edges[1:]
    simpson = (per_z(low) + 4 * per_z((low + high) / 2) + per_z(high)) * (high - low) / 6
    return simpson * area * math.radians(1) ** 2


def _smoothing(root_z: Floats, gap: Floats, observed: Floats, distances: Distances) -> Floats:
    """Return the kernel's width in √z at each node."""
    span = root_z[-1] - root_z[0]
    by_range = _SMOOTHING * span * max(1.0, 3000 / observed.sum()) ** 0.2
    by_length = np.sqrt(root_z**2 + _MIN_SMOOTHING / distances.depth(root_z**2)) - root_z
    nearest = np.argsort(np.abs(gap), axis=1, kind="stable")
    too_few = (np.cumsum(observed[nearest], axis=1)[:, :-1] < _MIN_GALAXIES).sum(axis=1)
    nodes = np.arange(len(root_z))
    by_count = np.abs(gap[nodes, nearest[nodes, too_few]])
    return np.maximum(np.maximum(by_length, by_count), by_range)


def _local_fit(offset: Floats, observed: Floats, volume: Floats) -> Floats:
    """Fit n exp(slope × offset) to the counts around each node (a row of `offset`); return n."""
    weight = np.exp(-0.5 * offset**2)
    count = (weight * observed).sum(axis=1)
    mean_offset = (weight * offset * observed).sum(axis=1) / count
    ridge = 2 / count  # a handful of galaxies cannot fix a slope
    slope = np.zeros(len(offset))
    exposure = weight * volume
    for _ in range(5):
        share = exposure / exposure.sum(axis=1, keepdims=True)
        mean = (share * offset).sum(axis=1)
        variance = (share * offset**2).sum(axis=1) - mean**2
        slope += np.clip((mean_offset - mean - ridge * slope) / (variance + ridge), -1, 1)
        exposure = weight * volume * np.exp(slope[:, None] * offset)
    return count / exposure.sum(axis=1)
