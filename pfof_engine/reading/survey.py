"""What turns positions into lengths: the area, the cosmology and n(z)."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from pfof_engine.catalog.catalog import DensityTable
from pfof_engine.catalog.footprint import Footprint, thinned
from pfof_engine.errors import InputError
from pfof_engine.reading import values
from pfof_engine.reading.columns import Columns, read_columns
from pfof_engine.reading.cone import FILLED, Cone
from pfof_engine.reading.formats import open_table
from pfof_engine.reading.options import ReadOptions
from pfof_engine.reading.questions import flag
from pfof_engine.reading.roles import Role
from pfof_engine.reading.source import Source
from pfof_engine.reading.where import Selection

if TYPE_CHECKING:
    from astropy.cosmology import FLRW

MIN_POSITIONS = 20
"""Fewer distinct positions say too little about the area that they came from."""

DENSITY_ROLES = (
    Role("z", values.redshifts, "redshift|zmid|col1", required=True),
    Role("density", values.measurements, "n|nz|nbar|numberdensity|col2", required=True),
)


def find_area(
    table: Columns, source: Source, options: ReadOptions, footprint: Footprint | None
) -> tuple[float, str, Footprint | None]:
    """Return the area in deg², where it came from, and the footprint if one is now known."""
    if options.area is not None:
        return options.area, "option", footprint
    if footprint is not None:
        return footprint.area, "footprint", footprint
    # The header's area no longer holds once the selection cuts the sky.
    terms = Selection(options.where).names if options.where else []
    position = {"ra", "dec", table.names["ra"], table.names["dec"]}
    cuts_sky = any(term in position or source.find(term) in position for term in terms)
    if not (cuts_sky or options.cone) and (area := _from_header(source, "area")) is not None:
        return area, "file", None
    ra, dec = thinned(table["ra"], table["dec"], len(table))
    if len(np.unique(ra + 1j * dec)) < MIN_POSITIONS:
        raise InputError(
            f"The area cannot be estimated from fewer than {MIN_POSITIONS} positions. Use --area."
        )
    footprint = Footprint.from_positions(ra, dec)
    if options.cone:
        cone = Cone.parse(options.cone)
        footprint &= cone.footprint
        if footprint.area >= FILLED * cone.area:
            return cone.area, "cone", cone.footprint
    return footprint.area, "estimate", footprint


def find_cosmology(source: Source, options: ReadOptions) -> FLRW:
    """Return the cosmology of the options, else of the file's header, else Planck18."""
    from astropy import cosmology

    if options.cosmology is None:
        omega_m = options.omega_m or _from_header(source, "omega_m")
        if omega_m is None:
            return cosmology.Planck18
        # Lengths are in h⁻¹ Mpc, so H0 matters only to inputs that come in plain Mpc.
        return cosmology.FlatLambdaCDM(70, omega_m, name=f"flat ΛCDM, Ω_m = {omega_m:g}")
    for name in cosmology.available:
        if name.casefold() == options.cosmology.casefold():
            return getattr(cosmology, name)
    raise InputError(f"--cosmology must be one of {', '.join(cosmology.available)}.")


def _from_header(source: Source, option: str) -> float | None:
    """Return a header entry, held to the limits of the option that it stands in for."""
    entry = source.meta.get(option.upper())
    if entry is None:
        return None
    try:
        number = float(entry.to_value("deg2") if hasattr(entry, "unit") else entry)
        return getattr(ReadOptions().updated(**{option: number}), option)
    except (TypeError, ValueError):
        raise InputError(
            f"{source.name} has the header entry {option.upper()} = {str(entry)[:40]}, which "
            f"cannot be used. Override it with {flag(option)}."
        ) from None


def read_density(path: str, h: float) -> DensityTable:
    """Read n(z). A density whose unit is a plain inverse volume is converted to h³ Mpc⁻³."""
    source = open_table(path)
    try:
        table = read_columns(source, DENSITY_ROLES)
    except InputError as error:
        cause = str(error).partition(". ")[0].rstrip(".")
        raise InputError(f"--nz needs the columns z and density: {cause}.") from None
    order = np.argsort(table["z"])
    z, density = table["z"][order], table["density"][order]
    if (factor := values.conversion(table.units["density"], "Mpc-3")) is not None:
        density = density * factor / h**3
    if (density < 0).any() or (density > 0).sum() < 2 or z[0] < 0 or not np.diff(z).all():
        raise InputError(
            f"--nz: {source.name} needs positive densities at two or more redshifts, each "
            "redshift once, and nothing negative."
        )
    if np.median(density) > 100:
        raise InputError(f"--nz: {source.name} must hold densities in h³ Mpc⁻³, not counts.")
    # An empty bin has no mean separation.
    return DensityTable(z[density > 0], density[density > 0])
