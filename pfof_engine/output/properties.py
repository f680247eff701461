"""What a group's members say about it: size, light and motions. One entry for each group."""

import math
from typing import NamedTuple

import numpy as np

from pfof_engine.arrays import Floats, Ints
from pfof_engine.catalog.catalog import Catalog
from pfof_engine.geometry.distances import SPEED_OF_LIGHT
from pfof_engine.geometry.sphere import separation
from pfof_engine.groups.groups import Groups

SOLAR_MAGNITUDE = 4.53
"""The Sun's absolute AB magnitude in the i band."""
MIN_SPECTRA = 3
MAX_VELOCITY = 2500.0
"""In km/s from the median: a spectrum farther off is an interloper that photo-z chained on."""
_GRAVITY = 4.30091727e-9  # Mpc (km/s)² / M☉
_MASS_FACTOR = 10


class Light(NamedTuple):
    brightest: Ints
    """The catalog row of the brightest member; −1 if no member has a magnitude."""
    luminosity: Floats
    """In h⁻² L☉, without K-correction."""


class Motions(NamedTuple):
    n_spectra: Ints
    dispersion: Floats
    """The rest-frame gapper estimate in km/s; NaN below `MIN_SPECTRA`."""


def spectroscopic_redshifts(catalog: Catalog) -> Floats:
    """Return each galaxy's exact redshift; NaN where it has none."""
    z = np.where(catalog.z_err == 0, catalog.z, np.nan)
    return z if catalog.z_spec is None else np.where(catalog.z_spec > 0, catalog.z_spec, z)


def medians(values: Floats, group: Ints, n_groups: int) -> Floats:
    """Return the median of `values` in each group; NaN for a group that has none."""
    ordered = np.append(values[np.lexsort((values, group))], np.nan)
    size = np.bincount(group, minlength=n_groups)
    start = np.where(size > 0, np.cumsum(size) - size, -1)
    return (ordered[start + np.maximum(size - 1, 0) // 2] + ordered[start + size // 2]) / 2


def half_radius(groups: Groups) -> Floats:
    """Return the members' median angle from the centre, in radians."""
    catalog, circles, rows = groups.catalog, groups.circles, groups.members.items
    group = groups.group_id[rows]
    angle = separation(catalog.ra[rows], catalog.dec[rows], circles.ra[group], circles.dec[group])
    return medians(angle, group, len(groups))


def magnitude_balance(mag: Floats) -> int:
    """Return how many more magnitudes lie below 0 than above. If any, they are absolute."""
    return int(np.count_nonzero(mag < 0)) - int(np.count_nonzero(mag > 0))


def measure_light(groups: Groups, mag: Floats, balance: int | None = None) -> Light:
    """Sum the members' light, at their group's distance. `balance` defaults to that of `mag`."""
    start, rows = groups.members
    group, z = groups.group_id[rows], groups.circles.z
    known = np.where(np.isfinite(mag[rows]), mag[rows], np.inf)
    best = np.flatnonzero(known == np.minimum.reduceat(known, start[:-1])[group])
    brightest = rows[best[np.searchsorted(best, start[:-1])]]
    light = np.bincount(group, 10 ** (-0.4 * (known - SOLAR_MAGNITUDE)), len(groups)).astype(float)
    if (magnitude_balance(mag) if balance is None else balance) <= 0:
        light *= (groups.geometry.distances.transverse(z) * (1 + z) * 1e5) ** 2
    lit = np.isfinite(mag[brightest])
    return Light(np.where(lit, brightest, -1), np.where(lit, light, np.nan))


def measure_motions(groups: Groups) -> Motions:
    """Return the gapper dispersion (Beers, Flynn & Gebhardt 1990) of spectroscopic members."""
    rows, n_groups = groups.members.items, len(groups)
    z = spectroscopic_redshifts(groups.catalog)[rows]
    z, group = z[z > 0], groups.group_id[rows[z > 0]]
    middle = medians(z, group, n_groups)[group]
    velocity = SPEED_OF_LIGHT * (z - middle) / (1 + middle)
    order = np.lexsort((velocity, group))
    order = order[np.abs(velocity[order]) <= MAX_VELOCITY]
    velocity, group = velocity[order], group[order]

    n = np.bincount(group, minlength=n_groups)
    rank = np.arange(len(group)) - (np.cumsum(n) - n)[group]  # 0 for a group's first: no gap
    gaps = np.bincount(group, rank * (n[group] - rank) * np.diff(velocity, prepend=0), n_groups)
    return Motions(n, math.sqrt(math.pi) * gaps / np.where(n >= MIN_SPECTRA, n * (n - 1), np.nan))


def dynamical_mass(dispersion: Floats, r50: Floats, z: Floats) -> Floats:
    """Return 10 σ² R50 / G in h⁻¹ M☉, from km/s and a comoving R50 in h⁻¹ Mpc."""
    return _MASS_FACTOR * dispersion**2 * r50 / (1 + z) / _GRAVITY
