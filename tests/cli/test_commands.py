"""The commands, as scripts rely on them."""

import errno
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from astropy.table import Table

from pfof_engine import (
    MockSettings,
    find_groups,
    make_mock,
    read_catalog,
    score_groups,
    simulate_photo_z,
)

LINK = "--b-p 0.05 --b-z 1 --p-th 0.01"


@pytest.fixture
def field(pfof):
    pfof("mock --area 0.15 --seed 2 --sigma-z 0.01 --out field.fits")


def test_help_imports_nothing_heavy():
    script = (
        "import atexit, sys; from dashboard.cli import main;"
        "heavy = {'numpy', 'numba', 'astropy', 'pandas', 'panel', 'pyarrow'};"
        "atexit.register(lambda: print(sorted(heavy & sys.modules.keys()))); main(['--help'])"
    )
    out = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert "match" in out and out.endswith("[]\n")


@pytest.mark.parametrize("suffix", ["csv", "fits", "parquet"])
def test_a_mock_file_needs_no_option_to_give_the_mocks_groups(pfof, suffix):
    pfof(f"mock --area 0.05 --seed 2 --sigma-z 0.01 --out field.{suffix}")
    pfof(f"find field.{suffix} --out run {LINK}")
    groups = find_groups(simulate_photo_z(make_mock(MockSettings(0.05, 2)), 0.01, 2), 0.05, 1, 0.01)
    members = Table.read("run/members.fits")
    assert len(Table.read(f"field.{suffix}")) == len(members)
    assert np.array_equal(members["group_id"], groups.group_id)
    assert np.array_equal(members["mean_separation"], groups.geometry.separation)


def test_find_writes_what_python_finds(pfof, field, read_json):
    pfof(f"find field.fits --out run {LINK} --where 'mag < 24' --min-partner-richness 2")
    catalog = read_catalog("field.fits", where="mag < 24")
    groups = find_groups(catalog, 0.05, 1, 0.01)
    members, summary = Table.read("run/members.fits"), read_json("run/summary.json")
    assert np.array_equal(members["id"], catalog.id)
    assert np.array_equal(members["group_id"], groups.group_id)
    assert np.array_equal(members["mean_separation"], groups.geometry.separation)
    assert summary["scores"] == score_groups(groups, catalog, min_partner_richness=2).as_dict()
    assert summary["parameters"] == {"b_p": 0.05, "b_z": 1, "p_th": 0.01}
    assert (summary["n_galaxies"], summary["n_groups"]) == (len(catalog), len(groups))

    pfof("find --recipe run/recipe.toml --out fixed --l-p 0.1 --l-z 5 --format ecsv")
    members = Table.read("fixed/members.ecsv")
    assert "mean_separation" not in members.colnames
    assert np.array_equal(
        members["group_id"], find_groups(catalog, l_p=0.1, l_z=5, p_th=0.01).group_id
    )


@pytest.mark.parametrize("method", ["pfof", "refined"])
def test_a_tuned_recipe_repeats(pfof, field, read_json, method):
    pfof(f"tune field.fits --out tuned --method {method} --z-bins 0,0.7,1.5")
    assert "are the groups" in pfof("find field.fits --recipe tuned --out again").out
    tuned, again = read_json("tuned/summary.json"), read_json("again/summary.json")
    assert tuned["scores"]["g1_tilde"] < 0.5 and tuned["tuning"]["held_out"]
    assert tuned["scores_by_redshift"] == again["scores_by_redshift"]
    if method == "refined":
        pfof("find --recipe tuned --out sure --min-reliability 0.8 --column halo_id=")
        assert Table.read("sure/groups.fits")["reliability"].min() >= 0.8
        assert "membership" in Table.read("sure/members.fits").colnames


def test_match_reads_a_run_back(pfof, field, read_json):
    pfof(f"find field.fits --out run {LINK} --format parquet")
    clusters = Table.read("run/groups.parquet")[:20]["ra", "dec", "z", "radius", "richness"]
    clusters["richness"] = clusters["richness"] * 1e12
    clusters.write("clusters.ecsv")
    line = "match run clusters.ecsv --cluster-column r200=radius --cluster-column mass=richness"
    assert "Matched 20 of 20" in pfof(line).out
    assert read_json("run/match.json")["significance"] > 2 and Path("run/match.png").exists()
    assert "--overwrite" in pfof(line, 1).err


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"find absent.fits --out run {LINK}", "absent.fits"),
        ("find field.fits --out run --b-p 0.05", "Give --p-th with either --b-p and --b-z"),
        (f"find field.fits --out run {LINK} --b-p 0", "--b-p must be a number above 0"),
        ("mock --out other.fits --mag-limit 40", "--mag-limit must be"),
        (f"find --out run {LINK}", "Name a catalog"),
        (f"find field.fits --out field.fits {LINK}", "is a file, not a folder"),
        (f"find field.fits --out run {LINK} --column z", "ROLE=NAME"),
        (f"find field.fits --out run {LINK} --format xlsx", "--format must be one of"),
        (f"find field.fits --out run {LINK} --min-reliability 0.5", "--method refined"),
        (f"find field.fits --out run {LINK} --min-richness {10**20}", "minimum richness"),
        ("tune field.fits --out run --column halo_id=", "--reference"),
        ("study depth --out run --concentration 900", "--concentration must be"),
        ("mock --out field.fits", "--overwrite"),
        ("mock --out field.txt", ".parquet"),
        ("match . field.fits", "holds no result"),
    ],
)
def test_a_refusal_is_one_line_and_writes_nothing(pfof, field, line, cause):
    error = pfof(line, 1).err
    assert cause in error and error.count("\n") == 1
    assert [path.name for path in Path().iterdir()] == ["field.fits"]


@pytest.mark.parametrize(
    ("failure", "status", "cause"),
    [
        (OSError(errno.ENOSPC, "No space"), 1, "The disk is full"),
        (OSError("Not enough space on disk: requested 9, available 0."), 1, "The disk is full"),
        (MemoryError(), 1, "Out of memory"),
        (KeyboardInterrupt(), 130, "Interrupted"),
    ],
)
def test_accidents_have_no_traceback(pfof, monkeypatch, failure, status, cause):
    def fail(*arguments):
        raise failure

    monkeypatch.setattr("pfof_engine.output.files.write_table", fail)
    assert cause in pfof("mock --area 0.01 --out field.fits", status).err
    assert list(Path().iterdir()) == []


def test_ctrl_c_before_a_command_runs(pfof, monkeypatch):
    def interrupt(*arguments, **keywords):
        raise KeyboardInterrupt

    monkeypatch.setattr("pfof_engine.cli.app.app", interrupt)
    assert pfof("--help", 130).err == "Interrupted.\n"


def test_ctrl_c_while_the_command_loads():
    script = (
        "import sys; from dashboard.__main__ import main\n"
        "class Impatient:\n"
        "    def find_spec(name, *rest):\n"
        "        if name == 'typer': raise KeyboardInterrupt\n"
        "sys.meta_path.insert(0, Impatient); main()"
    )
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (130, "Interrupted.\n")


@pytest.mark.parametrize("suffix", ["fits", "ecsv", "votable"])
def test_kept_columns_keep_their_units(pfof, suffix):
    columns = {"ra": [1.0, 2], "dec": [1.0, 2], "z": [0.1, 0.2], "v": [3.0, 4], "odd": [5.0, 6]}
    Table(columns, units={"v": "km/s", "odd": "dex(solMass)"}).write("in.ecsv")
    options = "--sigma-z 0 --area 1 --b-p 0.1 --b-z 1 --p-th 0.5 --keep v --keep odd"
    pfof(f"find in.ecsv {options} --format {suffix} --out run")
    members = Table.read(next(Path("run").glob("members.*")))
    assert members["v"].unit == "km/s"
    assert members["odd"].description.endswith("in dex(solMass)")
