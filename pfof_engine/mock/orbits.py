"""Where satellites sit in their halos, and how fast they move."""

import numpy as np

from pfof_engine.arrays import Floats
from pfof_engine.mock.universe import GRAVITY, halo_radius


def _log_enclosed(x: Floats) -> Floats:
    """Return ln of an NFW profile's mass within x scale radii, up to a constant."""
    return np.log(np.log1p(x) - x / (1 + x))


_LOG_X = np.linspace(-12, 8, 1001)
_LOG_ENCLOSED = _log_enclosed(np.exp(_LOG_X))


def halo_concentration(log_mass: Floats, z: Floats) -> Floats:
    """Return R200m over the scale radius of the dark matter (Duffy et al. 2008)."""
    return 10.14 * (10**log_mass / 2e12) ** -0.081 * (1 + z) ** -1.01


def nfw_radius(quantile: Floats, concentration: Floats) -> Floats:
    """Return the radius, over R200m, that holds `quantile` of the mass within R200m."""
    enclosed = np.log(quantile) + _log_enclosed(concentration)
    return np.exp(np.interp(enclosed, _LOG_ENCLOSED, _LOG_X)) / concentration


def draw_offsets(
    log_mass: Floats, z: Floats, concentration: float, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Draw satellites' two offsets across the line of sight, in comoving h⁻¹ Mpc."""
    quantile, height, turn = 1 - rng.random((3, len(log_mass)))
    radius = nfw_radius(quantile, concentration * halo_concentration(log_mass, z))
    projected = radius * halo_radius(log_mass) * np.sqrt(1 - height**2)
    return projected * np.cos(2 * np.pi * turn), projected * np.sin(2 * np.pi * turn)


def velocity_dispersion(log_mass: Floats, z: Floats) -> Floats:
    """Return the line-of-sight dispersion in km/s: the circular velocity at R200m, over √2."""
    return np.sqrt(GRAVITY * 10**log_mass * (1 + z) / halo_radius(log_mass) / 2)
