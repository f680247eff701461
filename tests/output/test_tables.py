"""The group table against plain loops and astropy."""

from dataclasses import replace

import numpy as np
import pytest
from astropy import constants, units
from astropy.coordinates import SkyCoord

from pfof_engine import Catalog, find_groups, group_table, judge_groups, member_table, read_catalog
from pfof_engine.output.background import count_excess
from pfof_engine.output.bins import scores_by_redshift
from pfof_engine.output.diagnostics import photo_z_quality
from pfof_engine.output.properties import measure_motions

C = constants.c.to_value("km/s")


@pytest.fixture(scope="module")
def groups(survey):
    return find_groups(read_catalog(survey), 0.05, 2.0, 0.05)


def test_properties_follow_their_definitions(groups):
    table, catalog = group_table(groups), groups.catalog
    cosmology, sky = catalog.cosmology, SkyCoord(catalog.ra, catalog.dec, unit="deg")
    assert np.isfinite(table["sigma_v"]).sum() > 10
    for row in table[:: len(table) // 25]:
        members = np.flatnonzero(groups.group_id == row["group_id"])
        angle = sky.separation(SkyCoord(row["ra"], row["dec"], unit="deg"))
        distance = cosmology.comoving_transverse_distance(row["z"]).value * cosmology.h
        assert row["r50"] == pytest.approx(np.median(angle.rad[members]) * distance, rel=1e-6)
        assert row["r_max"] == pytest.approx(angle.rad[members].max() * distance, rel=1e-6)
        assert row["brightest_id"] == catalog.id[members[np.argmin(catalog.mag[members])]]
        absolute = catalog.mag[members] - cosmology.distmod(row["z"]).value
        light = np.sum(10 ** (0.4 * (4.53 - absolute))) * cosmology.h**2
        assert row["luminosity"] == pytest.approx(light, rel=1e-6)

        slab = np.abs(catalog.z - row["z"]) <= 2 * np.hypot(0.01, 500 / C) * (1 + row["z"])
        count = np.count_nonzero(slab & (angle.deg <= row["radius"] + 1e-8))
        expected = slab.sum() * np.pi * row["radius"] ** 2 / catalog.area
        assert row["richness_corrected"] == pytest.approx(count - expected, abs=1e-4)
        assert row["snr"] == pytest.approx((count - expected) / max(count, 1) ** 0.5, abs=1e-4)

        z = catalog.z_spec[members][np.isfinite(catalog.z_spec[members])]
        v = C * (z - np.median(z)) / (1 + np.median(z)) if len(z) else z
        v = v[np.abs(v) <= 2500]
        n = len(v)
        assert row["n_spec"] == n
        if n < 3:
            assert np.isnan(row["sigma_v"]) and np.isnan(row["dynamical_mass"])
            continue
        # The gapper estimate is √π/2 times the mean distance between two velocities.
        sigma = np.sqrt(np.pi) / 2 * np.abs(v - v[:, None]).sum() / (n * (n - 1))
        mass = 10 * (sigma * units.km / units.s) ** 2 * row["r50"] * units.Mpc / constants.G
        assert row["sigma_v"] == pytest.approx(sigma)
        assert row["dynamical_mass"] == pytest.approx(mass.to_value("solMass") / (1 + row["z"]))


def test_photometric_members_give_no_dispersion(groups):
    photometric = find_groups(replace(groups.catalog, z_spec=None), 0.05, 2.0, 0.05)
    motions = measure_motions(photometric)
    assert not motions.n_spectra.any() and np.isnan(motions.dispersion).all()


@pytest.mark.parametrize("dec", [0.0, 89.9])
def test_cylinders_cross_ra_zero_and_the_pole(dec):
    rng = np.random.default_rng(1)
    bearing, reach = rng.uniform(0, 360, 2000), 0.3 * np.sqrt(rng.random(2000))
    centre = SkyCoord(0, dec, unit="deg")
    sky = centre.directional_offset_by(bearing * units.deg, reach * units.deg)
    catalog = Catalog.from_arrays(sky.ra.deg, sky.dec.deg, np.full(2000, 0.5), 0.01, area=0.28)
    circles = find_groups(catalog, l_p=0.28, l_z=50, p_th=0.1).circles
    centres = SkyCoord(circles.ra, circles.dec, unit="deg")[:, None]
    inside = centres.separation(sky).deg <= circles.radius[:, None] + 1e-8
    counted = count_excess(catalog, circles, np.full(len(circles.z), 0.1)).counted
    assert len(counted) > 20 and counted.tolist() == inside.sum(axis=1).tolist()


def test_row_order_changes_no_group(survey, groups):
    shuffled = survey[np.random.default_rng(0).permutation(len(survey))]
    one, other = map(group_table, (groups, find_groups(read_catalog(shuffled), 0.05, 2.0, 0.05)))
    for name in one.colnames:
        np.testing.assert_array_equal(one[name], other[name], name)


def test_edges_are_flagged(groups):
    table, catalog = group_table(groups), groups.catalog
    margin = np.maximum(table["radius"], 0.5 * table["radius"] / table["r_max"])
    gaps = [
        (table[name] - edge) * sign
        for name, values in (("ra", catalog.ra), ("dec", catalog.dec))
        for edge, sign in ((values.min(), 1), (values.max(), -1))
    ]
    room = np.min(gaps, axis=0) / margin
    assert table["near_edge"][room < 0.6].all() and (room < 0.6).any()
    assert table["near_edge"][room > 1.5].mean() < 0.05


def test_outcomes_add_up_to_the_scores(groups):
    outcomes = judge_groups(groups)
    table, members = group_table(groups, outcomes), member_table(groups, outcomes)
    assert (table["real_group_id"] >= 0).sum() == outcomes.scores.n_pure
    assert (table["outcome"] == "overmerged").sum() == outcomes.scores.n_overmerged > 0
    swallowed = members["real_group_id"][members["real_outcome"] == "overmerged"]
    assert len(set(swallowed)) == outcomes.scores.n_swallowed
    assert all(column.description for column in (*table.itercols(), *members.itercols()))

    bins = scores_by_redshift(outcomes, [0, 0.5, 1, 20, 21])
    assert sum(b.scores.n_complete for b in bins) == outcomes.scores.n_complete
    assert bins[1].scores.n_found == np.count_nonzero((table["z"] >= 0.5) & (table["z"] < 1))
    assert np.isnan(bins[-1].scores.p1)


def test_photo_z_quality_recovers_the_simulation(groups):
    quality = photo_z_quality(groups.catalog)
    assert abs(quality.bias) < 0.001 and quality.scatter == pytest.approx(0.0105, rel=0.05)
    assert 0.02 < quality.outlier_rate < 0.04  # some of the 4% land near the truth
