"""Links and group redshifts from tabulated p(z)."""

from dataclasses import replace

import numpy as np
import pytest

from pfof_engine import Catalog, Linking, Truth, find_groups, score_groups, sweep
from pfof_engine.catalog.catalog import Curves
from pfof_engine.geometry.geometry import measure
from pfof_engine.linking.links import link_probability, list_links, measure_pairs
from tests import oracle
from tests.engine.skies import random_catalog

GRID = np.linspace(0, 3, 301)


def bell(z, sigma):
    weight = np.exp(-0.5 * ((GRID - np.c_[z]) / np.c_[sigma]) ** 2)
    return (weight / weight.sum(axis=1, keepdims=True)).astype(np.float32)


def at_one_place(z, z_err, weight=None):
    curves = None if weight is None else Curves(GRID, weight)
    return Catalog.from_arrays(np.ones(len(z)), np.ones(len(z)), z, z_err, area=1, curves=curves)


@pytest.mark.parametrize("window", [1e-4, 1e-3, 0.004, 0.01, 0.027, 0.2])
def test_sampled_gaussians_give_the_closed_form(window):
    rng = np.random.default_rng(0)
    z, sigma = rng.uniform(0.9, 1.2, 300), rng.choice([0.03, 0.03, 0.04, 0.1], 300)
    z_err = np.where(np.arange(300) < 30, 0, sigma)  # some are spectroscopic
    i, j = np.triu_indices(300, 1)
    exact = link_probability(measure(at_one_place(z, z_err), "window"), i, j, window)
    tabulated = measure(at_one_place(z, z_err, bell(z, sigma)), "window")
    p = link_probability(tabulated, i, j, window)
    assert (exact >= 1e-3).sum() > 1000
    np.testing.assert_allclose(p[exact >= 1e-3], exact[exact >= 1e-3], rtol=0.01)
    np.testing.assert_array_equal(p, link_probability(tabulated, j, i, window))


def test_double_peaks_are_integrated_as_they_are():
    weight = np.vstack(
        [0.7 * bell([0.4], [0.04]) + 0.3 * bell([2.0], [0.05]), bell([2.03], [0.04])]
    )
    catalog = at_one_place([0.4, 2.03], 0.1, weight)
    expected = 0.3 * oracle.probability(2.0, 0.05, 2.03, 0.04, 0.02)
    assert link_probability(measure(catalog, "window"), 0, 1, 0.02) == pytest.approx(
        expected, 0.002
    )
    assert (
        len(find_groups(catalog, l_p=0.1, z_window=0.02, p_th=0.9 * expected, min_richness=2)) == 1
    )


def test_the_threshold_itself_links():
    catalog = at_one_place([1, 1.03], 0.04, bell([1, 1.03], [0.04, 0.04]))
    (p,) = link_probability(measure(catalog, "window"), 0, 1, 0.02)
    for p_th, n_groups in (p, 1), (np.nextafter(p, 1), 0):
        groups = find_groups(catalog, l_p=0.1, z_window=0.02, p_th=p_th, min_richness=2)
        assert len(groups) == n_groups


def test_probability_rises_to_one_even_for_spikes():
    geometry = measure(at_one_place([1, 1.02], 0.01, bell([1, 1.02], [1e-3, 1e-3])), "window")
    p = link_probability(geometry, [0] * 200, [1] * 200, np.linspace(1e-4, 0.05, 200))
    assert (np.diff(p) >= 0).all() and p[0] < 1e-20 and p[-1] == pytest.approx(1)


@pytest.fixture
def awkward():
    catalog, rng = random_catalog(5, "RA = 0", "mixed"), np.random.default_rng(5)
    n, share = len(catalog), rng.choice([0, 0.002, 0.4], (len(catalog), 1)).astype(np.float32)
    weight = (1 - share) * bell(catalog.z, [0.03] * n) + share * bell(
        rng.uniform(0, 3, n), [0.05] * n
    )
    truth = Truth((catalog.dec * 30).astype(int) % 50, np.ones(n, bool))
    return replace(catalog, curves=Curves(GRID, weight), truth=truth)


@pytest.mark.parametrize("p_th", [1e-4, 0.02])
def test_the_search_loses_no_pair(awkward, p_th):
    geometry = measure(awkward)
    every = measure_pairs(geometry, *np.triu_indices(len(awkward), 1), 2.0)
    linked = (every.critical_b_p <= 0.15) & (every.probability >= p_th)
    links = list_links(geometry, Linking(0.15, 2.0, p_th))
    assert linked.sum() > 100
    assert (
        sorted(map(sorted, zip(links.i, links.j, strict=True)))
        == np.c_[every.i, every.j][linked].tolist()
    )


def test_sweep_equals_separate_runs(awkward):
    grid = sweep(awkward, [0.05, 0.15], [0.3, 1, 3, 30], [0.002, 0.05])
    for cell in np.ndindex(grid.p1.shape):
        groups = find_groups(awkward, **grid.linking(cell).named)
        assert grid.at(cell).as_dict() == score_groups(groups, awkward).as_dict()


@pytest.mark.parametrize("tabulated", [False, True])
def test_group_redshift_ignores_an_outlier(tabulated):
    z, sigma = np.array([0.58, 0.6, 0.61, 0.63, 1.9]), np.full(5, 0.04)
    catalog = at_one_place(z, sigma, bell(z, sigma) if tabulated else None)
    circles = find_groups(catalog, l_p=1, z_window=2, p_th=0.5).circles
    assert circles.richness.tolist() == [5]
    assert circles.z[0] == pytest.approx(0.605, abs=0.001)
    assert circles.z_err[0] == pytest.approx(0.02, rel=0.1)


def test_group_redshift_is_the_peak_that_members_share():
    modes = [0.3, 0.8, 2.2, 2.7]
    weight = 0.6 * bell(modes, [0.04] * 4) + 0.4 * bell([1.5] * 4, [0.04] * 4)
    groups = find_groups(at_one_place(modes, 0.3, weight), l_p=1, z_window=0.05, p_th=0.05)
    assert groups.circles.z == pytest.approx([1.5], abs=0.002)
