"""Performance by halo mass and redshift (Jian et al. 2014, Figures 4 to 6)."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pfof_engine.arrays import Floats, Ints
from pfof_engine.errors import InputError
from pfof_engine.scoring.outcomes import Outcomes
from pfof_engine.scoring.real_groups import Halos, dominant_halos, locate_halos

Z_STEP, LOG_MASS_STEP = 0.05, 0.2
MIN_GROUPS = 5
"""A cell whose 3×3 neighbourhood holds fewer groups is blank."""
ORCA_DETECTION = 5
"""A halo is detected when this many of its galaxies are in found groups, in one or several."""

MAP_KINDS = {
    "p1": "Purity p1",
    "c1": "Completeness c1",
    "orca_purity": "ORCA purity",
    "orca_completeness": "ORCA completeness",
    "real_richness": "Real richness",
    "recovered_richness": "Recovered richness fraction",
}


class MassMap(NamedTuple):
    """`value` and `n_groups` have the axes log mass and redshift; a blank cell is NaN."""

    z_edges: Floats
    log_mass_edges: Floats
    value: Floats
    n_groups: Ints


def mass_redshift_map(outcomes: Outcomes, kind: str, halos: Halos | None = None) -> MassMap:
    """Return one of `MAP_KINDS`, each cell pooled over its 3×3 neighbourhood.

    A found group is placed by its own redshift and the mass of the halo that gives it most members;
    a real group by its true redshift. Pass `halos` to save locating them for each map.
    """
    if kind not in MAP_KINDS:
        raise InputError(f"There is no map {kind!r}; choose from {', '.join(MAP_KINDS)}.")
    halos = halos or locate_halos(outcomes.groups.catalog, outcomes.truth)
    shown = outcomes.real.counted & np.isfinite(halos.log_mass)
    if not shown.any():
        raise InputError("Maps by mass need real groups with masses: --column log_halo_mass=NAME.")

    if kind in ("p1", "orca_purity"):
        dominant, counted = (
            dominant_halos(outcomes.groups, outcomes.truth, halos),
            outcomes.found.counted,
        )
        z, log_mass = outcomes.groups.circles.z, dominant.log_mass
        value = outcomes.found.pure_for >= 0 if kind == "p1" else dominant.fraction
    else:
        z, log_mass, counted = halos.circles.z, halos.log_mass, outcomes.real.counted
        value = _real_values(outcomes, kind, halos)

    z_edges = _edges(0, halos.circles.z[shown].max(), Z_STEP)
    low, high = halos.log_mass[shown].min(), halos.log_mass[shown].max()
    mass_edges = _edges(max(low - 1, high - 6), high, LOG_MASS_STEP)
    shape = len(mass_edges) - 1, len(z_edges) - 1
    row = np.searchsorted(mass_edges, log_mass, "right") - 1
    column = np.searchsorted(z_edges, z, "right") - 1
    inside = counted & (row >= 0) & (row < shape[0]) & (column < shape[1])
    cell = row[inside] * shape[1] + column[inside]
    count, total = (_pool(cell, weights, shape) for weights in (None, value[inside]))
    mean = np.where(count >= MIN_GROUPS, total / np.maximum(count, 1), np.nan)
    return MassMap(z_edges, mass_edges, mean, count)


def _real_values(outcomes: Outcomes, kind: str, halos: Halos) -> np.ndarray:
    richness = outcomes.truth.groups.richness
    if kind == "c1":
        return outcomes.real.complete
    if kind == "real_richness":
        return richness
    in_group = outcomes.groups.group_id
    if kind == "orca_completeness":
        found = halos.of_galaxy[(in_group >= 0) & (halos.of_galaxy >= 0)]
        return np.bincount(found, minlength=len(richness)) >= ORCA_DETECTION
    pure_for = outcomes.found.pure_for[in_group[(in_group >= 0) & outcomes.truth.covered]]
    return np.bincount(pure_for[pure_for >= 0], minlength=len(richness)) / richness


def _edges(low: float, high: float, step: float) -> Floats:
    return np.round(np.arange(np.floor(low / step), np.floor(high / step + 1e-9) + 2) * step, 9)


def _pool(cell: Ints, weights: np.ndarray | None, shape: tuple[int, int]) -> np.ndarray:
    sums = np.bincount(cell, weights, shape[0] * shape[1]).reshape(shape)
    return sliding_window_view(np.pad(sums, 1), (3, 3)).sum(axis=(2, 3))
