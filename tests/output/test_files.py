"""What a run writes: every format, all or nothing, and never over anything."""

import csv
import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from astropy.io import fits
from astropy.table import Table

from pfof_engine import InputError, Recipe, read_catalog, run_recipe
from pfof_engine.matching.saved import load_groups
from pfof_engine.output import folder, parts
from pfof_engine.output.files import SUFFIXES
from pfof_engine.output.recipe_file import file_hash


def contents(path):
    return {file.name: file.read_bytes() for file in path.iterdir()}


def small_run(ids, **settings):
    table = Table({"id": ids, "ra": [10, 10.001, 10.002, 11], "dec": [0.0] * 4, "z": [0.5] * 4})
    table["group_id"], table["mag"] = [7, 7, 8, 8], [21, 20, 22, np.nan]
    recipe = Recipe.of(l_p=0.2, l_z=5, p_th=0.5, min_richness=1, **settings)
    return run_recipe(recipe, read_catalog(table, area=1, sigma_z=0.0, keep=["group_id"]))


@pytest.mark.parametrize("format", SUFFIXES)
@pytest.mark.parametrize("ids", [[2**62 + 1, 999_999, 2**62 + 3, 5], ["007", "Ångström", "c", "d"]])
def test_every_format_keeps_ids_units_and_provenance(format, ids, tmp_path):
    run = small_run(ids, format=format)
    run.save(tmp_path / "out")
    members = Table.read(tmp_path / "out" / f"members{SUFFIXES[format]}")
    groups = Table.read(tmp_path / "out" / f"groups{SUFFIXES[format]}")
    assert list(members["id"]) == ids and list(members["group_id"]) == [0, 0, 0, 1]
    assert list(members["input_group_id"]) == [7, 7, 8, 8]
    assert groups["brightest_id"][0] == ids[1] and not groups["brightest_id"][1]
    if format != "csv":
        assert groups["r50"].unit == "Mpc" and all(c.description for c in groups.itercols())
    if format in ("fits", "parquet", "ecsv"):
        assert groups.meta["L_P"] == 0.2 and groups.meta["CREATOR"].startswith("pfof")
    saved = load_groups(tmp_path / "out")
    assert saved.catalog.id.tolist() == ids
    assert saved.catalog.footprint.area == run.catalog.footprint.area


@pytest.mark.parametrize("format", SUFFIXES)
def test_no_group_is_a_result_too(format, tmp_path):
    run = small_run([1, 2, 3, 4])
    run_recipe(run.recipe.updated(min_richness=9, format=format), run.catalog).save(tmp_path)
    assert len(load_groups(tmp_path).circles.z) == 0
    assert "No group" in json.loads((tmp_path / "summary.json").read_text())["notes"][0]


@pytest.mark.parametrize(("format", "rows"), [("fits", 9), ("fits", 2), ("votable", 9)])
def test_every_integer_type_survives(format, rows, tmp_path, monkeypatch):
    monkeypatch.setattr(parts, "ROWS_AT_ONCE", rows)
    columns = {"bool_blank": pa.array([True, False, None])}
    for kind in ("int8", "uint8", "uint16", "uint32", "uint64"):
        limits = np.iinfo(kind)
        clash = 999_999 % (limits.max + 1) if limits.min == 0 else limits.min
        columns[kind] = pa.array([limits.max, clash, 0], kind)
        columns[f"{kind}_blank"] = pa.array([limits.max, clash, None], kind)
    table = pa.table({"ra": [1, 2, 3], "dec": [0] * 3, "z": [0.5] * 3, **columns})
    catalog = read_catalog(table, area=1, sigma_z=0, keep=list(columns))
    run_recipe(Recipe.of(l_p=0.2, l_z=5, p_th=0.5, format=format), catalog).save(tmp_path)
    members = Table.read(tmp_path / f"members{SUFFIXES[format]}")
    for name, values in columns.items():
        read = [None if v in (None, "", b"") else int(v) for v in members[name].tolist()]
        assert read == values.to_pylist(), name


def test_csv_text_is_no_formula(tmp_path):
    small_run(["=1+1", "@SUM(A1)", "-2+3", "a,b"], format="csv").save(tmp_path)
    with (tmp_path / "members.csv").open() as file:
        assert [row["id"] for row in csv.DictReader(file)] == ["'=1+1", "'@SUM(A1)", "'-2+3", "a,b"]


def test_header_and_regions(run, tmp_path):
    run.save(tmp_path / "out")
    header = fits.getheader(tmp_path / "out" / "groups.fits", 1)
    assert (header["INPUT1"], header["SHA1"]) == ("field.fits", file_hash(run.recipe.catalog))
    assert header["TCOMM6"] == "Number of members"
    regions = (tmp_path / "out" / "groups.reg").read_text().splitlines()[3:]
    ra, dec, radius = map(float, regions[0].removeprefix("circle(").split('"')[0].split(","))
    assert len(regions) == len(run.groups)
    first = [column[0] for column in run.groups.circles[:3]]
    assert [ra, dec, radius / 3600] == pytest.approx(first, abs=1e-5)


def test_earlier_results_and_inputs_are_safe(run, tmp_path):
    out = tmp_path / "out"
    run.save(out)
    (out / "notes.txt").write_text("mine")
    (out / "match.json").write_text("{}")
    with pytest.raises(InputError, match="--overwrite"):
        run.save(out)
    members = run.recipe.updated(catalog=out / "members.fits")
    with pytest.raises(InputError, match="is an input"):
        run_recipe(members).save(out, overwrite=True)
    run_recipe(run.recipe.updated(format="csv"), run.catalog).save(out, overwrite=True)
    assert contents(out).keys() == {*folder.run_files("csv"), "notes.txt"}


@pytest.mark.parametrize("failure", [OSError, KeyboardInterrupt])
@pytest.mark.parametrize("moves", [0, 3, 8])
def test_a_failure_leaves_the_old_result(failure, moves, tmp_path, monkeypatch):
    small_run([1, 2, 3, 4]).save(tmp_path)
    before, replace, count = contents(tmp_path), Path.replace, iter(range(99))

    def failing(source, target):
        if next(count) == moves:
            raise failure
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", failing)
    with pytest.raises(failure):
        small_run([5, 6, 7, 8]).save(tmp_path, overwrite=True)
    assert contents(tmp_path) == before


def test_a_failure_leaves_no_new_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(folder, "json_text", lambda content: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        small_run([1, 2, 3, 4]).save(tmp_path / "a" / "b")
    assert list(tmp_path.iterdir()) == []
