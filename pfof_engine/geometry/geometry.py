"""Each galaxy's distance and the lengths that b_p and b_z multiply."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from pfof_engine.arrays import Floats, Ints, as_floats
from pfof_engine.catalog.catalog import Catalog, DensityTable
from pfof_engine.geometry.density import BINS_PER_ROOT_Z, count_redshifts, estimate_density
from pfof_engine.geometry.distances import Distances, distance_and_depth
from pfof_engine.jit import kernel
from pfof_engine.parallel import chunks, parallel_map

Lengths = Literal["scaled", "fixed", "window"]
"""What b_p and b_z are in units of: the mean separation; 1 h⁻¹ Mpc; or 1 h⁻¹ Mpc and 1 in z."""

_UNIT_DENSITY = DensityTable(np.ones(1), np.ones(1))  # makes s = 1 h⁻¹ Mpc


@dataclass(frozen=True, eq=False)
class Geometry:
    """D, s and w of the link rule, one value for each galaxy of `catalog`."""

    catalog: Catalog
    lengths: Lengths
    distance: Floats
    """D: comoving transverse distance in h⁻¹ Mpc."""
    separation: Floats
    """s: the mean separation n(z)^(-1/3) in h⁻¹ Mpc; 1 with fixed lengths."""
    window: Floats
    """w: the redshift interval that s spans; 1 where the window is given directly."""
    distances: Distances
    nz: DensityTable | None
    """The n(z) that was used; None with fixed lengths."""


def measure(catalog: Catalog, lengths: Lengths = "scaled") -> Geometry:
    """Return the geometry of `catalog`, with its own n(z) unless it carries a table."""
    z_max = float(catalog.z.max())
    distances = Distances.of(catalog.cosmology, z_max + 0.1)
    nz = None
    if lengths == "scaled":
        nz = catalog.nz or estimate_density(count_redshifts(catalog.z), catalog.area, distances)
    segments = _segments(nz or _UNIT_DENSITY, z_max)
    distance, separation, window = np.empty((3, len(catalog)))

    def fill(rows: slice) -> None:
        s, w = separation[rows], window[rows]
        _look_up(catalog.z[rows], *distances, segments, distance[rows], s, w)
        np.cbrt(s, out=s)
        w[:] = 1 if lengths == "window" else s / w

    parallel_map(fill, chunks(len(catalog)))
    return Geometry(catalog, lengths, distance, separation, window, distances, nz)


def _segments(nz: DensityTable, z_max: float) -> tuple[Floats, Floats, Ints]:
    """Return n(z) with level ends, and the node below each fine bin: `np.interp` with no search."""
    z = np.concatenate([[min(nz.z[0], 0) - 1], nz.z, [max(nz.z[-1], z_max) + 1]])
    bin_z = (np.arange(int(math.sqrt(z_max) * BINS_PER_ROOT_Z) + 1) / BINS_PER_ROOT_Z) ** 2
    return z, np.pad(as_floats(nz.density), 1, "edge"), np.searchsorted(z, bin_z) - 1


@kernel
def _look_up(
    z: Floats,
    quartic: Floats,
    curvature: float,
    segments: tuple[Floats, Floats, Ints],
    distance: Floats,
    volume_each: Floats,
    depth: Floats,
) -> None:
    node_z, density, node_below = segments
    for i in range(len(z)):
        distance[i], depth[i] = distance_and_depth(quartic, curvature, z[i])
        k = node_below[int(math.sqrt(z[i]) * BINS_PER_ROOT_Z)]
        while node_z[k + 1] < z[i]:
            k += 1
        t = (z[i] - node_z[k]) / (node_z[k + 1] - node_z[k])
        volume_each[i] = 1 / (density[k] + t * (density[k + 1] - density[k]))
