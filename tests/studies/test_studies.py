"""Each study on a small mock, against counts made by other means."""

import threading
from functools import cache

import numpy as np
import pandas as pd
import pytest
from astropy.table import Table

from pfof_engine import (
    Cancelled,
    InputError,
    MockSettings,
    find_groups,
    make_mock,
    run_study,
    score_groups,
    simulate_photo_z,
    tune,
)
from pfof_engine.cli.app import main
from pfof_engine.cli.study import study as command
from pfof_engine.parallel import cancellable
from pfof_engine.studies import STUDIES, accuracy

SMALL = {"area": 0.3, "seed": 101, "sigma_z": 0.0}


@cache
def result(name):
    return run_study(name, **SMALL)


@pytest.fixture(scope="module")
def galaxies():
    """The small mock at its optimum, as a plain table."""
    catalog = simulate_photo_z(make_mock(MockSettings(area=0.3, seed=101)), 0)
    groups = find_groups(catalog, **tune(catalog).linking.named)
    truth = catalog.truth
    table = pd.DataFrame({"halo": truth.group_id, "mass": truth.log_mass, "z": truth.z})
    table = table.assign(found=groups.group_id >= 0, red=catalog.extra["red"])
    table.attrs["scores"] = score_groups(groups, catalog)
    return table.assign(richness=table.groupby("halo").halo.transform("size"))


@pytest.mark.parametrize("name", [name for name in STUDIES if name != "accuracy"])
def test_every_study_has_a_table_notes_and_a_figure(name):
    assert len(result(name).table) and any("aper" in note for note in result(name).findings.notes)
    assert all(axes.has_data() for axes in result(name).figure().axes)


def test_accuracy_arrives_point_by_point_and_averages_its_runs(monkeypatch):
    monkeypatch.setattr(accuracy, "SIGMAS", (0.01, 0.03, 0.07))
    sizes = []
    done = run_study(
        "accuracy", area=0.05, realizations=2, on_partial=lambda r: sizes.append(len(r.table))
    )
    assert sizes == [3, 6, 9, 9]
    runs = done.findings.detail.to_pandas().set_index(["method", "sigma_z"]).sort_index()
    for row in done.table:
        own, pfof = runs.loc[row["method"], row["sigma_z"]], runs.loc["PFOF", row["sigma_z"]]
        assert (row["p1"], row["c1_std"]) == pytest.approx((own.p1.mean(), own.c1.std()))
        assert row["g1_tilde_excess"] == pytest.approx(own.g1_tilde.mean() - pfof.g1_tilde.mean())
    assert (np.diff(done.table["g1_tilde"][::3]) > 0).all()
    legend = [text.get_text() for text in done.figure().legends[0].texts]
    assert {"PFOF", "Classic FoF", "Refined", "Jian et al. (2014)"} <= set(legend)


def test_clusters_counts_the_members_found(galaxies):
    massive = galaxies[galaxies.mass >= 14].groupby("mass").found.sum().sort_index(ascending=False)
    assert list(result("clusters").table["members_found"]) == list(massive)


def test_bins_add_up_to_the_whole(galaxies):
    table = result("bins").table.to_pandas()
    for name in ("n_pure", "n_found", "n_complete", "n_real"):
        assert set(table.groupby("by")[name].sum()) == {getattr(galaxies.attrs["scores"], name)}
    fives = table[(table.by == "richness") & (table.bin == "5")]
    assert fives.n_real.item() == galaxies[galaxies.richness == 5].halo.nunique()


def test_colours_counts_members_and_interlopers(galaxies):
    touched = galaxies.groupby("halo").found.transform("any") & (galaxies.richness >= 4)
    red = galaxies.red & galaxies.z.between(0.5, 1)
    row = result("colours").table[0]
    assert row["recovery"] == pytest.approx(galaxies[red & touched].found.mean())
    interloper = galaxies[red & galaxies.found].richness < 4
    assert row["contamination"] == pytest.approx(interloper.mean())


def test_depth_and_subset_agree_with_plain_runs(galaxies):
    depth, subset = result("depth").table, result("subset").table
    assert depth["p1"][0] == galaxies.attrs["scores"].p1
    assert depth["n_galaxies"][1] > 2 * depth["n_galaxies"][0]
    bright = make_mock(MockSettings(area=0.3, seed=101, mag_limit=22.5))
    groups = find_groups(bright, subset["b_p_subset"][1], subset["b_z_subset"][1], 0.001)
    loss = score_groups(groups, bright).g1_tilde - subset["g1_tilde_full"][1]
    assert subset["loss"][1] == pytest.approx(loss)


def pfof(*arguments):
    with pytest.raises(SystemExit) as leaving:
        main(list(map(str, arguments)))
    return leaving.value.code


def test_the_command_writes_its_files_and_keeps_earlier_ones(tmp_path, capsys):
    repeat = [*result("colours").command.split()[1:-1], tmp_path]
    assert pfof(*repeat) == 0
    files = {path.suffix: path.read_bytes() for path in tmp_path.iterdir()}
    assert files[".pdf"].startswith(b"%PDF") and files[".png"].startswith(b"\x89PNG")
    assert b"<svg" in files[".svg"] and b"Type3" not in files[".pdf"]
    table = Table.read(tmp_path / "colours.ecsv")
    assert list(table["recovery"]) == list(result("colours").table["recovery"])
    assert pfof(*repeat, "--seed", 5) == 1 and "--overwrite" in capsys.readouterr().err
    assert {path.suffix: path.read_bytes() for path in tmp_path.iterdir()} == files


def test_the_help_names_every_study():
    help_text = command.__annotations__["name"].__metadata__[0].help
    assert all(name in help_text for name in STUDIES)


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("sky", {}, "choose from accuracy"),
        ("depth", {"realizations": 3}, "not realizations"),
        ("accuracy", {"realizations": 0}, "from 1 to"),
        ("maps", {"area": float("nan")}, "--area"),
        ("maps", {"seed": -1}, "seed"),
    ],
)
def test_bad_options_are_refused_at_once(name, options, cause):
    with pytest.raises(InputError, match=cause):
        run_study(name, **options)


def test_a_study_can_be_called_off():
    stop = threading.Event()
    with cancellable(stop), pytest.raises(Cancelled):
        run_study("accuracy", area=0.05, on_partial=lambda partial: stop.set())
