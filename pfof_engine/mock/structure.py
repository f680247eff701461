"""Large-scale structure: a Gaussian realization of the linear density and velocity in a slab."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pfof_engine.mock.geometry import SLAB_DEPTH, Slab
from pfof_engine.mock.universe import linear_power

CELL = 3.0
"""The greatest side of a cell, in h⁻¹ Mpc."""
SMOOTHING = (2.0, 4.0, 8.0)
"""Gaussian radii, in h⁻¹ Mpc, at which the density is kept."""
_MARGIN = 60.0  # the transform is periodic: this gap keeps opposite faces unrelated


class Density(NamedTuple):
    """Today's linear density contrast on cells (distance, x, y), at one smoothing."""

    contrast: NDArray[np.float32]
    variance: float
    """The ensemble's, not this realization's, so that slabs keep their cosmic variance."""


class Structure(NamedTuple):
    densities: list[Density]
    """One for each of `SMOOTHING`."""
    displacement: NDArray[np.float32]
    """Today's linear displacement away from the observer, in h⁻¹ Mpc."""


def draw_structure(slab: Slab, rng: np.random.Generator) -> Structure:
    """Draw a slab's fields, treating it as a box as wide as its middle."""
    from scipy import fft

    width = slab.side * slab.middle
    shape = [math.ceil(length / CELL) for length in (SLAB_DEPTH, width, width)]
    # A field narrower than one cell sees a single column of full-sized cells.
    across = width / shape[1] if shape[1] > 1 else CELL
    steps = (SLAB_DEPTH / shape[0], across, across)
    box = [
        fft.next_fast_len(n + math.ceil(_MARGIN / step), real=True)
        for n, step in zip(shape, steps, strict=True)
    ]
    k_los, k_x, k_y = np.ix_(
        2 * np.pi * fft.fftfreq(box[0], steps[0]),
        2 * np.pi * fft.fftfreq(box[1], steps[1]),
        2 * np.pi * fft.rfftfreq(box[2], steps[2]),
    )
    k_squared = (k_los**2 + k_x**2 + k_y**2).astype(np.float32)
    k_squared[0, 0, 0] = np.inf  # the mean is zero: no power there
    power = np.interp(np.sqrt(k_squared), *linear_power(), right=0) / math.prod(steps)
    amplitude = np.sqrt(power, dtype=np.float32)
    noise = fft.rfftn(rng.standard_normal(box, dtype=np.float32))

    def realize(transfer: NDArray[np.inexact]) -> NDArray[np.float32]:
        return fft.irfftn(noise * transfer, box)[: shape[0], : shape[1], : shape[2]].copy()

    # The real transform stores one of each conjugate pair, but for its first and Nyquist planes.
    copies = np.where(2 * np.arange(k_y.size) % box[2] == 0, 1, 2)
    smoothed = [amplitude * np.exp(-k_squared * radius**2 / 2) for radius in SMOOTHING]
    return Structure(
        densities=[
            Density(realize(each), float(np.sum(copies * each**2)) / math.prod(box))
            for each in smoothed
        ],
        displacement=realize(1j * k_los.astype(np.float32) / k_squared * smoothed[0]),
    )
