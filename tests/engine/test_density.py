"""n(z) from the sample, against densities that are known."""

import numpy as np
import pytest
from astropy.cosmology import Planck18

from pfof_engine import Catalog
from pfof_engine.catalog.catalog import DensityTable
from pfof_engine.geometry.geometry import measure

AREA = 10.0


def draw(shape, z_range, n, seed=0):
    """Return redshifts whose comoving density follows `shape`, and the true separation s(z)."""
    grid = np.linspace(*z_range, 2000)
    volume = Planck18.differential_comoving_volume(grid).value * Planck18.h**3
    cumulative = np.cumsum(shape(grid) * volume * AREA * np.radians(1) ** 2 * (grid[1] - grid[0]))
    z = np.interp(np.random.default_rng(seed).uniform(0, cumulative[-1], n), cumulative, grid)
    return z, lambda z: (shape(z) * n / cumulative[-1]) ** (-1 / 3)


def separation(z):
    return measure(
        Catalog.from_arrays(np.zeros(len(z)), np.zeros(len(z)), z, 0, area=AREA)
    ).separation


@pytest.mark.parametrize(
    ("shape", "z_range", "n", "tolerance"),
    [
        (np.ones_like, (0.1, 1.2), 50_000, 0.04),
        (np.ones_like, (0.008, 0.023), 13_000, 0.04),
        (np.ones_like, (0.5, 0.52), 5_000, 0.04),
        (lambda z: np.exp(-3 * z), (0.001, 1.4), 50_000, 0.08),
        (lambda z: np.exp(-((z / 0.09) ** 1.5)), (0.005, 0.25), 50_000, 0.12),
        (lambda z: np.exp(-3 * z), (0.01, 1.4), 300, 0.25),
    ],
)
def test_separation_is_right_up_to_both_ends(shape, z_range, n, tolerance):
    z, truth = draw(shape, z_range, n)
    error = abs(separation(z) / truth(z) - 1)
    assert np.median(error) < tolerance / 3
    assert error.max() < tolerance


def test_a_table_is_interpolated_linearly_and_level_beyond_its_ends():
    z, table = (
        np.linspace(0.01, 2, 999),
        DensityTable(*np.array([[0.2, 0.21, 1], [0.1, 0.002, 0.01]])),
    )
    catalog = Catalog.from_arrays(z, z, z, 0, area=1, nz=table)
    assert measure(catalog).separation == pytest.approx(np.interp(z, *table) ** (-1 / 3), rel=1e-12)


def test_a_cluster_does_not_shrink_its_own_linking_length():
    z, _ = draw(lambda z: np.exp(-3 * z), (0.01, 1.4), 50_000)
    cluster = np.random.default_rng(1).normal(0.2, 0.003, 5000)
    near = abs(z - 0.2) < 0.01
    with_cluster = separation(np.concatenate([z, cluster]))[: len(z)]
    assert with_cluster[near] == pytest.approx(separation(z)[near], rel=0.08)


def test_stragglers_change_nothing_and_get_sane_lengths():
    z, _ = draw(np.ones_like, (0.1, 1.2), 5000)
    alone, together = separation(z), separation(np.append(z, [0.001, 9.0]))
    assert together[:-2] == pytest.approx(alone, rel=0.03)
    assert together[-2:] == pytest.approx(np.median(alone), rel=0.2)
