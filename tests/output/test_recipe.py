"""Recipes repeat a run, and spectra stay out of tuning."""

import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest

from pfof_engine import InputError, Recipe, find_groups, load_recipe, run_recipe, score_groups
from pfof_engine.output.recipe_file import recipe_text

V1 = Path(__file__).with_name("recipe_v1.toml")


def test_format_1_opens_and_is_written_back_the_same(tmp_path):
    (tmp_path / "data").mkdir()
    for name in ("field.fits", "masses.csv", "mask.fits", "nz.csv", "reference.csv"):
        (tmp_path / "data" / name).touch()
    recipe, stored = load_recipe(shutil.copy(V1, tmp_path)), tomllib.loads(V1.read_text())
    assert recipe.parameters == {"l_p": 0.25, "z_window": 0.005, "p_th": 0.1}
    assert recipe.reading.join == (str(tmp_path / "data" / "masses.csv"),)
    written = tomllib.loads(recipe_text(recipe, tmp_path, {}))
    for section in ("input", "finder", "scores", "output"):
        assert written[section].items() >= stored[section].items()


def test_a_moved_project_repeats(run, tmp_path):
    run.save(tmp_path / "project" / "out")
    assert str(tmp_path) not in (tmp_path / "project" / "out" / "recipe.toml").read_text()
    moved = (tmp_path / "project").rename(tmp_path / "elsewhere")
    again = run_recipe(load_recipe(moved / "out"))
    assert np.array_equal(again.groups.group_id, run.groups.group_id)
    assert again.notes == ("These are the groups that the recipe recorded.",)
    assert run_recipe(load_recipe(moved / "out", b_p=0.04)).notes == ()
    wrong = load_recipe(moved / "out", expected="0")
    assert "NOT the groups" in run_recipe(wrong).notes[0]


def test_changed_and_missing_inputs_are_named(run, survey, tmp_path):
    run.save(tmp_path / "out")
    survey[:-1].write(run.recipe.catalog, overwrite=True)
    with pytest.raises(InputError, match=r"field\.fits has changed"):
        load_recipe(tmp_path / "out")
    assert load_recipe(tmp_path / "out", catalog=run.recipe.catalog).expected is None
    Path(run.recipe.catalog).unlink()
    with pytest.raises(InputError, match=r"field\.fits, which is not there"):
        load_recipe(tmp_path / "out")


def test_an_uploaded_recipe_gets_only_uploads(run, tmp_path):
    run.save(tmp_path / "out")
    with pytest.raises(InputError, match="Upload it too"):
        load_recipe(tmp_path / "out", within=tmp_path / "out")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("format_version = 2\nsoftware = 'pfof-explorer 9'", "Upgrade.*pfof-explorer 9"),
        ("[finder]\nb_p = 1", "no format_version"),
        ("format_version = [", "not a recipe in TOML"),
        ("format_version = 1\n[finder]\nmin_richnes = 4", "Try min_richness"),
        ("format_version = 1\n[finder]\nb_p = 'wide'", "--b-p must be a number"),
        ("format_version = 1\n[finder]\narea = 1", r"does not belong in \[finder\]"),
        ("format_version = 1\n[scores]\nz_bins = [1, 0]", "rising edges"),
        ("format_version = 1\nfinder = 3", "not one of its sections"),
    ],
)
def test_bad_recipes_name_the_cause(text, cause, tmp_path):
    (tmp_path / "recipe.toml").write_text(text)
    with pytest.raises(InputError, match=cause):
        load_recipe(tmp_path)


def test_overrides_displace_what_they_exclude():
    recipe = Recipe.of(omega_m=0.3, columns={"z": "a"}, l_p=1, z_window=0.01, p_th=0.1)
    changed = recipe.updated(cosmology="WMAP9", columns={"mag": "b"}, l_z=5)
    assert changed == Recipe.of(
        cosmology="WMAP9", columns={"z": "a", "mag": "b"}, l_p=1, l_z=5, p_th=0.1
    )


def test_spectra_enter_only_the_final_run(recipe):
    used, unused = (run_recipe(recipe.updated(spec_z=z), tune=True) for z in ("catalog", "none"))
    assert used.tuning.as_dict() == unused.tuning.as_dict()
    photometric = find_groups(unused.catalog, **used.recipe.parameters)
    assert used.outcomes.scores == score_groups(photometric, unused.catalog)

    members = used.member_table()
    assert np.array_equal(members["z"][::3], used.catalog.z_spec[::3])
    assert np.array_equal(members["photo_z"], unused.member_table()["z"])
    assert score_groups(used.groups, used.catalog).g1_tilde < used.outcomes.scores.g1_tilde


def test_a_window_too_narrow_for_spectra_is_reported(recipe):
    assert "km/s" in run_recipe(recipe.updated(b_z=0.04, p_th=0.001)).notes[0]
