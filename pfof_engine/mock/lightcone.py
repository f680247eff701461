"""Assemble the light cone: structure → halos → galaxies in each slab, then one catalog."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pfof_engine.catalog.catalog import Catalog
from pfof_engine.catalog.truth import Truth
from pfof_engine.errors import InputError
from pfof_engine.geometry.distances import SPEED_OF_LIGHT
from pfof_engine.mock import occupation, orbits, photometry, universe
from pfof_engine.mock.geometry import Slab, fold, slabs, to_degrees
from pfof_engine.mock.halos import draw_halos
from pfof_engine.mock.settings import MockSettings
from pfof_engine.mock.structure import draw_structure
from pfof_engine.parallel import parallel_map

MAX_GALAXIES = 60_000_000
Z_MIN = 0.002

_MAX_SPEED = 0.015  # over c: galaxies this far beyond z_max can still be seen below it

Columns = dict[str, NDArray[Any]]


def make_mock(settings: MockSettings = MockSettings()) -> Catalog:  # noqa: B008 (it is frozen)
    """Make a spectroscopic light cone whose real groups are known.

    Redshifts include peculiar velocities and have no error: `simulate_photo_z` adds one. `mag` is
    the apparent i magnitude; `extra` holds `abs_mag` (M_i − 5 log h), `red` and `central`. Every
    galaxy has a halo, so `truth.group_id` is never negative. Rows are in random order.

    >>> catalog = make_mock(MockSettings(area=0.1, seed=1))
    >>> bool(catalog.mag.max() <= 24.1)
    True
    """
    reach = float(universe.distance_at((1 + settings.z_max) * (1 + _MAX_SPEED) - 1))
    cone = slabs(settings.area, reach)
    expected = sum(_expected_count(settings, slab) for slab in cone)
    if expected > MAX_GALAXIES:
        raise InputError(
            f"This mock would hold about {expected / 1e6:,.0f} million galaxies; the limit is "
            f"{MAX_GALAXIES / 1e6:.0f} million. Choose a smaller area or a brighter limit."
        )
    # The farthest slabs cost most: starting with them keeps all threads busy to the end.
    parts = parallel_map(partial(_observe, settings), cone[::-1])[::-1]
    columns = _shuffle_together(parts, np.random.default_rng(settings.seed))
    count = len(columns["z"])
    if count == 0:
        raise InputError("This mock holds no galaxy. Choose a larger area or a fainter limit.")
    rows = np.arange(count)
    return Catalog(
        ra=columns["ra"],
        dec=columns["dec"],
        z=columns["z"],
        z_err=np.zeros(count),
        id=rows,
        row=rows,
        area=settings.area,
        cosmology=universe.cosmology(),
        mag=columns["mag"],
        truth=Truth(columns["halo"], np.ones(count, bool), columns["log_mass"], columns["z"]),
        extra={name: columns[name] for name in ("abs_mag", "red", "central")},
    )


def _expected_count(settings: MockSettings, slab: Slab) -> float:
    faintest = photometry.faintest_luminosity(settings, np.array(slab.middle), np.array(slab.z))
    richness = occupation.mean_richness(universe.LOG_MASS, faintest)
    return slab.volume * float(universe.epoch(slab.z).abundance @ richness)


def _observe(settings: MockSettings, slab: Slab) -> Columns:
    """Return a slab's galaxies, with halos numbered from 0."""
    # Streams of its own make a slab independent of the threads, and its halos of the depth.
    seeds = np.random.SeedSequence(settings.seed, spawn_key=[slab.number])
    halo_rng, rng = np.random.default_rng(seeds).spawn(2)

    ends = np.array([max(slab.near, 1.0), slab.far])
    deepest = photometry.faintest_luminosity(settings, ends, universe.redshift_at(ends)).min()
    structure = draw_structure(slab, halo_rng)
    halos = draw_halos(slab, structure, occupation.min_log_mass(deepest), halo_rng)
    halo_z = universe.redshift_at(halos.distance)
    faintest = photometry.faintest_luminosity(settings, halos.distance, halo_z)
    halo, central, luminosity = occupation.draw_members(halos.log_mass, faintest, rng)

    log_mass, x, y, distance, velocity = (column[halo] for column in halos)
    z = halo_z[halo]
    moving = np.flatnonzero(~central)
    east, north = orbits.draw_offsets(log_mass[moving], z[moving], settings.concentration, rng)
    cos_dec = np.sqrt(1 - y[moving] ** 2)
    # Folding, in place of a cut, keeps the sample the same at every concentration.
    x[moving] = fold(x[moving] + east / distance[moving] / cos_dec, slab.side)
    y[moving] = fold(y[moving] + north / distance[moving] * cos_dec, slab.side)
    velocity[moving] += rng.normal(0, orbits.velocity_dispersion(log_mass[moving], z[moving]))

    ra, dec = to_degrees(x, y)
    z_obs = z + (1 + z) * velocity / SPEED_OF_LIGHT
    abs_mag = photometry.absolute_magnitude(luminosity, z)
    columns: Columns = {
        "ra": ra,
        "dec": dec,
        "z": z_obs,
        "mag": abs_mag + photometry.dimming(distance, z),
        "abs_mag": abs_mag,
        "red": rng.random(len(z)) < photometry.red_fraction(log_mass, central, z),
        "central": central,
        "halo": halo,
        "log_mass": log_mass,
    }
    kept = np.flatnonzero((z_obs >= Z_MIN) & (z_obs <= settings.z_max))
    return {name: values[kept] for name, values in columns.items()}


def _shuffle_together(parts: list[Columns], rng: np.random.Generator) -> Columns:
    """Join the slabs in random order, emptying them on the way so that memory is not doubled."""
    n_halos = 0
    for part in parts:
        part["halo"] += n_halos
        n_halos = part["halo"].max(initial=n_halos - 1) + 1
    order = rng.permutation(sum(len(part["z"]) for part in parts))
    return {
        name: np.concatenate([part.pop(name) for part in parts])[order] for name in list(parts[0])
    }
