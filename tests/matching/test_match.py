"""Cluster matching against a plain loop, geometry and planted answers."""

import re

import numpy as np
import pytest
from astropy.coordinates import SkyCoord
from astropy.cosmology import Planck18
from astropy.table import Table

from pfof_engine import Catalog, InputError, find_groups, match_clusters, read_clusters
from pfof_engine.matching.members import compare_members
from pfof_engine.matching.nearby import group_at, neighbourhood, parse_position
from pfof_engine.output.wording import mass_lines
from pfof_engine.reading import Question

N_GROUPS, SIZE = 60, 5


@pytest.fixture(scope="module")
def groups():
    """Tight groups at z = 0.5 across RA = 0, in a field that is sparse at every redshift."""
    rng = np.random.default_rng(2)
    centres = np.repeat(rng.uniform(-0.45, 0.45, (N_GROUPS, 2)), SIZE, axis=0)
    sky = [centres + rng.normal(0, 1e-4, centres.shape), rng.uniform(-0.5, 0.5, (6000, 2))]
    z = np.append(rng.normal(0.5, 0.002, len(centres)), rng.uniform(0.1, 1, 6000))
    mag = rng.uniform(18, 24, len(z))
    catalog = Catalog.from_arrays(*np.vstack(sky).T, z, 0.01 * (1 + z), area=1, mag=mag)
    return find_groups(catalog, l_p=0.02, l_z=50, p_th=0.1)


def listed(ra, dec, z, r200=0.02, **more):
    columns = dict(
        zip(("ra", "dec", "z", "r200"), np.broadcast_arrays(ra, dec, z, r200), strict=True)
    )
    return read_clusters(Table(columns | more, units={"r200": "deg"}), Planck18)


def test_matches_are_those_of_a_plain_loop(groups):
    rng, circles = np.random.default_rng(3), groups.circles
    ra, dec = rng.uniform(-0.45, 0.45, (2, 400))
    z, r200, mass = (
        rng.uniform(0.46, 0.54, 400),
        rng.uniform(0.01, 0.1, 400),
        rng.uniform(13, 15, 400),
    )
    match = match_clusters(groups, listed(ra, dec, z, r200, mass=10**mass))
    centres = SkyCoord(circles.ra, circles.dec, unit="deg")
    near = SkyCoord(ra, dec, unit="deg")[:, None].separation(centres).deg <= r200[:, None]
    near &= np.abs(circles.z - z[:, None]) <= 0.015 * (1 + z[:, None])
    assert match.group_id.tolist() == np.where(near.any(1), near.argmax(1), -1).tolist()
    assert match.overall.significance == pytest.approx(1, abs=0.25)  # these clusters are random
    heavy = next(rate for rate in match.by_mass if rate.log_mass == 14)
    assert (heavy.n_clusters, heavy.n_matched) == (
        (mass >= 14).sum(),
        near[mass >= 14].any(1).sum(),
    )


def test_chance_is_the_area_that_groups_cover(groups):
    match = match_clusters(groups, listed(groups.circles.ra, groups.circles.dec, 0.5))
    assert len(groups) == N_GROUPS and match.overall.fraction == 1
    assert match.overall.chance == pytest.approx(1 - np.exp(-N_GROUPS * np.pi * 0.02**2), rel=0.2)


def test_a_significance_on_few_chance_matches_is_a_lower_limit(groups):
    ra, dec = groups.circles.ra, groups.circles.dec
    rare = match_clusters(groups, listed(ra, dec, 0.5, r200=0.002, mass=np.full(N_GROUPS, 14.0)))
    assert 0 < rare.overall.chance < 10 / 3000
    assert "of 3,000 do: a significance ≥ 300.0." in rare.lines()[0]
    assert mass_lines(rare.by_mass)[-1].endswith("≥ 300.0")
    many = match_clusters(groups, listed(np.tile(ra, 20), np.tile(dec, 20), 0.5, r200=0.0015))
    assert many.overall.significance == pytest.approx(1 / many.overall.chance)
    assert re.search(r" 0\.0[1-9]\d?% match by chance", many.lines()[0])


def test_clusters_beyond_the_survey_are_counted_apart(groups):
    ra, dec = groups.circles.ra[0], groups.circles.dec[0]
    match = match_clusters(groups, listed([ra, ra, ra, 5], dec, [0.5, 0.8, 1.5, 0.5]))
    assert match.status.tolist() == ["matched", "unmatched", "outside z range", "outside footprint"]
    assert (match.overall.n_clusters, match.overall.fraction) == (2, 0.5)
    assert "No cluster" in match_clusters(groups, listed([50], 0, 0.5)).lines()[0]


@pytest.mark.parametrize(
    ("name", "unit", "per_mpc"),
    [("r200", "Mpc", 1), ("R200_kpc", None, 1000), ("r200", "Mpc/h", Planck18.h)],
)
def test_a_physical_r200_becomes_an_angle(name, unit, per_mpc):
    table = Table({"ra": [1.0], "dec": [1.0], "z": [0.5], name: [0.8 * per_mpc]})
    degrees = 800 * Planck18.arcsec_per_kpc_proper(0.5).value / 3600
    assert read_clusters(table, Planck18, r200_unit=unit).r200[0] == pytest.approx(degrees)


def test_the_unit_of_r200_is_never_guessed():
    table = Table({"ra": [1.0], "dec": [1.0], "z": [0.5], "r200": [100.0]})
    with pytest.raises(Question, match="--r200-unit"):
        read_clusters(table, Planck18)
    with pytest.raises(InputError, match="100° in radius"):
        read_clusters(table, Planck18, r200_unit="deg")


@pytest.mark.parametrize("columns", [("id",), ("ra", "dec")])
def test_member_lists_are_compared(groups, columns):
    catalog, ours = groups.catalog, groups.members.of(0)
    theirs = [*ours[:3], 5000]
    clusters = listed(groups.circles.ra[:2], groups.circles.dec[:2], 0.5, id=["A", "B"])
    table = Table({name: getattr(catalog, name)[theirs] for name in columns})
    table["group_id"] = "A"
    compared = compare_members(match_clusters(groups, clusters), table)
    assert (compared.n_listed[0], compared.n_shared[0], compared.n_ours[0]) == (4, 3, SIZE)
    summary = compared.as_dict()
    assert summary["dispersion_ours"] == pytest.approx(catalog.z[ours].std(ddof=1) / 1.5)
    assert summary["dispersion_listed"] == pytest.approx(catalog.z[theirs].std(ddof=1) / 1.5)


def test_going_to_a_position(groups):
    assert parse_position("10:00:24 -00:30:00") == pytest.approx((150.1, -0.5))
    assert parse_position("10 00 24, -0 30 00") == pytest.approx(parse_position("150.1,-0.5"))
    for text in ("", "M31", "10 95", "1 2 3"):
        with pytest.raises(InputError, match="Give RA and Dec"):
            parse_position(text)
    ra, dec, members = groups.circles.ra[7], groups.circles.dec[7], groups.members.of(7)
    assert group_at(groups, ra, dec + 0.001) == 7 and group_at(groups, 50, 0) is None
    near = neighbourhood(groups, ra, dec, 0.5, 7)
    assert set(near.rows[near.member]) == set(members)
    assert near.rows[near.brightest] == members[np.argmin(groups.catalog.mag[members])]
    arcminutes = 1000 / Planck18.h * Planck18.arcsec_per_kpc_comoving(0.5).value / 60
    assert near.megaparsec == pytest.approx(arcminutes)
