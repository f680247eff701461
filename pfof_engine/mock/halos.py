"""Halos: a Poisson sample of a lognormal field, with a bias that depends on mass."""

from typing import NamedTuple

import numpy as np

from pfof_engine.arrays import Floats
from pfof_engine.mock.geometry import Slab, fold
from pfof_engine.mock.structure import SMOOTHING, Structure
from pfof_engine.mock.universe import LOG_MASS, LOG_MASS_EDGES, Epoch, epoch, halo_radius
from pfof_engine.parallel import checkpoint

_STEPS_IN_BIN = 10  # halos within 0.2 dex share one bias


class Halos(NamedTuple):
    log_mass: Floats
    x: Floats
    y: Floats
    distance: Floats
    velocity: Floats
    """Peculiar velocity away from the observer, in km/s."""


def draw_halos(
    slab: Slab, structure: Structure, min_log_mass: float, rng: np.random.Generator
) -> Halos:
    """Draw all of a slab's halos above `min_log_mass`, and some just below.

    The heaviest come first, so that lowering the limit adds halos and changes none.
    """
    now = epoch(slab.z)
    parts = []
    for start in reversed(range(0, len(LOG_MASS), _STEPS_IN_BIN)):
        checkpoint()
        parts.append(_draw_bin(slab, structure, now, slice(start, start + _STEPS_IN_BIN), rng))
        if LOG_MASS_EDGES[start] <= min_log_mass:
            break
    return Halos(*map(np.concatenate, zip(*parts, strict=True)))


def _draw_bin(
    slab: Slab, structure: Structure, now: Epoch, masses: slice, rng: np.random.Generator
) -> Halos:
    abundance = now.abundance[masses]
    bias = now.growth * float(np.average(now.bias[masses], weights=abundance))
    # A halo responds to the density on the scale that it collapsed from. On smaller scales, a
    # cluster's high bias would pile all clusters into a few cells.
    lagrangian_radius = np.cbrt(200) * halo_radius(LOG_MASS[masses]).mean()
    density = structure.densities[np.argmin(np.abs(np.log(lagrangian_radius / SMOOTHING)))]

    n_layers, n_across, _ = shape = density.contrast.shape
    cubes = np.linspace(slab.near, slab.far, n_layers + 1) ** 3
    cell_volume = (np.diff(cubes) / 3 * (slab.side / n_across) ** 2).astype(np.float32)
    overdensity = np.exp(bias * density.contrast - bias**2 * density.variance / 2)
    volume = np.cumsum(overdensity * cell_volume[:, None, None], dtype=np.float64)

    count = rng.poisson(abundance.sum() * volume[-1])
    cell = np.searchsorted(volume, np.sort(rng.uniform(0, volume[-1], count)))
    layer, *across = np.unravel_index(cell, shape)
    # A triangular kernel interpolates between cells, whose edges would otherwise show on the sky.
    x, y = (
        fold((index + rng.triangular(-0.5, 0.5, 1.5, count)) / n_across - 0.5, 1) * slab.side
        for index in across
    )
    return Halos(
        log_mass=np.interp(
            rng.uniform(0, abundance.sum(), count),
            np.append(0, np.cumsum(abundance)),
            LOG_MASS_EDGES[masses.start : masses.stop + 1],
        ),
        x=x,
        y=y,
        distance=np.cbrt(rng.uniform(cubes[layer], cubes[layer + 1])),
        velocity=now.velocity * structure.displacement.ravel()[cell].astype(np.float64),
    )
