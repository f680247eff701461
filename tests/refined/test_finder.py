"""The refined finder on mocks that it was not fitted to."""

from dataclasses import replace

import numpy as np
import pytest

from pfof_engine import (
    Catalog,
    InputError,
    find_refined,
    fit_refined,
    judge_groups,
    score_groups,
    simulate_photo_z,
    sweep,
)
from pfof_engine.catalog.catalog import Curves
from pfof_engine.geometry.geometry import measure
from pfof_engine.parallel import threads
from pfof_engine.refined import calibrations, cross_validate, trade_off
from pfof_engine.tuning.axes import default_axes
from pfof_engine.tuning.regions import cover_only


def best_pfof(catalog):
    return sweep(catalog, *default_axes(measure(catalog), 0.01), 0.01).optimum().scores


def g1_tilde(catalog, model):
    return score_groups(find_refined(catalog, model), catalog).g1_tilde


def test_it_beats_pfof_tuned_on_the_same_field(field, groups):
    ours, theirs = score_groups(groups, field), best_pfof(field)
    assert ours.g1_tilde < 0.8 * theirs.g1_tilde
    assert ours.n_swallowed < theirs.n_swallowed
    assert ours.n_broken < theirs.n_broken


def test_it_beats_pfof_without_magnitudes(training, field, model):
    bare, blind = replace(field, mag=None), fit_refined(training, use_magnitudes=False)
    assert blind == fit_refined(replace(training, mag=None))
    assert g1_tilde(bare, blind) == g1_tilde(field, blind) < 0.9 * best_pfof(field).g1_tilde
    with pytest.raises(InputError, match="--column mag"):
        find_refined(bare, model)


def test_it_is_no_worse_with_spectroscopic_redshifts(training, precise):
    assert (
        g1_tilde(precise, fit_refined(simulate_photo_z(training, 0))) < best_pfof(precise).g1_tilde
    )


def test_some_exact_redshifts_help(field, precise, model):
    exact = np.arange(len(field)) % 3 == 0
    mixed = replace(field, z=np.where(exact, precise.z, field.z), z_err=field.z_err * ~exact)
    assert g1_tilde(mixed, model) < g1_tilde(field, model)


def test_curves_are_used_with_their_second_peaks(field, model):
    field = replace(field.take(field.dec < np.quantile(field.dec, 0.3)), area=0.3 * field.area)
    grid = np.arange(0, 1.6, 0.005)

    def gaussians(z):
        weight = np.exp(-0.5 * ((grid - z[:, None]) / field.z_err[:, None]) ** 2)
        return (weight / weight.sum(axis=1, keepdims=True)).astype(np.float32)

    tabulated = replace(field, curves=Curves(grid, gaussians(field.z)))
    plain, curved = find_refined(field, model), find_refined(tabulated, model)
    assert score_groups(curved.group_id, field).g1_tilde == pytest.approx(
        score_groups(plain, field).g1_tilde, abs=0.05
    )

    # Give the richest group's surest satellite a false main peak.
    members = np.setdiff1d(plain.members.of(0), plain.centre)
    moved, z = members[np.argmax(plain.membership[members])], field.z.copy()
    z[moved] += 0.4 if z[moved] < 0.9 else -0.4
    two_peaks = Curves(grid, 0.6 * gaussians(z) + 0.4 * gaussians(field.z))
    for curves, stays in ((two_peaks, True), (None, False)):
        group = find_refined(replace(field, z=z, curves=curves), model).group_id
        assert (group[moved] == group[plain.centre[0]]) == stays


def test_both_probabilities_are_calibrated(groups):
    checks = calibrations(groups)
    assert len(checks.reliability.stated) == len(groups.cut(0))
    assert checks.reliability.error < 0.05
    assert checks.membership.error < 0.05
    two_way = judge_groups(groups).found.two_way
    assert groups.reliability.mean() == pytest.approx(two_way.mean(), abs=0.05)


def test_membership_is_about_the_real_group_behind_the_host(field, groups):
    real, stated, true = field.truth.group_id, [], []
    for group in range(len(groups)):
        ids, counts = np.unique(real[groups.members.of(group)], return_counts=True)
        rows = np.flatnonzero(groups.host == group)
        stated += groups.membership[rows].tolist()
        true += ((real[rows] == ids[counts.argmax()]) & (counts.max() > 1)).tolist()
    stated, true = np.array(stated), np.array(true)
    for half in (stated < 0.5, stated >= 0.5):
        assert stated[half].mean() == pytest.approx(true[half].mean(), abs=0.05)
    grouped = groups.group_id >= 0
    assert (groups.host[grouped] == groups.group_id[grouped]).all()
    assert (groups.membership[groups.host < 0] == 0).all()
    assert (groups.group_id[groups.centre] == np.arange(len(groups))).all()


def test_cutting_again_equals_a_new_run_and_trades_purity_for_completeness(field, model, groups):
    for cut in (0, 0.8, 1):
        again, fresh = groups.cut(cut), find_refined(field, model, min_reliability=cut)
        assert np.array_equal(again.group_id, fresh.group_id)
        assert np.array_equal(again.membership, fresh.membership)
        assert len(again) == (groups.cut(0).reliability >= cut).sum()
    curve = trade_off(groups)
    assert curve.c2.is_monotonic_decreasing
    assert curve.p2[0.0] < curve.p2[0.5] < curve.p2[0.9]
    with pytest.raises(InputError, match="reliability"):
        groups.cut(1.5)


def test_rows_and_threads_change_nothing(training, field, model, groups):
    rng = np.random.default_rng(0)
    order = rng.permutation(len(field))
    with threads(1):
        assert fit_refined(training.take(rng.permutation(len(training)))) == model
    with threads(3):
        shuffled = find_refined(field.take(order), model)
    assert np.array_equal(shuffled.group_id, groups.group_id[order])
    assert np.array_equal(shuffled.membership, groups.membership[order])
    assert np.array_equal(shuffled.reliability, groups.reliability)


@pytest.mark.parametrize("dec", [0, 90])
def test_the_field_may_lie_across_ra_0_or_on_the_pole(field, model, groups, dec):
    from astropy.coordinates import SkyCoord

    sky, centre = SkyCoord(field.ra, field.dec, unit="deg"), groups.centre[0]
    moved = SkyCoord(0, dec - 1e-3, unit="deg").directional_offset_by(
        sky[centre].position_angle(sky), sky[centre].separation(sky)
    )
    turned = find_refined(replace(field, ra=moved.ra.deg, dec=moved.dec.deg), model)
    assert np.mean(turned.component == groups.component) > 0.999


def test_a_fit_sees_only_the_covered_galaxies(training, field):
    covered = np.random.default_rng(0).random(len(training)) < 0.6
    partial = cover_only(training, covered)
    erased = replace(partial.truth, group_id=np.where(covered, partial.truth.group_id, 7))
    model = fit_refined(partial)
    assert fit_refined(replace(partial, truth=erased)) == model
    assert g1_tilde(field, model) < best_pfof(field).g1_tilde


def test_cross_validation_scores_each_real_group_once(training, groups, field):
    held_out = cross_validate(training)
    scores = held_out.estimate.scores
    assert scores.n_real == (training.truth.groups.richness >= 4).sum()
    gap = scores.g1_tilde - score_groups(groups, field).g1_tilde
    assert abs(gap) < 4 * held_out.estimate.errors["g1_tilde"] < 0.15
    assert held_out.calibrations.membership.error < 0.05


def test_tiny_and_degenerate_catalogs(model):
    lone = Catalog.from_arrays([1.0], [2.0], [0.3], 0.01, area=1, mag=np.array([20.0]))
    assert find_refined(lone, model).membership.tolist() == [0]
    pile = Catalog.from_arrays([1.0] * 9, [2.0] * 9, [0.3] * 9, 0, area=1, mag=np.full(9, 20.0))
    found = find_refined(pile, model, min_reliability=0)
    assert found.richness.tolist() == [9]
    assert np.isfinite(found.membership).all()


def test_what_cannot_be_fitted_or_run_is_refused(training, field, model):
    with pytest.raises(InputError, match="--reference"):
        fit_refined(replace(training, truth=None))
    with pytest.raises(InputError, match="at least 20 real groups"):
        fit_refined(training, min_richness=60)
    with pytest.raises(InputError, match="--min-richness 3"):
        find_refined(field, model, min_richness=3)
