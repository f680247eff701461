"""The Millennium cosmology, and the statistics of its halos, tabulated through colossus.

Lengths are comoving h⁻¹ Mpc and masses are M200m in h⁻¹ M☉. The libraries are imported on first
use, so that importing the engine stays quick.
"""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pfof_engine.arrays import Floats

if TYPE_CHECKING:
    from astropy.cosmology import FlatLambdaCDM

OMEGA_M = 0.25
GRAVITY = 4.30091e-9
"""Newton's constant in Mpc (km/s)² / M☉."""
MEAN_DENSITY = OMEGA_M * 3 * 100**2 / (8 * np.pi * GRAVITY)

LOG_MASS_STEP = 0.02
LOG_MASS_EDGES = 10 + LOG_MASS_STEP * np.arange(281)
LOG_MASS = LOG_MASS_EDGES[:-1] + LOG_MASS_STEP / 2

_colossus_lock = threading.Lock()


class Epoch(NamedTuple):
    """The halos of one redshift, at each of `LOG_MASS`."""

    abundance: Floats
    """Halos per h⁻³ Mpc³ in each step of mass (Tinker et al. 2008)."""
    bias: Floats
    """Their large-scale bias (Tinker et al. 2010)."""
    growth: float
    """Linear density contrast, relative to today's."""
    velocity: float
    """Linear peculiar velocity, in km/s, for each h⁻¹ Mpc of today's displacement."""


@cache
def cosmology() -> FlatLambdaCDM:
    """Return the cosmology of the Millennium simulation."""
    from astropy.cosmology import FlatLambdaCDM

    return FlatLambdaCDM(H0=73, Om0=OMEGA_M, Ob0=0.045, name="Millennium")


@cache
def _distance_table() -> tuple[Floats, Floats]:
    z = np.linspace(0, 5, 2501)
    return z, cosmology().comoving_distance(z).value * cosmology().h


def distance_at(z: ArrayLike) -> Floats:
    """Return the comoving distance of cosmological redshifts."""
    redshifts, distances = _distance_table()
    return np.interp(np.asarray(z), redshifts, distances)


def redshift_at(distance: ArrayLike) -> Floats:
    """Return the cosmological redshift of comoving distances."""
    redshifts, distances = _distance_table()
    return np.interp(np.asarray(distance), distances, redshifts)


def halo_radius(log_mass: Floats) -> Floats:
    """Return the comoving R200m."""
    return np.cbrt(10**log_mass / (200 * MEAN_DENSITY * 4 * np.pi / 3))


@cache
def _colossus_cosmology() -> Any:
    from colossus.cosmology import cosmology as colossus

    # Without persistence="", colossus keeps a cache in the user's home folder.
    parameters = colossus.cosmologies["millennium"]
    return colossus.Cosmology(name="millennium", persistence="", **parameters)


@contextmanager
def _colossus() -> Iterator[Any]:
    """Lend colossus our cosmology: its models read a global one, which may be the user's."""
    from colossus.cosmology import cosmology as colossus

    with _colossus_lock:
        theirs, ours = colossus.current_cosmo, _colossus_cosmology()
        colossus.setCurrent(ours)
        try:
            yield ours
        finally:
            colossus.setCurrent(theirs)


@cache
def epoch(z: float) -> Epoch:
    """Return the halo statistics at `z`. Only the slabs' few fixed redshifts are asked for."""
    from colossus.lss import bias, mass_function

    mass = 10**LOG_MASS
    with _colossus() as model:
        per_ln_mass = mass_function.massFunction(
            mass, z, mdef="200m", model="tinker08", q_out="dndlnM"
        )
        growth = float(model.growthFactor(z))
        return Epoch(
            abundance=per_ln_mass * LOG_MASS_STEP * np.log(10),
            bias=bias.haloBias(mass, z, mdef="200m", model="tinker10"),
            growth=growth,
            velocity=float(100 * model.Ez(z) / (1 + z) * model.Om(z) ** 0.55 * growth),
        )


@cache
def linear_power() -> tuple[Floats, Floats]:
    """Return wavenumbers, and today's linear power at each (Eisenstein & Hu 1998)."""
    k = np.geomspace(1e-3, 10, 512)
    with _colossus() as model:
        return k, model.matterPowerSpectrum(k, model="eisenstein98")
