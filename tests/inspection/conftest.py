from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from pfof_engine import Linking, MockSettings, judge_groups, make_mock, simulate_photo_z
from pfof_engine.catalog.catalog import Curves
from pfof_engine.geometry.geometry import measure
from pfof_engine.groups.finder import regroup
from pfof_engine.tuning.axes import b_z_for_reach


@cache
def judged(kind, b_p):
    """A run on a small mock: "exact", "photo", "partial" (reference), "tabulated" or "fixed"."""
    mock = make_mock(MockSettings(area=0.25, seed=3))
    catalog = simulate_photo_z(mock, 0 if kind == "exact" else 0.02)
    if kind == "partial":
        covered = np.random.default_rng(0).random(len(catalog)) < 0.75
        catalog = replace(catalog, truth=replace(catalog.truth, covered=covered, z=None))
    if kind == "tabulated":
        grid = np.arange(0, 1.7, 0.01)
        weight = np.exp(-0.5 * ((grid - catalog.z[:, None]) / catalog.z_err[:, None]) ** 2)
        weight /= weight.sum(axis=1, keepdims=True)
        catalog = replace(catalog, curves=Curves(grid, weight.astype(np.float32)))
    lengths, unit = ("fixed", 3.5) if kind == "fixed" else ("scaled", 1)
    geometry = measure(catalog, lengths)
    linking = Linking(b_p * unit, b_z_for_reach(geometry, 0.02, 1.2), 0.02, lengths)
    partner = 2 if kind == "partial" else None
    return judge_groups(regroup(geometry, linking), min_partner_richness=partner)


@pytest.fixture(scope="session")
def run():
    return judged
