"""A catalog as the halo fits see it: in zone order, with backgrounds and brightnesses."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pfof_engine.arrays import Floats
from pfof_engine.geometry.density import BINS_PER_ROOT_Z, count_redshifts
from pfof_engine.geometry.geometry import Geometry
from pfof_engine.refined.zones import Zones, build_zones

STEPS_PER_ROOT_Z = 512

_MAX_RADIUS = 5.0  # degrees
_MAX_IN_CONE = 10_000  # galaxies at the mean density: a photo-z near 0 must not cover the field
_MAX_SHELLS, _MIN_IN_SHELL, _N_MAGNITUDES = 30, 500, 1024


class Sample(NamedTuple):
    """Arrays have one entry for each position of `zones`, unless they say otherwise."""

    zones: Zones
    z: Floats
    variance: Floats
    background: Floats
    """The mean density at the galaxy's redshift, per deg² and unit redshift."""
    brightness: Floats
    flux_cubed: Floats
    """In any unit; 0 where unknown."""
    angle: Floats
    """The degrees that the mean separation spans, at each of `STEPS_PER_ROOT_Z`."""
    window: Floats
    """The redshift that it spans, likewise."""
    max_radius: float
    curves: NDArray[np.float32]
    """Tabulated p(z) by catalog row; empty if there is none."""
    first_z: float
    z_step: float


def lay_out(geometry: Geometry, use_magnitudes: bool) -> Sample:
    catalog, distances = geometry.catalog, geometry.distances
    assert geometry.nz is not None
    zones = build_zones(catalog)
    z = catalog.z[zones.row]
    n_steps = int(math.sqrt(z.max()) * STEPS_PER_ROOT_Z) + 1
    steps = ((np.arange(n_steps) + 0.5) / STEPS_PER_ROOT_Z) ** 2
    separation = 1 / np.cbrt(np.interp(steps, *geometry.nz))
    angle = np.degrees(separation / distances.transverse(steps))
    window = separation / distances.depth(steps)
    background = (1 / (angle**2 * window))[(np.sqrt(z) * STEPS_PER_ROOT_Z).astype(np.intp)]
    mag = catalog.mag[zones.row] if use_magnitudes and catalog.mag is not None else None
    grid, curves = catalog.curves or (np.arange(2.0), np.empty((0, 0), np.float32))
    return Sample(
        zones,
        z,
        catalog.z_err[zones.row] ** 2,
        background,
        np.zeros(len(z)) if mag is None else brightness(z, mag),
        np.zeros(len(z)) if mag is None else _flux_cubed(mag),
        angle,
        window,
        min(math.sqrt(_MAX_IN_CONE * catalog.area / (math.pi * len(z))), _MAX_RADIUS),
        np.require(curves, np.float32, ["C", "W"]),
        float(grid[0]),
        float(grid[-1] - grid[0]) / (len(grid) - 1),
    )


def _flux_cubed(mag: Floats) -> Floats:
    flux_cubed = np.exp(-1.2 * math.log(10) * mag.clip(-100, 100))
    return np.where(np.isfinite(mag), flux_cubed, 0)


def brightness(z: Floats, mag: Floats) -> Floats:
    """Return −ln of the share of galaxies at about the same redshift that are brighter, less 1.

    A rank needs no band, zero point or K-correction. Its mean is 0, which unknown magnitudes get.
    """
    result, known = np.zeros(len(z)), np.isfinite(mag)
    z, mag = z[known], mag[known]
    if len(z) == 0 or mag.min() == mag.max():
        return result
    counts = count_redshifts(z)
    n_shells = min(max(len(z) // _MIN_IN_SHELL, 1), _MAX_SHELLS)
    shell_of_bin = (np.cumsum(counts) - counts) * n_shells // len(z)
    cell = shell_of_bin[(np.sqrt(z) * BINS_PER_ROOT_Z).astype(np.intp)] * _N_MAGNITUDES
    cell += ((mag - mag.min()) * ((_N_MAGNITUDES - 1) / np.ptp(mag))).astype(np.intp)
    held = np.bincount(cell, minlength=n_shells * _N_MAGNITUDES).reshape(n_shells, -1)
    with np.errstate(divide="ignore", invalid="ignore"):  # in empty cells, which nobody reads
        share = (held.cumsum(axis=1) - held / 2) / held.sum(axis=1, keepdims=True)
        result[known] = (-np.log(share) - 1).ravel()[cell]
    return result
