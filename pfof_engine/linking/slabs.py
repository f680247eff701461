"""Cut a sample into redshift slabs, each with sky cells that suit its own linking radius.

One radius for all would be set by the nearest galaxy. Within a slab the radius hardly varies, and
a galaxy need only search the slabs that its redshift can reach.
"""

import math
from typing import NamedTuple

import numpy as np

from pfof_engine.arrays import Floats, Ints
from pfof_engine.geometry.geometry import Geometry
from pfof_engine.jit import kernel
from pfof_engine.parallel import chunks, parallel_map

# Columns of `Slabs.bounds`. All are maxima, so the minima of z and D are kept negated.
Z, MINUS_Z, MINUS_DISTANCE, SEPARATION, RADIUS, WINDOW, SPREAD = range(7)

_BINS_PER_ROOT_Z = 256
_MAX_EVEN_SLABS = 24
_MAX_RADIUS_RATIO = 3.0
_GALAXIES_PER_CELL = 1.5
_MIN_CELL = 1e-6  # degrees; keeps cell keys within 64 bits


class Slabs(NamedTuple):
    """One entry for each slab, in order of redshift, except in `of_bin`."""

    of_bin: Ints
    """The slab of each `redshift_bin`."""
    bounds: Floats
    cells_per_degree: Floats
    first_bucket: Ints
    """Slab k owns the buckets from `first_bucket[k]` to the next: a power of two of them."""


@kernel
def redshift_bin(z: float) -> int:
    return int(math.sqrt(z) * _BINS_PER_ROOT_Z)


def cut_slabs(geometry: Geometry, spread: Floats, b_p: float, b_z: float) -> Slabs:
    """Choose slabs for a search. The choice changes the speed and never the pairs that link."""
    z = geometry.catalog.z
    n_bins = redshift_bin(z.max()) + 1
    columns = z, geometry.distance, geometry.separation, geometry.window, spread
    parts = parallel_map(
        lambda rows: _bin_bounds(n_bins, *(c[rows] for c in columns)), chunks(len(z), 1 << 17)
    )
    counts = np.sum([part[0] for part in parts], axis=0)
    bounds = np.max([part[1] for part in parts], axis=0)

    # Where neighbours are few, looking into one more slab costs more than a few more candidates.
    search_area = np.pi * np.degrees(np.minimum(b_p * bounds[counts > 0, RADIUS], 1e-3)) ** 2
    neighbours = np.sum(counts[counts > 0] * search_area) / geometry.catalog.area
    of_bin = _slab_of_bin(counts, bounds, b_z, float(np.clip(12 / (neighbours + 1), 1, 3)))
    first_bins = np.unique(of_bin, return_index=True)[1]
    counts, bounds = np.add.reduceat(counts, first_bins), np.maximum.reduceat(bounds, first_bins)
    radius = np.degrees(b_p * bounds[:, RADIUS])
    roomy = np.sqrt(_GALAXIES_PER_CELL * geometry.catalog.area / counts)
    cell = np.clip(np.clip(roomy, radius, 8 * radius), _MIN_CELL, 180)
    n_buckets = 2 ** np.ceil(np.log2(1.5 * counts)).astype(np.int64)
    return Slabs(of_bin, bounds, 1 / cell, np.concatenate([[0], np.cumsum(n_buckets)]))


@kernel
def _bin_bounds(
    n_bins: int, z: Floats, distance: Floats, separation: Floats, window: Floats, spread: Floats
) -> tuple[Ints, Floats]:
    counts = np.zeros(n_bins, np.int64)
    bounds = np.full((n_bins, 7), -np.inf)
    for i in range(len(z)):
        k = redshift_bin(z[i])
        counts[k] += 1
        radius = separation[i] / distance[i]
        values = (z[i], -z[i], -distance[i], separation[i], radius, window[i], spread[i])
        for column in range(7):
            bounds[k, column] = max(bounds[k, column], values[column])
    return counts, bounds


@kernel
def _slab_of_bin(counts: Ints, bounds: Floats, b_z: float, thickness: float) -> Ints:
    """Start a new slab once one is `thickness` links deep, or the radius has changed."""
    share = counts.sum() / _MAX_EVEN_SLABS
    of_bin = np.zeros(len(counts), np.int64)
    slab, first, held, reach = 0, -1, 0, 0.0
    for k in range(len(counts)):
        if counts[k] > 0:
            first = k if first < 0 else first
            is_thick = bounds[first, MINUS_Z] - bounds[k, MINUS_Z] > reach and held > share
            change = bounds[k, RADIUS] / bounds[first, RADIUS]
            if is_thick or max(change, 1 / change) > _MAX_RADIUS_RATIO:
                slab, first, held, reach = slab + 1, k, 0, 0.0
            held += counts[k]
            reach = max(reach, thickness * (b_z * bounds[k, WINDOW] + bounds[k, SPREAD]))
        of_bin[k] = slab
    return of_bin
