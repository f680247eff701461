import numpy as np
import pytest
from astropy.table import Table

from pfof_engine import MockSettings, Recipe, make_mock, run_recipe, simulate_photo_z
from pfof_engine.mock import mock_table


@pytest.fixture(scope="session")
def survey():
    """A mock as a table, in which a third of the galaxies have spectra."""
    table = mock_table(simulate_photo_z(make_mock(MockSettings(area=0.15, seed=3)), 0.01))
    table["z_spec"] = np.where(np.arange(len(table)) % 3, np.nan, table["z_true"])
    return Table(table)


@pytest.fixture
def recipe(survey, tmp_path):
    (tmp_path / "project").mkdir()
    survey.write(tmp_path / "project" / "field.fits")
    return Recipe.of(tmp_path / "project" / "field.fits", b_p=0.05, b_z=2.0, p_th=0.05)


@pytest.fixture
def run(recipe):
    return run_recipe(recipe)
