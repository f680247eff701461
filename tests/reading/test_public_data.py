"""Every public table loads. The options here are the ones that each file needs."""

import numpy as np
import pytest
from astropy.table import Table

from pfof_engine.errors import InputError
from pfof_engine.reading import (
    CLUSTER_ROLES,
    ColumnQuestion,
    Question,
    column_names,
    read_catalog,
    read_columns,
)
from tests.cosmos import COSMOS, VALID, ZCOSMOS, read_cosmos

MEMBERS = "cosmos/xray_group_members_cleaned.csv"
TABLES = {
    COSMOS: (38865, {"sigma_z": 0.008}),
    ZCOSMOS: (11489, {"sigma_z": 0, "where": VALID}),
    MEMBERS: (6148, {"columns": {"z_low": "zphot_errlo", "z_high": "zphot_errhi"}}),
    "eco/eco_mock_0.csv": (13485, {"sigma_z": 0}),
    "expected/foftools_cosmos_patch.csv": (5243, {}),
    "formats/2slaq_phot.dat": (
        13133,
        {"columns": {"id": 1, "ra": 2, "dec": 3, "z": 4, "z_err": 5}},
    ),
    "formats/borg_0110-0224_multiband.cat": (
        3283,
        {
            "join": ["formats/borg_0110-0224_multiband_BPZinput_bpz.cat"],
            "columns": {"z_low": "zbmin", "z_high": "zbmax"},
            "confidence": 0.95,
        },
    ),
    "formats/J_ApJS_246_2_galwgal.dat.gz.fits": (34471, {"sigma_z": 0}),
    "formats/zcosmos_sample.fits": (17999, {"sigma_z": 0, "columns": {"mag": "m_I"}}),
    "zfourge/cosmos.v1.3.6.zout": (
        12678,
        {
            "join": ["zfourge/cosmos.v1.3.6.vdw.v0.4.cat", "zfourge/cosmos.v1.3.6.zspec.v0.4.cat"],
            "columns": {"z": "z_peak", "z_spec": "cosmos.v1.3.6.zspec.v0.4.cat:z_spec"},
        },
    ),
}


def load(folder, name, **more):
    options = TABLES[name][1] | more
    options["join"] = [folder / path for path in options.get("join", [])]
    return read_catalog(folder / name, **options)


@pytest.mark.parametrize("name", TABLES)
def test_table_loads_and_every_row_is_accounted_for(shared_data, name):
    report = load(shared_data, name, area=1).report
    assert report.n_galaxies == TABLES[name][0]
    assert report.n_galaxies + sum(report.dropped.values()) == report.n_rows


@pytest.mark.parametrize(("name", "area"), [(COSMOS, 1.4), ("eco/eco_mock_0.csv", 4809)])
def test_area_is_estimated_within_a_tenth(shared_data, name, area):
    catalog = load(shared_data, name)
    assert catalog.area_is_estimate
    assert catalog.area == pytest.approx(area, rel=0.1)


def test_apparent_or_absolute_magnitude_is_asked(shared_data):
    with pytest.raises(ColumnQuestion) as asked:
        read_catalog(shared_data / "formats/zcosmos_sample.fits", sigma_z=0)
    assert (asked.value.role, asked.value.candidates) == ("mag", ("m_I", "M_I"))


def test_votable_goes_by_names_and_says_that_it_has_no_redshift(shared_data):
    path = shared_data / "formats/ned_query_near_position.xml"
    assert {"RA(deg)", "Redshift"} <= {*column_names(path)}
    with pytest.raises(InputError, match="475 with no z"):
        read_catalog(path, sigma_z=0)


def test_zcosmos_as_reference(shared_data):
    by_id = read_cosmos(shared_data).truth
    assert by_id.covered.sum() == pytest.approx(7450, rel=0.01)
    assert (by_id.groups.richness >= 4).sum() == pytest.approx(150, rel=0.05)
    by_position = read_cosmos(shared_data, reference_by="position").truth
    assert np.mean(by_position.group_id == by_id.group_id) > 0.99
    with pytest.raises(InputError, match=r"other ids|No row"):
        read_cosmos(shared_data, reference_columns={})
    with pytest.raises(InputError, match="--reference-where"):
        read_cosmos(shared_data, reference_where=None)


def test_members_only_reference_is_refused(shared_data):
    with pytest.raises(Question, match="members only"):
        load(shared_data, COSMOS, area=1.4, reference=shared_data / MEMBERS)


def test_cluster_list(shared_data):
    path, columns = shared_data / "cosmos/xgroups.tbl", {"r200": "R200C_AS"}
    clusters = read_columns(path, CLUSTER_ROLES, columns, "FLAG_INCLUDE == 1", prefix="cluster_")
    assert (len(clusters), clusters.units["r200"]) == (129, "arcsec")
    assert clusters.names["mass"] == "M200C"


@pytest.mark.parametrize(
    ("name", "shape", "grid"),
    [("output_BPZ_lite.fits", (10, 301), None), ("CFHTLens_sample.P.npy", (100, 200), "last-row")],
)
def test_curves(shared_data, name, shape, grid):
    positions = Table({"ra": np.arange(shape[0]), "dec": np.zeros(shape[0])})
    catalog = read_catalog(positions, pz=shared_data / "pz" / name, pz_grid=grid, area=1)
    assert catalog.curves.weight.shape[1] == shape[1]
    assert len(catalog) + sum(catalog.report.dropped.values()) == shape[0]
    np.testing.assert_allclose(catalog.curves.weight.sum(axis=1), 1, rtol=1e-5)
