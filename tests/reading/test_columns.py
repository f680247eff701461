import h5py
import numpy as np
import pytest
from astropy.io import fits
from astropy.table import MaskedColumn, Table

from pfof_engine.errors import InputError
from pfof_engine.reading import ColumnQuestion, read_catalog, with_spectroscopy


def read(options=None, **columns):
    n = len(next(iter(columns.values())))
    table = Table({"ra": [1.0] * n, "dec": [2.0] * n, "z": [0.5] * n} | columns)
    return read_catalog(table, **{"area": 1, "sigma_z": 0} | (options or {}))


def test_two_redshifts_are_a_question_and_spectroscopy_waits_for_the_final_run(galaxies):
    galaxies.rename_column("z", "Z_PHOT")
    galaxies["z_spec"] = [0.25] + [-99] * 29
    with pytest.raises(ColumnQuestion, match="--column z=") as asked:
        read_catalog(galaxies)
    assert (asked.value.role, asked.value.candidates) == ("z", ("Z_PHOT", "z_spec"))
    catalog = read_catalog(galaxies, columns={"z": "z_phot"})
    assert list(catalog.z) == list(galaxies["Z_PHOT"])
    final = with_spectroscopy(catalog)
    assert list(final.z) == [0.25, *catalog.z[1:]]
    assert list(final.z_err) == [0, *catalog.z_err[1:]]


def test_positions():
    catalog = read(ra=["10:00:00", "01h30m00s", "150d30m"], dec=["-00:30:00", "+2 15 36", "−1°30′"])
    np.testing.assert_allclose([catalog.ra, catalog.dec], [[150, 22.5, 150.5], [-0.5, 2.26, -1.5]])
    assert list(read(ra=[-10, -1e-20, -99]).ra) == [350, 0]
    assert read(ra=MaskedColumn([np.pi], unit="rad")).ra == pytest.approx(180)
    with pytest.raises(InputError, match="not an angle"):
        read(ra=MaskedColumn([1], unit="kg"))


def test_velocities():
    with pytest.raises(InputError, match="--column cz=z"):
        read(z=[3000, 6000])
    assert read({"columns": {"cz": "z"}}, z=[2997.92458]).z == pytest.approx(0.01)
    assert read(z=MaskedColumn([2997924.58], unit="m/s")).z == pytest.approx(0.01)


def test_errors():
    own = {"sigma_z": None}
    assert read({"sigma_z": 0.02}, z_err=[-99]).z_err == pytest.approx(0.03)
    assert read(own | {"error_kind": "scaled"}, z_err=[0.02]).z_err == pytest.approx(0.03)
    assert read(own, z_low=[0.4], z_high=[0.6]).z_err == pytest.approx(0.1)
    wide = read(own | {"confidence": 0.95}, z_low=[0.304], z_high=[0.696])
    assert wide.z_err == pytest.approx(0.1, rel=1e-3)
    with pytest.raises(InputError, match="not offsets"):
        read(own, z_low=[0.01], z_high=[0.02])
    with pytest.raises(InputError, match="--sigma-z"):
        read(own, z=[0.5])


def test_unusable_rows_are_counted():
    catalog = read(z=[0.5, np.nan, -99, 0, 0.5, 0.5], dec=[0, 0, 0, 0, 91, 0], id=[7] * 6)
    assert list(catalog.row) == [0, 5]
    assert list(catalog.report.dropped.values()) == [1, 2, 1]
    assert catalog.report.n_duplicate_ids == 1
    with pytest.raises(InputError, match="2 with z ≤ 0"):
        read(z=[0, -1])


@pytest.mark.parametrize("ids", [["007", "7"], ["1e5", "NGC 1"], [2**64 - 1, 2**63]])
def test_ids_survive(ids):
    assert read(id=ids).id.tolist() == ids
    assert read({"keep": ["name"]}, name=ids).extra["name"].tolist() == ids


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ("mag <= 24.1", [0, 1]),
        ("mag_auto <= 24.1", [0, 1]),
        ("not mag <= 24.1", [2]),
        ("20 < mag < 25 AND class == 'b'", [1]),
        ("(mag > 24.5) | (`my flag` == 3)", [2, 3]),
        ("`my flag` not in (0, 1) and abs(-z * 2) > 0.9", [2, 3]),
    ],
)
def test_where(where, rows):
    columns = {"mag_auto": np.float32([20, 24.1, 25, -99]), "class": [*"abab"], "my flag": range(4)}
    assert list(read({"where": where}, **columns).row) == rows


@pytest.mark.parametrize(
    "where",
    ["print(1)", "z.real > 0", "z", "z = 1", "z == 'a'", "zz > 1", "z > 9**9**9", "-" * 1500 + "z"],
    ids=range(8),
)
def test_where_refuses(where):
    with pytest.raises(InputError, match="--where"):
        read({"where": where}, z=[0.5])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sigma_z": -1}, "--sigma-z"),
        ({"area": float("nan")}, "--area"),
        ({"sigmaz": 1}, "sigma_z"),
        ({"cosmology": "Planck18", "omega_m": 0.3}, "not both"),
        ({"columns": {"redshift": "z"}}, "not a role"),
        ({"area": None}, "--area"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        read(options, z=[0.5])


def test_density_table(tmp_path):
    (tmp_path / "nz").write_text("0.5 0.01\n0.1 0.03\n0.9 0\n")
    nz = read({"nz": tmp_path / "nz"}, z=[0.5]).nz
    assert (list(nz.z), list(nz.density)) == ([0.1, 0.5], [0.03, 0.01])
    assert "--nz" not in str(read({"nz": tmp_path / "nz"}, z=[0.1, 0.5]).report)
    assert "--nz table: 2." in str(read({"nz": tmp_path / "nz"}, z=[0.05, 0.3, 0.7]).report)


@pytest.mark.parametrize("grid", [np.linspace(0, 2, 401), np.geomspace(1, 3, 401) - 1])
def test_curves_keep_their_shape(grid):
    pz = np.exp(-0.5 * ((grid - [[0.8], [0.8], [0.8]]) / [[0.05], [0.004], [0.05]]) ** 2)
    pz[2] = np.nan
    table = Table({"ra": [1] * 3, "dec": [1] * 3, "pz": pz, "z_grid": [grid] * 3})
    catalog = read_catalog(table, area=1)
    assert (len(catalog), catalog.report.n_coarse_curves) == (2, 1)
    assert (catalog.z[0], catalog.z_err[0]) == pytest.approx((0.8, 0.05), rel=0.01)
    assert catalog.curves.weight[0] @ catalog.curves.grid == pytest.approx(0.8, abs=1e-4)
    with pytest.raises(InputError, match="--pz-grid"):
        read_catalog(table["ra", "dec", "pz"], area=1)


@pytest.mark.parametrize("container", ["hdf5", "fits"])
@pytest.mark.parametrize(
    ("meta", "data", "means"),
    [
        ({"xvals": [0.1, 0.2, 0.3]}, {"yvals": [[0, 1, 0], [0, 1, 1]]}, [0.2, 0.25]),
        ({"bins": [0, 0.2, 0.4, 0.6]}, {"pdfs": [[5, 0, 0], [0, 1, 1]]}, [0.1, 0.4]),
        ({"bins": [0, 0.3, 0.4, 1.0]}, {"pdfs": [[3, 0, 0], [0, 1, 1]]}, [0.15, 0.65]),
    ],
    ids=["interp", "hist", "uneven hist"],
)
def test_qp_ensemble(galaxies, tmp_path, container, meta, data, means):
    """The layout is that of qp 1.1's `Ensemble.write_to`."""
    meta = {"pdf_name": np.array([b"any"]), "pdf_version": [0]} | {k: [v] for k, v in meta.items()}
    tables, path = {"meta": meta, "data": data}, tmp_path / "ensemble"
    if container == "fits":
        hdus = [fits.BinTableHDU(Table(table), name=name) for name, table in tables.items()]
        fits.HDUList([fits.PrimaryHDU(), *hdus]).writeto(path)
    else:
        with h5py.File(path, "w") as file:
            file.update({f"{name}/{k}": v for name, t in tables.items() for k, v in t.items()})
    grid, weight = read_catalog(galaxies[:2], pz=path).curves
    assert weight @ grid == pytest.approx(means)


def test_pickled_curves_are_refused(galaxies, tmp_path):
    np.save(tmp_path / "p.npy", np.array([{}], object))
    with pytest.raises(InputError, match="objects"):
        read_catalog(galaxies, pz=tmp_path / "p.npy")
