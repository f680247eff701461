from dataclasses import replace

import numpy as np
import pytest

from pfof_engine import (
    Catalog,
    InputError,
    MockSettings,
    Truth,
    find_groups,
    make_mock,
    score_groups,
    simulate_photo_z,
    sweep,
)
from pfof_engine.geometry.geometry import measure
from pfof_engine.linking.links import measure_pairs
from pfof_engine.parallel import threads
from pfof_engine.tuning.axes import default_axes


@pytest.fixture(scope="module")
def mock():
    return make_mock(MockSettings(area=0.2, seed=3))


@pytest.mark.parametrize(
    ("sigma", "partners", "coverage", "lengths", "n_threads"),
    [
        (0, 4, 1, "scaled", 1),
        (0.01, 2, 1, "scaled", 3),
        (0.06, 4, 0.5, "scaled", 2),
        (0.003, 3, 0.7, "fixed", 2),
    ],
)
def test_every_cell_equals_a_separate_run(mock, sigma, partners, coverage, lengths, n_threads):
    catalog = simulate_photo_z(mock, sigma)
    covered = np.random.default_rng(0).random(len(mock)) < coverage
    catalog = replace(catalog, truth=replace(catalog.truth, covered=covered))
    axes = (
        [0.2, 0.01, 0.05, 0.03, 0.05],
        [3, 0.01, 0.3, 1, 20],
        [0.1, 0.001, 1],
    )  # unsorted, repeated
    with threads(n_threads):
        grid = sweep(catalog, *axes, lengths=lengths, min_partner_richness=partners)
    assert grid.g1_tilde.shape == (5, 5, 3) and np.nanmin(grid.g1_tilde) < 0.7
    for cell in np.ndindex(grid.g1_tilde.shape):
        groups = find_groups(catalog, **grid.linking(cell).named)
        alone = score_groups(groups, catalog, min_partner_richness=partners)
        assert grid.at(cell).as_dict() == alone.as_dict()
        np.testing.assert_equal(grid.g2[cell], alone.g2)


def pairs_of_twins(gaps):
    """Real groups of two at one redshift, a degree apart, each pair split by its gap in degrees."""
    group = np.repeat(np.arange(len(gaps)), 2)
    dec = np.column_stack([np.zeros(len(gaps)), gaps]).ravel()
    truth = Truth(group, np.ones(len(group), bool))
    return Catalog.from_arrays(group, dec, np.full(len(group), 0.5), 0, area=1, truth=truth)


def test_a_cell_includes_its_limit():
    catalog = pairs_of_twins([0.001])
    (l_p,) = measure_pairs(measure(catalog, "fixed"), 0, 1, 1).critical_b_p
    grid = sweep(catalog, [np.nextafter(l_p, 0), l_p], 1, 0.5, lengths="fixed", min_richness=2)
    assert grid.n_found.ravel().tolist() == [0, 1]


@pytest.mark.parametrize(("n_found", "enough"), [(9, False), (10, True)])
def test_an_optimum_needs_a_third_of_the_real_groups(n_found, enough):
    catalog = pairs_of_twins([0.001] * n_found + [0.1] * (30 - n_found))
    grid = sweep(catalog, 0.1, 1, 0.5, lengths="fixed", min_richness=2)
    assert (grid.n_found.item(), grid.n_real.item()) == (n_found, 30)
    assert (grid.optimum() is not None) == enough


def test_the_optimum_is_never_the_false_minimum():
    catalog = simulate_photo_z(make_mock(MockSettings(area=0.5, concentration=1)), 0.06)
    grid = sweep(catalog, np.geomspace(0.002, 0.1, 30), np.geomspace(0.05, 2, 20), 0.001)
    lowest = grid.at(np.unravel_index(np.nanargmin(grid.g1_tilde), grid.g1_tilde.shape))
    assert lowest.n_found < lowest.n_real / 3  # the trap is there
    best = grid.optimum().scores
    assert best.n_found >= best.n_real / 3
    assert best.g1_tilde <= grid.g1_tilde[grid.n_found >= grid.n_real / 3].min() + 0.005
    assert sweep(catalog, 0.001, 0.1, 0.001).optimum() is None


@pytest.mark.parametrize("p_th", [1e-4, 0.01, 0.5, 0.99])
@pytest.mark.parametrize("sigma", [0, 1e-4, 0.002, 0.06, 0.2])
def test_default_axes_hold_the_valley(mock, sigma, p_th):
    catalog = simulate_photo_z(mock, sigma)
    b_p, b_z = default_axes(measure(catalog), p_th, size=12)
    best = sweep(catalog, b_p, b_z, p_th).optimum().scores.g1_tilde
    wider = sweep(catalog, b_p, np.geomspace(b_z[0] / 30, b_z[-1] * 30, 40), p_th)
    assert best < wider.optimum().scores.g1_tilde + 0.03


@pytest.mark.parametrize(
    "axes", [([], 1, 0.1), ([0.1, -1], 1, 0.1), (0.1, [1, np.nan], 0.1), (0.1, 1, 2)]
)
def test_bad_axes_are_refused(mock, axes):
    with pytest.raises(InputError):
        sweep(mock, *axes)
