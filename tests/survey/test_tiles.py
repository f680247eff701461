"""Tile by tile gives what one process gives. A plain loop stands in for the cluster here."""

import re
from contextlib import nullcontext

import numpy as np
import pyarrow as pa
import pytest
from astropy.table import Table

from pfof_engine import InputError, Recipe, find_in_tiles, run_recipe
from pfof_engine.catalog import footprint
from pfof_engine.output.regions import write_moc
from pfof_engine.output.wording import run_lines
from pfof_engine.survey import find
from tests.survey.folders import LINKING, assert_same_runs, galaxies, write_folder


@pytest.fixture(autouse=True)
def no_cluster(monkeypatch):
    def each(step, function, items):
        return [function(item) for item in items]

    monkeypatch.setattr(find, "open_cluster", lambda *_: nullcontext(each))


@pytest.fixture
def compare(tmp_path):
    def compare(columns, tile_size=500, **settings):
        folder = write_folder(tmp_path / "survey", columns)
        recipe = Recipe.of(folder, **LINKING).updated(**settings)
        run = run_recipe(recipe)
        run.save(tmp_path / "one")
        lines = find_in_tiles(recipe, tmp_path / "tiles", workers=1, tile_size=tile_size)
        assert_same_runs(tmp_path / "tiles", tmp_path / "one")
        assert sorted(lines) == sorted([*run.catalog.report.lines(), *run_lines(run)])
        assert not list(tmp_path.glob(".*"))
        return run

    return compare


def tiles_of_widest(groups, tile_size=500):
    tile = np.argsort(np.argsort(groups.catalog.dec)) // tile_size
    return max(len(set(tile[groups.members.of(k)])) for k in range(len(groups)))


@pytest.mark.parametrize("place", ["RA = 0", "north pole", "beside the south pole", "patches"])
def test_anywhere_on_the_sky(compare, place):
    run = compare(galaxies(place=place), area=0.3, format="csv")
    assert len(run.groups) > 50 and tiles_of_widest(run.groups) > 1


def test_very_near_galaxies_link_across_many_tiles(compare):
    columns = galaxies(errors="exact", size=1.0)
    columns["z"][:8] = 0.001
    run = compare(columns, tile_size=150, format="csv", l_p=0.2, z_window=0.002)
    near = run.groups.group_id[:8]
    assert near[0] >= 0 and (near == near[0]).all() and tiles_of_widest(run.groups, 150) > 3


def test_every_outcome_occurs_with_small_partners(compare):
    run = compare(galaxies(3), b_p=0.12, min_partner_richness=2, format="parquet", area=0.3)
    scores = run.outcomes.scores
    assert scores.n_overmerged and scores.n_shattered and scores.n_two_way_found


@pytest.mark.parametrize(
    ("settings", "note"),
    [
        ({"b_p": 1.0, "b_z": 30.0}, "percolate"),
        ({"b_p": 1e-6, "format": "parquet"}, "No group"),
        ({"p_th": 0.9, "b_z": 0.5, "sigma_z": 0.003, "format": "csv"}, "Nothing links"),
    ],
)
def test_settings_that_fail_are_noticed_alike(compare, settings, note):
    run = compare(galaxies(n=4500), tile_size=1500, area=0.3, **settings)
    assert note in " ".join(run.notes)


@pytest.mark.parametrize("format", ["fits", "parquet", "csv"])
def test_untidy_columns(compare, format):
    columns, row = galaxies(1), np.arange(1500)
    columns["id"] = [str(k % 1490) if k < 1400 else f"Ångström {k}" for k in row]
    columns["id"][5] = columns["id"][900]
    columns["flag"] = pa.array(row, mask=row == 1000)
    columns["z_spec"] = np.where(row % 9, np.nan, columns["z"] + 0.001)
    columns["z"][[3, 700]] = -99
    del columns["halo_id"]
    where = "flag < 290 or flag > 610 or z > 100"  # leaves a whole piece empty
    run = compare(columns, 300, keep=["flag"], where=where, format=format, min_richness=2)
    assert run.catalog.report.n_duplicate_ids == 1 and run.n_replaced


def test_blanks_in_one_part_only_and_no_ids(compare):
    columns = galaxies(2)
    columns["flag"] = pa.array(columns.pop("id"), mask=np.arange(1500) == 1000)
    compare(columns, keep=["flag"], min_richness=1, area=0.3)


def test_members_at_one_position_and_redshift(compare):
    columns = galaxies(errors="varied")
    for name in ("ra", "dec", "z"):
        columns[name][750:] = columns[name][:750]
    compare(columns, area=0.3, format="csv")


def test_area_from_a_thinned_sample(compare, monkeypatch):
    monkeypatch.setattr(footprint, "MAX_POSITIONS", 500)
    assert compare(galaxies(place="RA = 0")).catalog.area_is_estimate


def test_given_footprint_and_density(compare, tmp_path):
    write_moc(footprint.Footprint.from_cone(150, 2, 0.2), tmp_path / "moc.fits")
    Table({"z": [0.0, 0.5], "density": [0.02, 0.001]}).write(tmp_path / "nz.csv")
    run = compare(galaxies(), footprint=tmp_path / "moc.fits", nz=tmp_path / "nz.csv", omega_m=0.2)
    assert run.catalog.report.dropped["outside the footprint"] > 100
    assert 0 < run.catalog.report.n_beyond_nz < len(run.catalog)


@pytest.mark.parametrize(
    ("settings", "way_out"),
    [
        ({"method": "refined"}, "--method pfof"),
        ({"format": "votable"}, "Use fits, parquet or csv"),
        ({"cone": "150,2,1"}, "without --workers"),
        ({"reference": "other.fits"}, "on a --cone"),
        ({"columns": {"z_spec": "mag"}}, "--spec-z none"),
        ({"columns": {"halo_id": "z_err"}, "sigma_z": 0}, "--column halo_id="),
        ({"where": "z > 30"}, "1,500 not selected by --where"),
    ],
)
def test_refusals_name_the_way_out_and_leave_nothing(tmp_path, settings, way_out):
    recipe = Recipe.of(write_folder(tmp_path / "survey", galaxies()), **LINKING, **settings)
    with pytest.raises(InputError, match=re.escape(way_out)):
        find_in_tiles(recipe, tmp_path / "out", workers=1, tile_size=500)
    assert [path.name for path in tmp_path.iterdir()] == ["survey"]
