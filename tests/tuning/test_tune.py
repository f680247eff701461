"""Tuning, against dense grids and against skies built so that the answer is known."""

import json
import threading
from dataclasses import replace

import numpy as np
import pytest

from pfof_engine import (
    Cancelled,
    Catalog,
    InputError,
    MockSettings,
    Truth,
    draw_subset,
    find_groups,
    make_mock,
    read_catalog,
    score_groups,
    simulate_photo_z,
    sweep,
    tune,
)
from pfof_engine.catalog.catalog import DensityTable
from pfof_engine.geometry.geometry import measure
from pfof_engine.parallel import cancellable, threads
from pfof_engine.tuning.axes import default_axes
from pfof_engine.tuning.checks import shuffle_redshifts
from pfof_engine.tuning.search import Search
from tests.cosmos import read_cosmos


@pytest.fixture(scope="module")
def mock():
    return make_mock(MockSettings(area=0.15, seed=3))


def dense_best(catalog, size=32):
    geometry = measure(catalog)
    grids = (sweep(catalog, *default_axes(geometry, p, size), p) for p in (0.002, 0.05, 0.3, 0.8))
    return min(grid.g1_tilde[grid.eligible].min(initial=1) for grid in grids)


def rows_of_galaxies(spacings, covered=True, mag=None):
    """Rows of 6 galaxies, far apart; `spacings` are in units of the mean separation.

    A pair of spacings (a, b) is two real groups of 6, each with spacing a, and a gap b between.
    """
    x, y, halo = [], [], []
    for k, spacing in enumerate(spacings):
        inner, *gap = np.atleast_1d(spacing)
        places = np.arange(6) * inner
        places = np.concatenate([places, places + 5 * inner + gap[0]]) if gap else places
        x += list(places + 8 * (k * 7 % 20))
        y += [8 * (k // 20)] * len(places)
        halo += list(2 * k + np.arange(len(places)) // 6)
    nz = DensityTable(np.array([0.0, 1.0]), np.ones(2))
    probe = measure(Catalog.from_arrays([0], [0], [0.5], 0, area=1, nz=nz))
    degrees = np.degrees(probe.separation[0] / probe.distance[0])
    # Each row lies at a redshift of its own, so that shuffling destroys it.
    z = 0.49 + 0.02 * (np.array(halo) // 2 * 0.618 % 1)
    truth = Truth(np.array(halo), np.broadcast_to(covered, len(x)).copy())
    sky = 10 + np.array(x) * degrees, np.array(y) * degrees
    return Catalog.from_arrays(*sky, z, 0, area=1, nz=nz, truth=truth, mag=mag)


@pytest.mark.parametrize("sigma", [0, 0.003, 0.06])
def test_no_dense_grid_does_better(mock, sigma):
    catalog = simulate_photo_z(mock, sigma)
    tuning = tune(catalog)
    assert tuning.scores.g1_tilde <= dense_best(catalog) + 0.005
    printed = {name: float(f"{value:g}") for name, value in tuning.linking.named.items()}
    assert score_groups(find_groups(catalog, **printed), catalog) == tuning.scores
    near = tuning.near_optimal
    assert near.b_p[0] <= tuning.linking.b_p <= near.b_p[1]
    assert near.b_z[0] <= tuning.linking.b_z <= near.b_z[1]
    assert tuning.held_out.scores.n_real == tuning.scores.n_real
    assert tuning.held_out.scores.g1_tilde > tuning.scores.g1_tilde  # some 160 groups overfit
    assert ("p_th_has_no_effect" in tuning.flags) == (sigma == 0)
    written = json.loads(json.dumps(tuning.as_dict(), allow_nan=False))
    assert written["parameters"] == printed


def test_the_false_minimum_is_never_returned():
    # Five tight groups are perfect by themselves; most of the rest are twins that cannot be parted.
    tuning = tune(rows_of_galaxies([0.02] * 5 + [0.1] * 5 + [(0.1, 0.1)] * 25))
    assert 3 * tuning.scores.n_found >= tuning.scores.n_real
    assert np.nanmin(tuning.survey.g1_tilde[~tuning.survey.eligible]) < tuning.scores.g1_tilde


def test_redshifts_that_say_nothing_give_no_catalog(mock):
    tuning = tune(shuffle_redshifts(simulate_photo_z(mock, 0.06)), p_th=0.01)
    assert tuning.linking is None and tuning.as_dict()["parameters"] is None
    assert tuning.lines()[0].startswith("No useful catalog exists")


def test_a_reference_without_groups_says_so(mock):
    tuning = tune(mock, min_richness=5000)
    assert (tuning.linking, tuning.scores, tuning.flags) == (None, None, ("no_real_groups",))
    json.dumps(tuning.as_dict(), allow_nan=False)
    with pytest.raises(InputError, match="halo_id"):
        tune(replace(mock, truth=None))


@pytest.mark.parametrize(("inner", "gap"), [(0.25, 0.5), (0.003, 0.006)])
def test_the_search_widens_to_an_optimum_beyond_its_first_grid(inner, gap):
    tuning = tune(rows_of_galaxies([(inner, gap)] * 60))
    assert inner * 0.97 < tuning.linking.b_p < gap * 1.03
    assert tuning.scores.g1_tilde == 0


@pytest.mark.parametrize(
    ("faint", "takes_shorter", "flag"),
    [(24.0, True, "shorter_lengths_taken"), (22.0, False, None), (None, False, "depth_unknown")],
)
def test_two_minima_and_the_depth_of_the_reference(faint, takes_shorter, flag):
    # Close twins are right between 0.02 and 0.03; a larger number of loose rows from 0.1.
    spacings = [(0.02, 0.03), 0.1, 0.1, 0.1] * 50 + [0.0] * 60
    n, n_outside = 50 * 30 + 360, 360
    covered = np.arange(n) < n - n_outside
    mag = faint and np.where(covered, 22.0, faint)
    tuning = tune(rows_of_galaxies(spacings, covered, mag))
    (other,) = tuning.other_minima
    short, long = sorted([tuning.linking.b_p, other.linking.b_p])
    assert 0.019 < short < 0.031 and long > 0.095
    assert (tuning.linking.b_p == short) == takes_shorter
    assert (other.scores.g1_tilde < tuning.scores.g1_tilde) == takes_shorter
    assert flag is None or flag in tuning.flags
    assert any(line.startswith("Another minimum lies") for line in tuning.lines())


def test_a_subset_is_linked_whole_and_scored_in_part(mock):
    subset = draw_subset(simulate_photo_z(mock, 0.01), rate=0.5, mag_limit=23, area=0.1)
    covered = subset.truth.covered
    assert len(subset) == len(mock) and subset.mag[covered].max() <= 23
    assert np.ptp(subset.ra[covered]) * np.ptp(subset.dec[covered]) == pytest.approx(0.1, rel=0.02)
    assert covered.sum() == pytest.approx((mock.mag <= 23).sum() * 0.5 * 0.1 / 0.15, rel=0.1)
    tuning = tune(subset, p_th=0.01)
    labels = find_groups(subset, **tuning.linking.named, min_richness=1).group_id
    assert score_groups(labels[covered], subset.take(covered)) == tuning.scores
    with pytest.raises(InputError, match="no galaxy"):
        draw_subset(mock, mag_limit=5)


def test_classic_friends_of_friends_is_given_its_best_window(mock):
    catalog = simulate_photo_z(mock, 0.06)
    ignoring_errors = replace(catalog, z_err=np.zeros(len(catalog)))
    grid = sweep(ignoring_errors, np.geomspace(0.01, 0.1, 32), np.geomspace(1, 2000, 32), 0.5)
    found = Search(catalog, classic=True).best()
    assert found.optimum.scores.g1_tilde <= grid.optimum().scores.g1_tilde + 0.005


def test_threads_change_nothing_and_tuning_can_be_called_off(mock):
    steps, stop = [], threading.Event()
    with threads(1):
        alone = tune(mock, progress=lambda done, step: steps.append(done))
    with threads(3):
        assert tune(mock).as_dict() == alone.as_dict()
    assert steps == sorted(steps) and steps[-1] == 1
    with cancellable(stop), pytest.raises(Cancelled):
        tune(mock, progress=lambda done, step: stop.set())


def test_cosmos_tunes_on_zcosmos_as_an_independent_code_does(shared_data):
    tuning = tune(read_cosmos(shared_data))
    assert tuning.near_optimal.b_p[0] < 0.066 < tuning.near_optimal.b_p[1]
    assert tuning.scores.g1_tilde == pytest.approx(0.53, abs=0.03)


def test_eco_tunes_to_beat_its_authors_own_groups(shared_data):
    path = shared_data / "eco/eco_mock_0.csv"
    tuning = tune(read_catalog(path, sigma_z=0, area=4809, columns={"halo_id": "haloid"}))
    assert tuning.held_out.scores.g1_tilde < 0.3634
