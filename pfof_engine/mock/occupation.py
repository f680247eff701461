"""Which galaxies a halo holds: the conditional luminosity function of Cacciato et al. (2013).

Luminosities are log10 of the r-band luminosity at z = 0.1, in h⁻² L☉. docs/mock.md lists the
coefficients, and what they were checked against.
"""

from typing import NamedTuple

import numpy as np

from pfof_engine.arrays import Bools, Floats, Ints
from pfof_engine.mock.universe import LOG_MASS

CENTRAL_SCATTER = 0.157
SATELLITE_SLOPE = -1.18
_LOG_KNEE = np.log10(0.562)  # the satellites' characteristic luminosity L*, over the central's

# Satellites follow x^slope exp(−x²) in x = L/L*. Tabulate the integral above x, from bright to
# faint, so that one table both counts and draws them.
_LOG_X = np.linspace(0.7, -7, 1541)
_PER_DEX = np.log(10) * 10 ** ((SATELLITE_SLOPE + 1) * _LOG_X) * np.exp(-(100**_LOG_X))
_BRIGHTER = np.append(0, np.cumsum((_PER_DEX[1:] + _PER_DEX[:-1]) / 2 * -np.diff(_LOG_X)))


class Members(NamedTuple):
    halo: Ints
    central: Bools
    luminosity: Floats


def central_luminosity(log_mass: Floats) -> Floats:
    """Return the median luminosity of a halo's central galaxy."""
    scaled = log_mass - 11.24
    return 9.95 + 3.18 * scaled - (3.18 - 0.245) * np.log10(1 + 10**scaled)


def _satellite_scale(log_mass: Floats) -> Floats:
    scaled = log_mass - 12
    return 10 ** (-1.17 + 1.53 * scaled - 0.217 * scaled**2)


def _integral_above(log_x: Floats) -> Floats:
    return np.interp(-log_x, -_LOG_X, _BRIGHTER)


def min_log_mass(faintest: float) -> float:
    """Return the mass below which a galaxy as bright as `faintest` is a 4σ rarity."""
    return float(np.interp(faintest - 4 * CENTRAL_SCATTER, central_luminosity(LOG_MASS), LOG_MASS))


def mean_richness(log_mass: Floats, faintest: Floats) -> Floats:
    """Return the mean number of galaxies brighter than `faintest` in a halo."""
    from scipy.special import ndtr

    median = central_luminosity(log_mass)
    satellites = _satellite_scale(log_mass) * _integral_above(faintest - median - _LOG_KNEE)
    return ndtr((median - faintest) / CENTRAL_SCATTER) + satellites


def draw_members(log_mass: Floats, faintest: Floats, rng: np.random.Generator) -> Members:
    """Draw the galaxies of each halo that are brighter than that halo's `faintest`."""
    median = central_luminosity(log_mass)
    centrals = rng.normal(median, CENTRAL_SCATTER)
    seen = np.flatnonzero(centrals >= faintest)

    knee = median + _LOG_KNEE
    visible = _integral_above(faintest - knee)
    host = np.repeat(np.arange(len(log_mass)), rng.poisson(_satellite_scale(log_mass) * visible))
    satellites = knee[host] + np.interp(rng.uniform(0, visible[host]), _BRIGHTER, _LOG_X)
    return Members(
        halo=np.concatenate([seen, host]),
        central=np.arange(len(seen) + len(host)) < len(seen),
        luminosity=np.concatenate([centrals[seen], satellites]),
    )
