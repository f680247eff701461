"""A folder as one catalog, cones cut from it, and tables written in parts."""

import math
import tracemalloc

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from astropy.coordinates import SkyCoord
from astropy.table import MaskedColumn, Table

from pfof_engine import InputError, Recipe, load_recipe, read_catalog, run_recipe
from pfof_engine.output import parts
from pfof_engine.output.files import write_table
from pfof_engine.reading import cone
from tests.survey.folders import LINKING, assert_same_tables, galaxies, write_folder


def test_files_are_read_in_sorted_order(tmp_path):
    columns = galaxies()
    write_folder(tmp_path, columns)
    for stray in ("_metadata.parquet", ".copy.parquet", "README"):
        (tmp_path / stray).write_text("not data")
    catalog = read_catalog(tmp_path, area=1)
    for name in ("id", "ra", "z"):
        np.testing.assert_array_equal(getattr(catalog, name), columns[name])


def test_one_files_area_is_not_the_folders(tmp_path):
    for k in range(2):
        Table(galaxies(k), meta={"AREA": 9.0, "OMEGA_M": 0.2}).write(tmp_path / f"{k}.parquet")
    catalog = read_catalog(tmp_path)
    assert catalog.area_is_estimate and catalog.cosmology.Om0 == 0.2
    assert "AREA is not used" in str(catalog.report)


def test_files_that_do_not_fit_are_named(tmp_path):
    with pytest.raises(InputError, match="no file that ends in"):
        read_catalog(tmp_path)
    write_folder(tmp_path, galaxies())
    pq.write_table(pa.table(galaxies()).drop_columns("mag"), tmp_path / "odd.parquet")
    with pytest.raises(InputError, match=r"odd.parquet .* differ in mag"):
        read_catalog(tmp_path)
    (tmp_path / "odd.parquet").write_bytes((tmp_path / "c.parquet").read_bytes()[:-20])
    with pytest.raises(InputError, match=r"odd.parquet; it may be cut short"):
        read_catalog(tmp_path)


def test_a_folder_beyond_memory_is_refused(tmp_path, monkeypatch):
    write_folder(tmp_path, galaxies())
    monkeypatch.setattr("os.sysconf", lambda name: 100, raising=False)
    with pytest.raises(InputError, match=r"--cone, or .* --workers"):
        read_catalog(tmp_path)


def test_a_recipe_guards_its_folder(tmp_path):
    folder = write_folder(tmp_path / "survey", galaxies())
    run = run_recipe(Recipe.of(folder, **LINKING, area=1, format="parquet"))
    with pytest.raises(InputError, match="would join the catalog"):
        run.save(folder / "out")
    run.save(tmp_path / "out")
    assert load_recipe(tmp_path / "out").expected == run.recipe.expected
    assert load_recipe(tmp_path / "out", cone="150,2,0.1").reading.area is None
    (folder / "c.parquet").unlink()
    with pytest.raises(InputError, match="has changed"):
        load_recipe(tmp_path / "out")


@pytest.fixture(scope="module")
def polar_cap(tmp_path_factory):
    rng, n = np.random.default_rng(0), 200_000
    dec = np.degrees(np.arcsin(rng.uniform(math.sin(math.radians(80)), 1, n)))
    columns = {"ra": rng.uniform(0, 360, n), "dec": dec, "z": rng.uniform(0.1, 1, n)}
    folder = tmp_path_factory.mktemp("cap")
    pq.write_table(pa.table(columns), folder / "all.parquet")
    return folder, SkyCoord(columns["ra"], dec, unit="deg")


@pytest.mark.parametrize(("ra", "dec", "share"), [(0, 85, 1), (40, 89.5, 1), (359, 80, 0.49)])
def test_a_cone_has_its_rows_and_area(polar_cap, monkeypatch, ra, dec, share):
    monkeypatch.setattr(cone, "_ROWS_AT_ONCE", 30_000)
    folder, sky = polar_cap
    catalog = read_catalog(folder, cone=f"{ra},{dec},1", sigma_z=0)
    inside = np.flatnonzero(sky.separation(SkyCoord(ra, dec, unit="deg")).deg <= 1)
    np.testing.assert_array_equal(catalog.row, inside)
    np.testing.assert_array_equal(catalog.dec, sky.dec.deg[inside])
    assert catalog.report.dropped == {"outside the cone": len(sky) - len(inside)}
    assert catalog.area == pytest.approx(share * math.pi, rel=1e-4 if share == 1 else 0.05)


def test_a_cone_never_holds_a_whole_column(polar_cap, monkeypatch):
    monkeypatch.setattr(cone, "_ROWS_AT_ONCE", 10_000)
    options = {"cone": "0,85,0.5", "sigma_z": 0, "area": 1}
    read_catalog(polar_cap[0], **options)
    tracemalloc.start()
    read_catalog(polar_cap[0], **options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * len(polar_cap[1])


@pytest.mark.parametrize("text", ["150,2", "150,95,1", "1,2,0", "a,b,c", "nan,1,1", "10,-40,1"])
def test_cones_that_hold_nothing(polar_cap, text):
    with pytest.raises(InputError, match="--cone"):
        read_catalog(polar_cap[0], cone=text, sigma_z=0)


@pytest.mark.parametrize("format", ["fits", "parquet"])
def test_a_table_in_parts_reads_as_the_whole(tmp_path, monkeypatch, format):
    monkeypatch.setattr(parts, "ROWS_AT_ONCE", 2)
    table = Table({"name": ["a", "bb", "", "ΩΩΩ", "c"], "x": np.arange(5.0)}, units={"x": "deg"})
    table["ok"] = [True, False, True, True, False]
    table["n"] = MaskedColumn(np.arange(5), mask=[0, 0, 0, 0, 1], description="Counts")
    table["n"].fill_value = np.iinfo(np.int64).min
    paths = tmp_path / f"parts.{format}", tmp_path / f"whole.{format}"
    parts.write_large(table, paths[0], format)
    write_table(table, paths[1], format)
    assert_same_tables(*map(Table.read, paths))
