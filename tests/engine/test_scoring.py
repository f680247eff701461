from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from astropy import units as u
from astropy.coordinates import SkyCoord
from hypothesis import given, settings
from hypothesis import strategies as st

from pfof_engine import (
    Catalog,
    Groups,
    InputError,
    Linking,
    MockSettings,
    Truth,
    find_groups,
    judge_groups,
    make_mock,
    score_groups,
    simulate_photo_z,
)
from pfof_engine.geometry.geometry import measure
from pfof_engine.scoring.maps import MAP_KINDS, mass_redshift_map
from pfof_engine.scoring.outcomes import Outcome
from pfof_engine.scoring.real_groups import locate_halos
from tests import oracle
from tests.engine.skies import random_catalog


def catalog_with(real, covered=None):
    n = len(real)
    truth = Truth(np.asarray(real), np.ones(n, bool) if covered is None else covered)
    return Catalog.from_arrays(np.arange(n) / n, np.zeros(n), np.ones(n), 0, area=1, truth=truth)


@settings(max_examples=80)
@given(seed=st.integers(0, 10**6), n_min=st.integers(2, 5), small_partners=st.booleans())
def test_counts_and_outcomes_match_the_oracle(seed, n_min, small_partners):
    rng, n_partner = np.random.default_rng(seed), 2 if small_partners else n_min
    real = rng.integers(-3, 25, 150)
    found = np.where(real % 3 == 0, real // 6, real + 4)  # some merge
    found = np.where(real % 4 == 1, found + 30 * rng.integers(1, 3, 150), found)  # some split
    found = np.where(rng.random(150) < rng.random(), rng.integers(0, 150, 150), abs(found))
    covered = rng.random(150) < rng.choice([0.7, 1])
    catalog, sets = (
        catalog_with(real, covered),
        oracle.verdict(found, real, covered, n_min, n_partner),
    )

    groups = Groups.from_components(
        measure(catalog, "fixed"), Linking(1, 1, 1), found.astype(np.int32), n_min
    )
    outcomes = judge_groups(groups, min_partner_richness=n_partner)
    assert {name: getattr(outcomes.scores, name) for name in sets} == {
        k: len(v) for k, v in sets.items()
    }

    pure, complete = sets["n_pure"], sets["n_complete"]
    for k, outcome in enumerate(outcomes.found.outcome):
        f = frozenset(i for i in groups.members.of(k).tolist() if covered[i])
        applies = {
            Outcome.UNJUDGED: f not in sets["n_found"],
            Outcome.OVERMERGED: f in sets["n_overmerged"],
            Outcome.FRAGMENTED: pure.get(f) in sets["n_fragmented"],
            Outcome.TWO_WAY: f in sets["n_two_way_found"],
            Outcome.ONE_WAY: f in pure or f in complete.values(),
            Outcome.SPURIOUS: True,
        }
        assert outcome == next(word for word, holds in applies.items() if holds)
    for halo, outcome in zip(catalog.truth.groups.id, outcomes.real.outcome, strict=True):
        r = frozenset(np.flatnonzero((real == halo) & covered).tolist())
        applies = {
            Outcome.UNJUDGED: r not in sets["n_real"],
            Outcome.OVERMERGED: r in sets["n_swallowed"],
            Outcome.FRAGMENTED: r in sets["n_broken"],
            Outcome.TWO_WAY: r in sets["n_two_way_real"],
            Outcome.ONE_WAY: r in complete or r in pure.values(),
            Outcome.MISSED: True,
        }
        assert outcome == next(word for word, holds in applies.items() if holds)


def test_the_seven_scores_by_hand():
    real = [0] * 8 + [1] * 4 + [2] * 4 + [3] * 4 + [4] * 4
    found = [0] * 4 + [1] * 4 + [2] * 8 + [3] * 4 + [-1] * 4  # halves; a merger; a match; a miss
    scores = score_groups(found, catalog_with(real))
    assert (scores.p1, scores.c1, scores.p2, scores.c2) == (3 / 4, 3 / 5, 1 / 4, 1 / 5)
    assert scores.g1 == pytest.approx(np.sqrt((0.4**2 + 0.25**2) / 2))
    assert scores.g2 == pytest.approx(1 / 9)
    assert scores.g1_tilde == pytest.approx(np.sqrt((0.8**2 + 0.75**2) / 2))
    assert (scores.n_fragmented, scores.n_overmerged, scores.n_swallowed, scores.n_shattered) == (
        1,
        1,
        2,
        1,
    )


def test_zero_over_zero_is_undefined():
    scores = score_groups([-1] * 4, catalog_with([0] * 4)).as_dict()
    assert (scores["p1"], scores["c1"], scores["g1_tilde"]) == (None, 0, None)


def test_eco_scores(shared_data):
    table = pd.read_csv(shared_data / "eco" / "eco_mock_0.csv")
    scores = score_groups(table.groupid, catalog_with(table.haloid))
    measured = [scores.p1, scores.c1, scores.p2, scores.c2, scores.g1_tilde]
    assert measured == pytest.approx([0.7235, 0.7462, 0.5778, 0.7069, 0.3634], abs=5e-5)


def test_scores_need_truth_of_the_same_galaxies():
    with pytest.raises(InputError, match="--reference"):
        score_groups([0, 0], replace(catalog_with([0, 0]), truth=None))
    with pytest.raises(InputError, match="not from this catalog"):
        score_groups([0, 0, 0], catalog_with([0, 0]))


@pytest.mark.parametrize("place", ["RA = 0", "north pole"])
def test_circles_are_mean_direction_and_farthest_member(place):
    catalog = random_catalog(6, place, "exact")
    groups = find_groups(catalog, 0.1, 3, 0.5)
    sky = SkyCoord(catalog.ra * u.deg, catalog.dec * u.deg)
    assert len(groups) > 10 and (np.diff(groups.richness) <= 0).all()
    for k, (ra, dec, radius) in enumerate(zip(*groups.circles[:3], strict=True)):
        members, centre = sky[groups.group_id == k], SkyCoord(ra * u.deg, dec * u.deg)
        assert centre.separation(SkyCoord(members.cartesian.mean())).deg < 1e-9
        assert radius == pytest.approx(centre.separation(members).deg.max())


def test_maps_match_a_count_group_by_group():
    catalog = simulate_photo_z(make_mock(MockSettings(area=0.2)), 0.02)
    truth, groups = catalog.truth, find_groups(catalog, 0.04, 1, 0.01)
    sets = oracle.verdict(groups.component, truth.group_id, truth.covered, 4, 4)
    halo_z = dict(zip(truth.groups.id, locate_halos(catalog, truth).circles.z, strict=True))
    points = {kind: [] for kind in MAP_KINDS}
    for f in sets["n_found"]:
        givers = Counter((truth.group_id[i], truth.log_mass[i]) for i in f)
        count, mass = max((count, mass) for (_, mass), count in givers.items())
        z = groups.circles.z[groups.group_id[min(f)]]
        points["p1"].append((z, mass, f in sets["n_pure"]))
        points["orca_purity"].append((z, mass, count / len(f)))
    for r in sets["n_real"]:
        where = halo_z[truth.group_id[min(r)]], truth.log_mass[min(r)]
        recovered = sum(len(f) for f, halo in sets["n_pure"].items() if halo == r)
        points["c1"].append((*where, r in sets["n_complete"]))
        points["orca_completeness"].append((*where, sum(groups.group_id[i] >= 0 for i in r) >= 5))
        points["real_richness"].append((*where, len(r)))
        points["recovered_richness"].append((*where, recovered / len(r)))

    for kind, entries in points.items():
        cells, (z, mass, value) = mass_redshift_map(judge_groups(groups), kind), np.array(entries).T
        assert np.isfinite(cells.value).sum() > 50
        for row, column in np.ndindex(cells.value.shape):
            near_z = abs(z - cells.z_edges[column] - 0.025) < 0.075
            near = value[near_z & (abs(mass - cells.log_mass_edges[row] - 0.1) < 0.3)]
            expected = near.mean() if len(near) >= 5 else np.nan
            assert cells.value[row, column] == pytest.approx(expected, nan_ok=True), kind


def test_truth_from_plain_lists():
    def catalog(truth):
        return Catalog.from_arrays([1] * 5, [1] * 5, [0.5] * 5, 0, area=1, truth=truth)

    scores = score_groups([0, 0, 0, 0, -1], catalog(Truth([3, 3, 3, 3, -1], [1] * 5)))
    assert (scores.n_found, scores.p1, scores.c1) == (1, 1, 1)
    with pytest.raises(InputError, match="group_id must have one value for each"):
        catalog(Truth([3, 3], [True, True]))
