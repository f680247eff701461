"""How galaxies look: i-band magnitudes, and red or blue. Absolute magnitudes are M − 5 log h."""

import numpy as np

from pfof_engine.arrays import Bools, Floats
from pfof_engine.mock.settings import MockSettings

_SUN_R = 4.76
_R_MINUS_I = 0.35

# Not measurements: these two were set to give the paper's numbers of galaxies.
BRIGHTENING = 1.0
"""Magnitudes gained for each factor of e in 1 + z."""
K_SLOPE = 0.25
"""The K-correction, in magnitudes for each factor of e in 1 + z."""


def _zero_point(z: Floats) -> Floats:
    return _SUN_R - _R_MINUS_I - BRIGHTENING * np.log((1 + z) / 1.1)


def absolute_magnitude(luminosity: Floats, z: Floats) -> Floats:
    """Return M_i of galaxies at `z` that have the given `occupation` luminosity."""
    return _zero_point(z) - 2.5 * luminosity


def dimming(distance: Floats, z: Floats) -> Floats:
    """Return apparent minus absolute magnitude: distance modulus plus K-correction."""
    return 5 * np.log10(distance * (1 + z)) + 25 + K_SLOPE * np.log1p(z)


def faintest_luminosity(settings: MockSettings, distance: Floats, z: Floats) -> Floats:
    """Return the lowest `occupation` luminosity that the sample holds at each distance."""
    if settings.abs_mag_limit is not None:
        return (_zero_point(z) - settings.abs_mag_limit) / 2.5
    return (_zero_point(z) + dimming(distance, z) - settings.mag_limit) / 2.5


def red_fraction(log_mass: Floats, central: Bools, z: Floats) -> Floats:
    """Return the chance of being red: a toy law that rises with halo mass and with time."""
    log_odds = np.where(central, 1.5 * (log_mass - 12.0), 0.8 * (log_mass - 12.5)) - z
    return 1 / (1 + np.exp(-log_odds))
