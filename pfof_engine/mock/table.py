"""A mock as a table that describes itself."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pfof_engine.catalog.catalog import Catalog
from pfof_engine.errors import InputError

if TYPE_CHECKING:
    from astropy.table import Table


def mock_table(catalog: Catalog) -> Table:
    """Return a mock's columns, with its area (`AREA`, in deg²) and `OMEGA_M` as metadata."""
    from astropy.table import Column, Table

    truth, extra = catalog.truth, catalog.extra
    if truth is None or not {"abs_mag", "red", "central"} <= extra.keys():
        raise InputError("This catalog is not a mock: make one with make_mock.")
    # Descriptions are ASCII, which is all that FITS allows; nor has FITS a unit for dex or h.
    columns = [
        ("id", catalog.id, None, "Galaxy identifier"),
        ("ra", catalog.ra, "deg", "Right ascension"),
        ("dec", catalog.dec, "deg", "Declination"),
        ("z", catalog.z, None, "Measured redshift"),
        ("z_err", catalog.z_err, None, "Gaussian error of z; 0 if spectroscopic"),
        ("mag", catalog.mag, "mag", "Apparent i magnitude"),
        ("halo_id", truth.group_id, None, "Identifier of the host halo"),
        ("log_halo_mass", truth.log_mass, None, "log10 of the host's M200m in Msun/h"),
        ("z_true", truth.z, None, "Redshift with peculiar velocity, without photo-z error"),
        ("abs_mag", extra["abs_mag"], "mag", "Absolute magnitude M_i - 5 log10 h"),
        ("red", extra["red"], None, "Red, not blue"),
        ("central", extra["central"], None, "Central galaxy, not a satellite"),
    ]
    return Table(
        [Column(data, name, unit=unit, description=text) for name, data, unit, text in columns],
        meta={"AREA": catalog.area, "OMEGA_M": float(catalog.cosmology.Om0)},
        copy=False,
    )
