"""A list of clusters, with R200 as an angle."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from pfof_engine.arrays import Floats
from pfof_engine.catalog.catalog import MAX_REDSHIFT
from pfof_engine.errors import InputError
from pfof_engine.geometry.distances import Distances
from pfof_engine.reading import CLUSTER_ROLES, Columns, Question, read_columns
from pfof_engine.reading.formats import TableLike
from pfof_engine.reading.values import conversion

if TYPE_CHECKING:
    from astropy.cosmology import FLRW

R200_UNITS = ("arcsec", "arcmin", "deg", "Mpc", "kpc", "Mpc/h", "kpc/h")
"""Lengths are physical, as cluster catalogs give them."""
MAX_R200 = 10.0
"""In degrees; Virgo's is about 4."""

_SUFFIXES = {unit.lower(): unit for unit in R200_UNITS} | {"as": "arcsec"}


@dataclass(frozen=True, eq=False)
class Clusters:
    """One entry for each usable row of the list."""

    id: NDArray[Any]
    ra: Floats
    dec: Floats
    z: Floats
    r200: Floats
    """In degrees."""
    log_mass: Floats
    """log10 of the mass in the list's own unit; NaN where unknown."""
    columns: Mapping[str, str] = field(default_factory=dict)
    report: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.z)


def read_clusters(
    table: TableLike,
    cosmology: FLRW,
    columns: Mapping[str, str] | None = None,
    where: str | None = None,
    *,
    r200_unit: str | None = None,
    hdu: str | None = None,
) -> Clusters:
    """Read the roles id, ra, dec, z, r200 and mass. `cosmology` turns a length into an angle."""
    if r200_unit not in (None, *R200_UNITS):
        raise InputError(f"--r200-unit must be one of {', '.join(R200_UNITS)}.")
    read = read_columns(table, CLUSTER_ROLES, columns, where, hdu=hdu, prefix="cluster_")
    read = read.without((read["z"] <= 0) | (read["z"] > MAX_REDSHIFT), "with an impossible z")
    read = read.without(read["r200"] <= 0, "with r200 ≤ 0").require_rows()
    unit = r200_unit or _r200_unit(read)
    r200 = read["r200"] * _degrees_per_unit(unit, read["z"], cosmology)
    if np.median(r200) > MAX_R200:
        raise InputError(
            f"In {unit}, {read.names['r200']} makes clusters {np.median(r200):.3g}° in radius. "
            "Give its unit with --r200-unit."
        )
    roles = ", ".join(f"{role} = {name}" for role, name in read.names.items())
    report = (
        f"Read {len(read):,} clusters from the {read.n_rows:,} rows of {read.source}.",
        f"Columns: {roles}; r200 is in {unit}.",
        *(f"Dropped {count:,}: {reason}." for reason, count in read.dropped.items()),
    )
    ids = read.values.get("id", read.row)
    place = read["ra"], read["dec"], read["z"]
    return Clusters(ids, *place, r200, _log_mass(read), read.names, report)


def _r200_unit(read: Columns) -> str:
    name, unit = read.names["r200"], read.units["r200"]
    if unit in R200_UNITS or conversion(unit, "deg") or conversion(unit, "Mpc"):
        return unit
    if not unit and (suffix := name.rpartition("_")[2].lower()) in _SUFFIXES:
        return _SUFFIXES[suffix]
    message = (
        f"What unit is {name} in? Its median is {np.median(read['r200']):.3g}. "
        f"Give --r200-unit with one of {', '.join(R200_UNITS)}."
    )
    raise Question(message, "r200_unit", R200_UNITS)


def _degrees_per_unit(unit: str, z: Floats, cosmology: FLRW) -> Floats | float:
    if angle := conversion(unit, "deg"):
        return angle
    length = (conversion(unit.removesuffix("/h"), "Mpc") or 1) * (
        1 if unit.endswith("/h") else cosmology.h
    )
    return np.degrees(length * (1 + z) / Distances.of(cosmology).transverse(z))


def _log_mass(read: Columns) -> Floats:
    """Masses typically between 11 and 16 can only be logarithms."""
    mass = read.values.get("mass", np.full(len(read), np.nan))
    mass = np.where(mass > 0, mass, np.nan)
    scale = conversion(read.units.get("mass", ""), "solMass")
    if np.isnan(mass).all() or (scale in (None, 1) and 11 < np.nanmedian(mass) < 16):
        return mass
    return np.log10(mass * (scale or 1))
