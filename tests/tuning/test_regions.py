"""Sky regions and the errors that come from resampling them."""

import numpy as np
import pytest

from pfof_engine import (
    Catalog,
    MockSettings,
    Truth,
    draw_subset,
    find_groups,
    judge_groups,
    make_mock,
    simulate_photo_z,
)
from pfof_engine.scoring.scores import COUNT_NAMES
from pfof_engine.tuning.regions import bootstrap, region_counts, score_errors, sky_regions


def run(seed, rate=1.0, partners=None):
    mock = simulate_photo_z(make_mock(MockSettings(area=0.15, seed=seed)), 0.02, seed)
    catalog = draw_subset(mock, rate)
    outcomes = judge_groups(find_groups(catalog, 0.035, 0.8, 0.01), min_partner_richness=partners)
    return outcomes.scores, region_counts(outcomes, sky_regions(catalog))


def test_regions_share_the_reference_equally_and_stay_compact_across_ra_zero():
    rng = np.random.default_rng(0)
    ra, dec = rng.uniform(-2, 2, (2, 6400))
    truth = Truth(np.full(6400, -1), dec > 0)
    region = sky_regions(Catalog.from_arrays(ra, dec, np.ones(6400), 0, area=16, truth=truth))
    assert np.ptp(np.bincount(region[truth.covered], minlength=32)) <= 1
    assert max(np.ptp(ra[truth.covered & (region == k)]) for k in range(32)) < 1.2
    assert max(np.ptp(ra[region // 8 == k]) for k in range(4)) < 2.2


@pytest.mark.parametrize(("rate", "partners"), [(1, None), (0.6, None), (0.6, 2)])
def test_regions_add_up_to_the_whole_run(rate, partners):
    scores, counts = run(1, rate, partners)
    assert counts.sum(axis=0).tolist() == [getattr(scores, name) for name in COUNT_NAMES]


def test_errors_match_the_scatter_between_independent_skies():
    runs = [run(seed) for seed in range(16)]
    between = np.std([scores.g1_tilde for scores, _ in runs], ddof=1)
    within = np.mean([score_errors(counts)["g1_tilde"] for _, counts in runs])
    assert within == pytest.approx(between, rel=0.45)
    counts = runs[0][1]
    assert (bootstrap(counts)["p1"] == bootstrap(2 * counts)["p1"]).all()  # samples pair up
