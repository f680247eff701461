"""What the lessons claim, and the presets, checked against the finder."""

from dataclasses import replace

import numpy as np
import pytest

from dashboard.learn.lengths import TooLong
from dashboard.learn.lesson import B_P_AXIS
from dashboard.learn.link import OneLink
from dashboard.state.presets import REGIMES
from pfof_engine import (
    Linking,
    MockSettings,
    find_groups,
    make_mock,
    score_groups,
    simulate_photo_z,
    sweep,
)
from pfof_engine.geometry.geometry import measure
from pfof_engine.groups.finder import regroup
from pfof_engine.inspection.pair import view_pair
from pfof_engine.scoring.real_groups import locate_halos
from pfof_engine.scoring.scores import RichnessLimits
from pfof_engine.teaching import examples
from pfof_engine.teaching.toy import BRIDGE, MEAN_SEPARATION, POSITIONS, grow_chain
from pfof_engine.tuning.axes import default_axes
from pfof_engine.tuning.subset import draw_subset

POOR = Linking(*REGIMES["Pan-STARRS"][1:])


@pytest.fixture(scope="module")
def mock():
    return make_mock(MockSettings())


@pytest.fixture(scope="module")
def blurred(mock):
    return measure(simulate_photo_z(mock, 0.06))


def scores_of(geometry, linking):
    return score_groups(regroup(geometry, linking), geometry.catalog)


@pytest.mark.parametrize("name", REGIMES)
def test_each_preset_is_near_its_optimum(mock, name):
    sigma, b_p, b_z, p_th = REGIMES[name]
    catalog = simulate_photo_z(mock, sigma)
    best = sweep(catalog, *default_axes(measure(catalog), p_th), p_th).optimum()
    scores = score_groups(find_groups(catalog, b_p, b_z, p_th), catalog)
    assert scores.g1_tilde < best.scores.g1_tilde + 0.01


@pytest.mark.parametrize("b_p", [0.02, 0.06, 0.11])
def test_the_chain_grows_as_a_ruler_says(b_p):
    x, y = np.random.default_rng(1).uniform(-1.2, 1.2, (2, 60))
    near = np.hypot(x - x[:, None], y - y[:, None]) <= b_p * MEAN_SEPARATION
    chain, reached = grow_chain(x, y, b_p, first=7), np.arange(60) == 7
    assert len(chain.i) == np.triu(near, 1).sum()
    for step in range(60):
        assert (reached == (chain.step <= step)).all()
        reached = near[reached].any(axis=0)
    assert reached.sum() in chain.richness and chain.richness.sum() == 60


def test_one_galaxy_bridges_the_clumps():
    assert grow_chain(*POSITIONS, 0.06).richness[:3].tolist() == [22, 4, 2]
    assert grow_chain(*np.delete(POSITIONS, BRIDGE, 1), 0.06).richness[:2].tolist() == [12, 9]


def test_the_lookalikes_fail_both_tests_and_then_pass_them(mock):
    geometry = measure(simulate_photo_z(mock, OneLink.start["sigma"]))
    (a, b), (c, d) = pairs = examples.lookalike_pairs(geometry)
    assert mock.truth.group_id[a] == mock.truth.group_id[b] >= 0
    assert abs(mock.z[c] - mock.z[d]) > 0.03
    start = Linking(*(OneLink.start[name] for name in ("b_p", "b_z", "p_th")))
    end = replace(start, **{k: v for frame in OneLink.frames for k, v in frame.items()})
    for pair in pairs:
        before = view_pair(geometry, start, *pair)
        assert not before.passes_on_sky and not before.passes_in_redshift
        assert view_pair(geometry, end, *pair).linked


def test_four_times_the_depth_percolates_at_half_the_length(mock):
    def onset(b_z):
        shares = examples.largest_share(measure(mock), Linking(1, b_z, 0.5), B_P_AXIS[20:])
        return B_P_AXIS[20:][shares > 0.5][0]

    b_z = TooLong.start["b_z"]
    assert onset(4 * b_z) / onset(b_z) == pytest.approx(0.5, abs=0.07)


def test_classic_fails_until_its_window_is_stretched(blurred):
    classic, linking = examples.ignoring_errors(blurred), Linking(0.03, 1.7, 0.007)
    pfof = scores_of(blurred, linking)
    assert scores_of(classic, linking).c1 < 0.05 and pfof.c1 > 0.5
    stretched = scores_of(classic, replace(linking, b_z=100))
    assert stretched.g1_tilde == pytest.approx(pfof.g1_tilde, abs=0.03)


def test_one_perfect_group_beats_every_setting_on_loose_groups():
    loose = simulate_photo_z(make_mock(MockSettings(area=0.3, concentration=1)), 0.06)
    cluster = examples.Cluster.pick(loose, locate_halos(loose, loose.truth))
    cheat = examples.one_perfect_group(loose, cluster, RichnessLimits())
    assert cheat.g1_tilde == pytest.approx((1 - 1 / cheat.n_real) / 2**0.5)
    best = sweep(loose, *default_axes(measure(loose), 0.001), 0.001).optimum()
    assert cheat.g1_tilde < best.scores.g1_tilde


def test_only_the_ratio_counts_in_a_thin_window(blurred):
    assert examples.window_over_error(blurred, POOR.b_z) < 0.01
    twin = examples.along_valley(POOR)
    assert twin.b_z == pytest.approx(10 * POOR.b_z)
    found = [scores_of(blurred, linking).n_found for linking in (POOR, twin)]
    assert found[1] == pytest.approx(found[0], rel=0.005)


def test_subsets_choose_well_and_flatter(blurred):
    catalog = blurred.catalog
    catalogs = catalog, draw_subset(catalog, 0.5), draw_subset(catalog, 0.5, 22.5)
    grids = [sweep(each, B_P_AXIS, POOR.b_z, POOR.p_th) for each in catalogs]
    truth, deep, shallow = (grid.optimum() for grid in grids)
    assert grids[0].g1_tilde[deep.cell] < truth.scores.g1_tilde + 0.02
    assert shallow.scores.g1_tilde < deep.scores.g1_tilde < truth.scores.g1_tilde
    assert shallow.linking.b_p > truth.linking.b_p
