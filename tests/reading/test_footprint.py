import numpy as np
import pytest
from astropy.coordinates import angular_separation
from astropy.io import fits
from astropy.table import Table
from astropy_healpix import HEALPix

from pfof_engine.catalog.footprint import FULL_SKY, Footprint
from pfof_engine.errors import InputError
from pfof_engine.mock import MockSettings, make_mock
from pfof_engine.reading import read_catalog, read_footprint

SKY = Footprint.from_cells(range(12), 0)


def distance(ra, dec, ra0, dec0):
    return np.degrees(angular_separation(*map(np.radians, (ra, dec, ra0, dec0))))


REGIONS = {
    "pole with a hole": lambda ra, dec: (dec > 55) & (distance(ra, dec, 0, 80) > 12),
    "strips across ra = 0": lambda ra, dec: ((ra + 60) % 360 < 120) & (abs(abs(dec) - 15) < 5),
    "whole sky": lambda ra, dec: ra >= 0,
}


@pytest.mark.parametrize("region", REGIONS)
def test_estimate_anywhere_and_in_any_order(region):
    ra, dec = SKY.random_points(100_000, np.random.default_rng(0))
    inside = REGIONS[region](ra, dec)
    ra, dec = ra[inside], dec[inside]
    footprint = Footprint.from_positions(ra, dec)
    assert footprint.area == pytest.approx(FULL_SKY * inside.mean(), rel=0.05)
    assert footprint.contains(ra, dec).all()
    assert np.array_equal(footprint.bounds, Footprint.from_positions(ra[::-1], dec[::-1]).bounds)


def test_masked_mock():
    mock = make_mock(MockSettings(area=0.5, seed=3))
    assert mock.footprint.area == pytest.approx(0.5, rel=0.03)
    rng = np.random.default_rng(0)
    stars = mock.footprint.random_points(25, rng)

    def clear(ra, dec):
        return (distance(ra[:, None], dec[:, None], *stars) > 0.04).all(axis=1)

    area = 0.5 * clear(*mock.footprint.random_points(20_000, rng)).mean()
    assert mock.take(clear(mock.ra, mock.dec)).footprint.area == pytest.approx(area, rel=0.05)


def test_near_edge_against_a_cap():
    grid = HEALPix(256, "nested")
    cap = Footprint.from_cells(
        np.flatnonzero(grid.healpix_to_lonlat(range(grid.npix))[1].deg > 60), 8
    )
    rng = np.random.default_rng(0)
    ra, dec = cap.random_points(500, rng)
    radius = rng.uniform(0, 10, 500)
    clear_cut = abs(dec - 60 - radius) > 0.5
    assert np.array_equal(cap.near_edge(ra, dec, radius)[clear_cut], (dec - 60 < radius)[clear_cut])
    assert list(cap.near_edge([0, 0], [0, 89], 0)) == [True, False]


@pytest.mark.parametrize("n", [1, 2, 5])
def test_tiny_catalog_lies_in_its_footprint(n):
    ra, dec = 10 + np.arange(n) / 100, np.zeros(n)
    assert Footprint.from_positions(ra, dec).contains(ra, dec).all()


def test_mask_files(tmp_path):
    from mocpy import MOC

    cells = np.arange(300, 340)
    expected = Footprint.from_cells(cells, 3)
    moc = MOC.from_healpix_cells(cells, 3, 3)
    for format in ("fits", "json", "ascii"):
        moc.save(str(tmp_path / format), format)
    mask = np.isin(np.arange(768), HEALPix(8).nested_to_ring(cells)).reshape(-1, 64)
    hdu = fits.BinTableHDU(Table({"T": mask * 1.0}, meta={"ORDERING": "RING"}))
    hdu.writeto(tmp_path / "ring")
    for name in ("fits", "json", "ascii", "ring"):
        assert np.array_equal(read_footprint(tmp_path / name).bounds, expected.bounds)

    ra, dec = SKY.random_points(1000, np.random.default_rng(0))
    table = Table({"ra": ra, "dec": dec, "z": np.ones(1000)})
    catalog = read_catalog(table, sigma_z=0, footprint=tmp_path / "ring")
    assert catalog.area == pytest.approx(FULL_SKY * 40 / 768)
    assert len(catalog) == expected.contains(ra, dec).sum()
    hdu.header["COORDSYS"] = "G"
    hdu.writeto(tmp_path / "galactic")
    with pytest.raises(InputError, match="equatorial"):
        read_footprint(tmp_path / "galactic")


@pytest.mark.parametrize("ordering", ["RING", "NESTED"])
@pytest.mark.parametrize("with_values", [False, True])
def test_pixel_lists(tmp_path, ordering, with_values):
    cells = np.arange(300, 340, dtype=np.int16)
    table = Table({"PIXEL": HEALPix(8).nested_to_ring(cells) if ordering == "RING" else cells})
    table.meta = {"ORDERING": ordering, "NSIDE": 8, "INDXSCHM": "EXPLICIT", "OBJECT": "PARTIAL"}
    if with_values:
        table["T"], cells = np.where(cells < 330, 1, 0.2), cells[:30]
    table.write(tmp_path / "mask.fits")
    expected = Footprint.from_cells(cells, 3)
    assert np.array_equal(read_footprint(tmp_path / "mask.fits").bounds, expected.bounds)
