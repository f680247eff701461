"""Where the real groups are, and which halo each found group belongs to."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pfof_engine.arrays import Bools, Floats, Ints
from pfof_engine.catalog.catalog import Catalog
from pfof_engine.catalog.truth import Truth
from pfof_engine.groups.circles import Circles, draw_circles, gather_members
from pfof_engine.groups.groups import Groups
from pfof_engine.jit import kernel


class Halos(NamedTuple):
    """The real groups, in the order of `truth.groups`. No setting of the finder changes them."""

    circles: Circles
    """At true redshifts where those are known."""
    log_mass: Floats
    """log10 of the mass in h⁻¹ M☉; NaN where unknown."""
    of_galaxy: Ints
    """Each galaxy's place among them; −1 for a field galaxy or one that is not covered."""


class Dominant(NamedTuple):
    """For each found group, the halo that gives it most covered members."""

    log_mass: Floats
    fraction: Floats
    """That halo's share of the covered members; NaN if there are none."""


def locate_halos(catalog: Catalog, truth: Truth) -> Halos:
    real = truth.groups
    of_galaxy = np.full(len(catalog), -1, np.int32)
    of_galaxy[real.members] = np.repeat(np.arange(len(real.id)), real.richness)
    if truth.z is not None:
        known = truth.z > 0
        z, z_err = np.where(known, truth.z, catalog.z), np.where(known, 0, catalog.z_err)
        catalog = replace(catalog, z=z, z_err=z_err, curves=None)
    circles = draw_circles(catalog, gather_members(catalog, of_galaxy, len(real.id)))
    return Halos(
        circles, np.fmax.reduceat(_masses(truth)[real.members], real.start[:-1]), of_galaxy
    )


def dominant_halos(groups: Groups, truth: Truth, halos: Halos) -> Dominant:
    """Ties go to the higher mass; which id then wins changes neither field."""
    tally = np.zeros(len(halos.log_mass), np.int32)
    return Dominant(
        *_dominant(*groups.members, halos.of_galaxy, truth.covered, _masses(truth), tally)
    )


def _masses(truth: Truth) -> Floats:
    return np.full(len(truth.covered), np.nan) if truth.log_mass is None else truth.log_mass


@kernel
def _dominant(
    start: Ints, rows: Ints, halo: Ints, covered: Bools, log_mass: Floats, tally: Ints
) -> tuple[Floats, Floats]:
    mass, fraction = np.full(len(start) - 1, np.nan), np.empty(len(start) - 1)
    for group in range(len(mass)):
        members = rows[start[group] : start[group + 1]]
        most = n_covered = 0
        for i in members:
            if covered[i]:
                n_covered += 1
                count = 1  # a field galaxy is a halo of its own
                if halo[i] >= 0:
                    tally[halo[i]] += 1
                    count = tally[halo[i]]
                if count > most or (count == most and log_mass[i] > mass[group]):
                    most, mass[group] = count, log_mass[i]
        for i in members:
            if halo[i] >= 0:
                tally[halo[i]] = 0
        fraction[group] = most / np.float64(n_covered)
    return mass, fraction
