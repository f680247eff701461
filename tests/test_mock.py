"""The mock against theory worked out by other means, and against the paper's counts."""

import gc
import os
import subprocess
import sys
import weakref
from dataclasses import replace

import numpy as np
import pytest
from astropy.table import Table
from colossus.cosmology import cosmology as colossus
from colossus.halo import concentration, mass_so
from colossus.lss import bias, mass_function
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate, stats

from pfof_engine.catalog.catalog import Catalog
from pfof_engine.catalog.truth import Truth
from pfof_engine.errors import InputError
from pfof_engine.mock import MockSettings, make_mock, mock_table, simulate_photo_z
from pfof_engine.mock.geometry import Slab
from pfof_engine.mock.halos import draw_halos
from pfof_engine.mock.occupation import draw_members, mean_richness
from pfof_engine.mock.structure import SMOOTHING, draw_structure
from pfof_engine.parallel import threads

SMALL = MockSettings(area=0.1, seed=101)


@pytest.fixture(scope="module")
def field():
    return make_mock(MockSettings(area=7, seed=100, concentration=1))


@pytest.fixture(scope="module")
def small():
    return make_mock(SMALL)


@pytest.fixture
def millennium():
    before = colossus.current_cosmo
    yield colossus.setCosmology("millennium", persistence="")
    colossus.setCurrent(before)


def satellites_and_centrals(catalog):
    """Return the rows of the satellites whose central is in the catalog, and of those centrals."""
    halo, central = catalog.truth.group_id, catalog.extra["central"]
    row_of = np.full(halo.max() + 1, -1)
    row_of[halo[central]] = np.flatnonzero(central)
    satellites = np.flatnonzero(~central & (row_of[halo] >= 0))
    return satellites, row_of[halo[satellites]]


def assert_same(a, b, but=()):
    a, b = mock_table(a), mock_table(b)
    for name in set(a.colnames) - set(but):
        assert_array_equal(a[name], b[name], err_msg=name)


def test_counts_are_near_the_papers(field):
    truth = field.truth
    assert len(field) / 7 == pytest.approx(50_000, rel=0.25)
    assert len(np.unique(truth.group_id[truth.log_mass > 14])) == pytest.approx(116, rel=0.25)
    assert (truth.groups.richness >= 4).sum() == pytest.approx(7_756, rel=0.25)


def test_other_depths():
    deep = make_mock(MockSettings(seed=100, mag_limit=25.8, z_max=3))
    assert len(deep) == pytest.approx(1_601_486 / 7, rel=0.25)
    assert 25.79 < deep.mag.max() <= 25.8
    assert 2.99 < deep.z.max() <= 3

    luminous = make_mock(MockSettings(seed=100, abs_mag_limit=-19))
    assert len(luminous) == pytest.approx(50_000, rel=0.25)
    assert -19.01 < luminous.extra["abs_mag"].max() <= -19
    assert luminous.mag.max() > 24.1


def test_a_deeper_mock_has_the_same_heavy_halos(small):
    deep = make_mock(replace(SMALL, mag_limit=25.5, z_max=2))
    heavy = small.truth.log_mass[small.truth.log_mass > 13]
    assert len(heavy) > 0
    assert np.isin(heavy, deep.truth.log_mass).all()


def test_field_fills_its_area_to_the_edges(field):
    x, y = np.radians(field.ra), np.sin(np.radians(field.dec))
    assert np.ptp(x) * np.ptp(y) * np.degrees(1) ** 2 == pytest.approx(7, rel=1e-4)
    for values in (x, y):
        counts = np.histogram(values[field.extra["central"]], 100)[0]
        assert counts[[0, -1]].mean() == pytest.approx(counts.mean(), rel=0.1)


def test_truth_is_consistent_and_rows_are_shuffled(field):
    satellites, centrals = satellites_and_centrals(field)
    halo = field.truth.group_id
    assert np.bincount(halo[field.extra["central"]]).max() == 1
    assert_array_equal(field.truth.log_mass[satellites], field.truth.log_mass[centrals])
    assert_array_equal(field.truth.z, field.z)
    for values in (halo, field.ra, field.dec, field.z):
        assert abs(np.corrcoef(values[1:], values[:-1])[0, 1]) < 0.01


@pytest.mark.parametrize(("low", "high", "tolerance"), [(12.5, 13, 0.08), (13, 15.6, 0.12)])
def test_halo_counts_follow_the_mass_function(field, millennium, low, high, tolerance):
    z, ln_mass = np.linspace(0.01, 1, 30), np.linspace(low, high, 60) * np.log(10)
    density = [
        mass_function.massFunction(
            np.exp(ln_mass), k, mdef="200m", model="tinker08", q_out="dndlnM"
        )
        for k in z
    ]
    volume = field.cosmology.differential_comoving_volume(z).to_value("Mpc3 / deg2") * 0.73**3
    expected = 7 * integrate.simpson(volume * integrate.simpson(density, x=ln_mass), x=z)
    mass = field.truth.log_mass
    found = field.extra["central"] & (field.z < 1) & (mass > low) & (mass < high)
    assert found.sum() == pytest.approx(expected, rel=tolerance)


@pytest.fixture(scope="module")
def wide_slab():
    slab, rng = Slab(number=10, side=0.4), np.random.default_rng(100)
    structure = draw_structure(slab, rng)
    return slab, structure, draw_halos(slab, structure, 12, rng)


def test_density_has_the_linear_variance(wide_slab, millennium):
    for radius, density in zip(SMOOTHING, wide_slab[1].densities, strict=True):
        expected = millennium.sigma(radius, filt="gaussian") ** 2
        assert density.variance == pytest.approx(expected, rel=0.02)
        assert density.contrast.var() == pytest.approx(expected, rel=0.1)


def test_matter_falls_toward_overdensities(wide_slab):
    # By continuity δ = −∇·Ψ, and by isotropy one axis gives a third of it.
    structure = wide_slab[1]
    density = structure.densities[-1].contrast
    stretch = np.gradient(structure.displacement, 3.0, axis=0)
    assert np.mean(stretch * density) / np.mean(
        structure.densities[0].contrast * density
    ) == pytest.approx(-1 / 3, rel=0.15)


@pytest.mark.parametrize("log_mass", [12.1, 13.1, 13.7])
def test_halo_bias_follows_tinker(wide_slab, millennium, log_mass):
    slab, structure, halos = wide_slab
    chosen = np.abs(halos.log_mass - log_mass) < 0.1
    matter = structure.densities[0].contrast * millennium.growthFactor(slab.z)
    places = np.column_stack([halos.distance, halos.x, halos.y])[chosen]
    edges = [(slab.near, slab.far), (-0.2, 0.2), (-0.2, 0.2)]
    counts = np.histogramdd(places, matter.shape, edges)[0]
    contrast = counts / counts.mean() - 1

    # The modes that span the slab's depth, at wavelengths above 100 h⁻¹ Mpc.
    halo_modes, matter_modes = (np.fft.fft2(each.mean(axis=0)) for each in (contrast, matter))
    order = np.hypot(*np.ix_(*[np.fft.fftfreq(n, 1 / n) for n in halo_modes.shape]))
    large = (order > 0) & (order <= 5)
    measured = np.vdot(matter_modes[large], halo_modes[large]).real / np.sum(
        np.abs(matter_modes[large]) ** 2
    )
    expected = bias.haloBias(10**log_mass, slab.z, mdef="200m", model="tinker10")
    assert measured == pytest.approx(expected, rel=0.15)


def test_members_follow_the_conditional_luminosity_function():
    mass, faintest, n = 10**13.5, 9.0, 20_000
    scaled = mass / 10**11.24
    median = 10**9.95 * scaled**3.18 / (1 + scaled) ** (3.18 - 0.245)
    scale = 10 ** (-1.17 + 1.53 * 1.5 - 0.217 * 1.5**2)

    def brighter_than(log_l):
        start = 10**log_l / (0.562 * median)
        return scale * integrate.quad(lambda x: x**-1.18 * np.exp(-(x**2)), start, np.inf)[0]

    members = draw_members(np.full(n, 13.5), np.full(n, faintest), np.random.default_rng(0))
    centrals, satellites = (members.luminosity[k] for k in (members.central, ~members.central))
    assert stats.kstest(centrals, stats.norm(np.log10(median), 0.157).cdf).pvalue > 0.001
    for log_l in (faintest, 9.5, 10.0):
        assert (satellites >= log_l).sum() / n == pytest.approx(brighter_than(log_l), rel=0.02)
    expected = 1 + brighter_than(faintest)
    assert mean_richness(np.array(13.5), np.array(faintest)) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("factor", [1, 5])
def test_satellites_follow_projected_nfw(millennium, factor):
    catalog = make_mock(MockSettings(area=2, seed=100, concentration=factor))
    ra, dec = catalog.ra, catalog.dec
    satellites, centrals = satellites_and_centrals(catalog)
    inside = (np.hypot(ra - 150, dec) < 0.6)[centrals] & (catalog.z[centrals] > 0.3)
    satellites, centrals = satellites[inside], centrals[inside]
    z, mass = catalog.z[centrals], 10 ** catalog.truth.log_mass[centrals]
    angle = np.radians(np.hypot(ra[satellites] - ra[centrals], dec[satellites] - dec[centrals]))
    comoving_r200 = mass_so.M_to_R(mass, 0, "200m") / 1000
    radius = angle * catalog.cosmology.comoving_distance(z).value * 0.73 / comoving_r200
    c = factor * concentration.modelDuffy08(mass, z, "200m")[0]

    # Of each shell, the part that is seen within the satellite's projected radius.
    r = np.geomspace(1e-5, 1, 400)[:, None]
    shell = r**2 / (1 + c * r) ** 2
    seen = 1 - np.sqrt(1 - np.minimum(radius / r, 1) ** 2)
    quantile = np.trapezoid(shell * seen, axis=0) / np.trapezoid(shell, axis=0)
    assert stats.kstest(quantile, "uniform").pvalue > 0.001


def test_satellites_move_with_the_virial_dispersion(field, millennium):
    satellites, centrals = satellites_and_centrals(field)
    z, mass = field.z[centrals], 10 ** field.truth.log_mass[centrals]
    velocity = 299_792.458 * (field.z[satellites] - z) / (1 + z)
    r200_kpc = mass_so.M_to_R(mass, z, "200m")
    scaled = velocity / np.sqrt(4.30091e-6 * mass / r200_kpc / 2)
    assert scaled.std() == pytest.approx(1, abs=0.02)
    assert scaled.mean() == pytest.approx(0, abs=0.02)


def test_heavier_halos_are_redder(field):
    bins = np.digitize(field.truth.log_mass, [12, 13, 14])
    assert (np.diff(np.bincount(bins, field.extra["red"]) / np.bincount(bins)) > 0).all()


def test_concentration_only_slides_satellites(small):
    loose = make_mock(replace(SMALL, concentration=1))
    assert_same(small, loose, but=("ra", "dec"))
    assert_array_equal(small.ra == loose.ra, small.extra["central"])


@pytest.mark.parametrize("count", [1, 4])
def test_the_seed_alone_decides(small, count):
    with threads(count):
        assert_same(make_mock(SMALL), small)
    assert not np.isin(make_mock(replace(SMALL, seed=102)).z, small.z).any()


def test_leaves_no_file_and_no_colossus_state(tmp_path):
    script = """
from colossus.cosmology import cosmology
from pfof_engine.mock import MockSettings, make_mock
theirs = cosmology.setCosmology("planck18", persistence="")
make_mock(MockSettings(area=0.01))
assert cosmology.getCurrent() is theirs
"""
    subprocess.run(
        [sys.executable, "-c", script], env={**os.environ, "HOME": str(tmp_path)}, check=True
    )
    left = set(tmp_path.rglob("*"))  # astropy 7 makes itself empty folders
    assert not [path for path in left if path.is_file() or "colossus" in path.name]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("area", 0),
        ("area", 5000),
        ("area", np.nan),
        ("area", "1"),
        ("area", None),
        ("seed", -1),
        ("seed", 1.5),
        ("seed", True),
        ("mag_limit", 40),
        ("z_max", np.inf),
        ("concentration", 0),
        ("abs_mag_limit", 19),
    ],
)
def test_bad_settings_are_named(name, value):
    with pytest.raises(InputError, match=name):
        MockSettings(**{name: value})


def test_settings_are_cache_keys():
    assert len({MockSettings(), MockSettings(area=np.int64(1), seed=np.int32(0))}) == 1


def test_huge_and_empty_mocks_are_refused():
    with pytest.raises(InputError, match="million"):
        make_mock(MockSettings(area=1000, mag_limit=27, z_max=4))
    with pytest.raises(InputError, match="larger area"):
        make_mock(MockSettings(area=0.01, z_max=0.05, abs_mag_limit=-24))


def test_photo_z_are_gaussian_with_uniform_outliers(field):
    blurred = simulate_photo_z(field, 1e-5)
    deviate = (blurred.z - field.z) / (1 + field.z) / 1e-5
    outlier = np.abs(deviate) > 6
    assert outlier.mean() == pytest.approx(0.04, abs=0.001)
    assert stats.kstest(deviate[~outlier], "norm").pvalue > 0.001
    assert stats.kstest(blurred.z[outlier], stats.uniform(0, 1.4).cdf).statistic < 0.02
    assert_allclose(blurred.z_err, 1e-5 * (1 + blurred.z))
    assert blurred.truth is field.truth


def test_photo_z_slide_with_sigma_and_reflect_at_zero(small):
    one, two, many = (simulate_photo_z(small, sigma).z for sigma in (1e-4, 2e-4, 0.5))
    sliding = one != two
    unreflected = (small.z + 5000 * (two - one))[sliding]
    assert unreflected.min() < 0
    assert_allclose(many[sliding], np.abs(unreflected), atol=1e-9)
    assert not np.isin(simulate_photo_z(small, 1e-4, seed=1).z, one).any()
    assert_array_equal(simulate_photo_z(small, 1e-4).z, one)


def test_photo_z_errors_do_not_pile_up(small):
    blurred = simulate_photo_z(small, 0.06)
    assert_same(simulate_photo_z(small, 0), small)
    assert_same(simulate_photo_z(blurred, 0), small)
    assert_same(simulate_photo_z(blurred, 0.01), simulate_photo_z(small, 0.01))


def test_photo_z_of_a_real_catalog():
    z = np.linspace(0.01, 0.1, 5000)
    catalog = Catalog.from_arrays(z, z, z, 0, area=1)
    blurred = simulate_photo_z(catalog, 1e-6)
    assert blurred.truth is None
    assert blurred.z.min() > 0.0099 and blurred.z.max() < 0.1001

    for known in (None, np.where(z < 0.05, z, np.nan)):
        catalog = replace(catalog, truth=Truth(np.arange(5000) // 5, z > 0, z=known))
        truth = simulate_photo_z(catalog, 0.01).truth
        assert_array_equal(truth.z, z)
        assert simulate_photo_z(catalog, 0.02).truth is truth


def test_photo_z_cache_does_not_keep_a_catalog_alive(small):
    catalog = small.take(np.arange(100))
    simulate_photo_z(catalog, 0.06)
    redshifts = weakref.ref(catalog.z)
    del catalog
    gc.collect()
    assert redshifts() is None


@pytest.mark.parametrize("sigma", [-0.01, 2, np.nan])
def test_bad_photo_z_error(small, sigma):
    with pytest.raises(InputError, match="photo-z error"):
        simulate_photo_z(small, sigma)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("suffix", ["fits", "ecsv"])
def test_table_survives_a_file(small, tmp_path, suffix):
    table, path = mock_table(simulate_photo_z(small, 0.06)), tmp_path / f"mock.{suffix}"
    table.write(path)
    read = Table.read(path)
    assert (read.meta["AREA"], read.meta["OMEGA_M"]) == (0.1, 0.25)
    assert read["ra"].unit == "deg"
    assert_array_equal(read["z_true"], small.z)
    for name in table.colnames:
        assert_array_equal(read[name], table[name])
        assert read[name].description


def test_table_needs_a_mock():
    with pytest.raises(InputError, match="not a mock"):
        mock_table(Catalog.from_arrays([1], [1], [1], 0, area=1))
