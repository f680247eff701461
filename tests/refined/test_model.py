"""Stored models: plain data that is checked on the way in and keeps its meaning."""

import tomllib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import tomli_w

from pfof_engine import Catalog, InputError, RefinedModel, find_refined
from pfof_engine.catalog.catalog import DensityTable
from pfof_engine.geometry.geometry import measure
from pfof_engine.refined.halos import fit_halos
from pfof_engine.refined.sample import lay_out

STORED = tomllib.loads(Path(__file__).with_name("model_v2.toml").read_text(encoding="utf-8"))


def test_round_trip_through_toml(model):
    again = RefinedModel.from_dict(tomllib.loads(tomli_w.dumps(model.as_dict())))
    assert again == model
    assert hash(again) == hash(model)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 99}, "Upgrade"),
        ({"version": 1}, "fit the model again"),
        ({"radius": 50}, "radius must be"),
        ({"core": float("nan")}, "core must be"),
        ({"threshold": "2"}, "threshold must be"),
        ({"min_richness": 1.5}, "whole number"),
        ({"uses_magnitudes": "no"}, "true or false"),
        ({"radious": 0.1}, "unknown entries: radious"),
        ({"membership": [1, 2]}, "must be a table"),
        ({"reliability": {"constant": 1}}, "lacks log_gain"),
        ({"reliability": STORED["reliability"] | {"z": float("inf")}}, "weight must be"),
    ],
)
def test_damaged_models_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        RefinedModel.from_dict(STORED | change)


def planted():
    """A quasi-random field; a cluster; a small group on its outskirts; a pair behind it."""
    k = np.arange(1, 2001)
    columns = [[0.2 * (k * 0.819173 % 1), 0.2 * (k * 0.671044 % 1), 0.2 + k * 0.5497 % 1]]
    for ra, z, size, n in ((0.1, 0.5, 0.012, 30), (0.122, 0.5, 0.002, 6), (0.1, 0.9, 0.002, 2)):
        k = np.arange(n)
        offset = size * (k / n) ** 2 * np.exp(2.4j * k)
        columns.append([ra + offset.real, 0.1 + offset.imag, z + 0.015 * np.sin(5 * k)])
    ra, dec, z = np.hstack(columns)
    mag = 20 + 4 * (np.arange(len(z)) * 0.618034 % 1)
    mag[[2000, 2030]] = 19.5
    nz = DensityTable(np.array([0.0, 2.0]), np.array([0.03, 0.01]))
    return Catalog.from_arrays(ra, dec, z, 0.01 * (1 + z), area=0.04, mag=mag, nz=nz)


def test_a_version_2_model_finds_what_it_always_found():
    groups = find_refined(planted(), RefinedModel.from_dict(STORED))
    assert groups.group_id[2000:].tolist() == [0] * 30 + [1] * 6 + [-1] * 2
    assert groups.centre.tolist() == [2000, 2030]
    # Recorded when version 2 was made. If these move, stored recipes no longer repeat.
    assert groups.reliability == pytest.approx([0.9923956, 0.901544], abs=1e-6)
    assert groups.membership.sum() == pytest.approx(44.96579, abs=1e-4)


def test_a_galaxy_as_bright_as_the_centre_is_a_less_likely_satellite():
    catalog, model, outer = planted(), RefinedModel.from_dict(STORED), 2015

    def share(mag):
        changed = replace(catalog, mag=np.where(np.arange(len(catalog)) == outer, mag, catalog.mag))
        sample = lay_out(measure(changed), use_magnitudes=True)
        return fit_halos(sample, model.template).share[sample.zones.row == outer].item()

    assert 1 - share(19.6) > 2 * (1 - share(23))
    assert share(np.nan) == pytest.approx(share(23), abs=1e-4)
