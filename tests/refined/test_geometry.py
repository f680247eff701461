"""The search, the profile and the regression, each against an independent answer."""

import numpy as np
import pytest
from astropy.coordinates import angular_separation
from scipy.optimize import minimize

from pfof_engine import Catalog
from pfof_engine.refined import Calibration
from pfof_engine.refined.logistic import predict, regress
from pfof_engine.refined.sample import brightness
from pfof_engine.refined.zones import build_zones, cone


@pytest.mark.parametrize("radius", [0.3, 4.0])
@pytest.mark.parametrize("dec_range", [(-6, 6), (84, 90), (-90, -87)])
def test_cone_finds_what_astropy_finds_across_ra_0_and_the_poles(dec_range, radius):
    rng = np.random.default_rng(1)
    ra = rng.uniform(-8, 8, 1500) if dec_range[1] == 6 else rng.uniform(0, 360, 1500)
    zones = build_zones(
        Catalog.from_arrays(ra, rng.uniform(*dec_range, 1500), ra**2 / 1e5, 0, area=99)
    )
    lon, lat = np.radians(zones.ra), np.radians(zones.dec)
    found, squared = np.empty(1500, np.int32), np.empty(1500)
    for centre in range(0, 1500, 25):
        n = cone(zones, centre, radius, found, squared)
        angle = np.degrees(angular_separation(lon, lat, lon[centre], lat[centre]))
        assert np.sqrt(squared[:n]) == pytest.approx(angle[found[:n]], rel=1e-3)
        assert len(set(found[:n])) == n
        assert set(np.flatnonzero(angle < 0.999 * radius)) - set(found[:n]) == {centre}


def test_brightness_is_a_rank_among_galaxies_at_the_same_redshift():
    rng = np.random.default_rng(2)
    z, rank = rng.uniform(0.5, 1, 30_000), rng.uniform(size=30_000)
    mag = 18 + 4 * rank + 5 * np.log10(z)
    mag[:100] = np.nan
    result = brightness(z, mag)
    assert (result[:100] == 0).all()
    assert np.median(np.abs(result + np.log(rank) + 1)) < 0.03


def test_regression_reaches_the_optimum_that_scipy_finds():
    rng = np.random.default_rng(3)
    x = np.array([np.ones(400), rng.normal(5, 3, 400), rng.normal(size=400), np.zeros(400)])
    y = rng.random(400) < 1 / (1 + np.exp(2 - 0.5 * x[1] + x[2]))
    standard = np.array([x[0], *((row - row.mean()) / row.std() for row in x[1:3])])
    best = minimize(
        lambda w: np.logaddexp(0, (1 - 2 * y) * (w @ standard)).sum() + w @ w / 2, np.zeros(3)
    )
    assert predict(regress(x, y), x) == pytest.approx(predict(best.x, standard), abs=1e-4)


def test_calibration_table_by_hand():
    check = Calibration(np.array([0.1, 0.1, 0.9, 1, 1, 0.9]), np.array([0, 1, 1, 1, 1, 0], bool))
    table = check.table()
    assert table[["stated", "observed", "count"]].to_numpy() == pytest.approx(
        np.array([[0.1, 0.5, 2], [0.95, 0.75, 4]])
    )
    assert check.error == pytest.approx((2 * 0.4 + 4 * 0.2) / 6)
    assert np.isnan(Calibration(np.empty(0), np.empty(0, bool)).error)
