"""Each galaxy's distance and the lengths that b_p and b_z multiply."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from pfof_engine.arrays import Floats
from pfof_engine.catalog.catalog import Catalog, DensityTable
from pfof_engine.geometry.density import BINS_PER_ROOT_Z, count_redshifts, estimate_density
from pfof_engine.geometry.distances import Distances, distance_and_depth
from pfof_engine.jit import kernel
from pfof_engine.parallel import chunks, parallel_map

Lengths = Literal["scaled", "fixed", "window"]
"""What b_p and b_z are in units of: the mean separation; 1 h⁻¹ Mpc; or 1 h⁻¹ Mpc and 1 in z."""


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
    root_z = np.arange(int(math.sqrt(z_max) * BINS_PER_ROOT_Z) + 2) / BINS_PER_ROOT_Z
    nz, by_root_z = None, np.ones_like(root_z)
    if lengths == "scaled":
        nz = catalog.nz or estimate_density(count_redshifts(catalog.z), catalog.area, distances)
        by_root_z = 1 / np.cbrt(np.interp(root_z**2, nz.z, nz.density))

    distance, separation, window = np.empty((3, len(catalog)))
    parallel_map(
        lambda rows: _fill(
            catalog.z[rows], *distances, by_root_z, distance[rows], separation[rows], window[rows]
        ),
        chunks(len(catalog)),
    )
    if lengths == "window":
        window[:] = 1
    return Geometry(catalog, lengths, distance, separation, window, distances, nz)


@kernel
def _fill(
    z: Floats,
    quartic: Floats,
    curvature: float,
    by_root_z: Floats,
    distance: Floats,
    separation: Floats,
    window: Floats,
) -> None:
    for i in range(len(z)):
        distance[i], depth = distance_and_depth(quartic, curvature, z[i])
        x = math.sqrt(z[i]) * BINS_PER_ROOT_Z
        k = int(x)
        separation[i] = by_root_z[k] + (x - k) * (by_root_z[k + 1] - by_root_z[k])
        window[i] = separation[i] / depth
