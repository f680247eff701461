"""From a table of galaxies to a catalog."""

from typing import Any

import numpy as np
import pyarrow as pa

from pfof_engine.catalog.catalog import Catalog, Curves
from pfof_engine.catalog.report import Report
from pfof_engine.reading.columns import Columns, read_columns
from pfof_engine.reading.cone import Cone, cut_cone
from pfof_engine.reading.curves import count_coarse, with_curves
from pfof_engine.reading.formats import TableLike, open_table
from pfof_engine.reading.join import joined
from pfof_engine.reading.masks import read_footprint
from pfof_engine.reading.membership import own_truth, reference_truth
from pfof_engine.reading.options import ReadOptions
from pfof_engine.reading.redshifts import plausible, with_errors, with_usable_redshifts
from pfof_engine.reading.roles import GALAXY_ROLES, assign, missing
from pfof_engine.reading.source import Column, Source
from pfof_engine.reading.survey import find_area, find_cosmology, read_density
from pfof_engine.reading.values import identifiers

MOCK_COLUMNS = ("abs_mag", "red")
"""Columns of our own mock files, which are carried along unasked."""


def read_catalog(source: TableLike, options: ReadOptions | None = None, **changes: Any) -> Catalog:
    """Read a file, an astropy Table or a DataFrame. Keywords are the fields of `ReadOptions`.

    The catalog holds the usable rows, with their photometric redshifts; its `report` says what
    was done. Whatever is unclear raises an `InputError` that names the option which settles it.

    >>> from astropy.table import Table
    >>> table = Table({"RA": [150.1, 150.2], "Dec": [2.1, 2.2], "photo_z": [0.5, -99]})
    >>> catalog = read_catalog(table, sigma_z=0.01, area=1.4)
    >>> len(catalog), catalog.report.columns["z"]
    (1, 'photo_z')
    """
    options = (options or ReadOptions()).updated(**changes)
    cone = Cone.parse(options.cone) if options.cone else None
    opened = open_table(source, options.hdu, options.separator)
    cut = cone and cut_cone(source, opened, cone, options.columns)
    opened = cut.source if cut else opened
    for path in options.join:
        opened = joined(opened, open_table(path), options.columns)
    table = _read_roles(opened, options)
    pa.default_memory_pool().release_unused()  # Arrow would keep what the raw columns took
    table = (cut.restore(table) if cut else table).require_rows()

    footprint = read_footprint(options.footprint) if options.footprint else None
    if footprint is not None:
        outside = ~footprint.contains(table["ra"], table["dec"])
        table = table.without(outside, "outside the footprint")
        footprint = footprint & cone.footprint if cone else footprint
    grid = None
    if options.pz or "pz" in table:
        table, grid = with_curves(table, opened, options)
        errors = f"tabulated p(z), {len(grid)} bins from z = {grid[0]:g} to {grid[-1]:g}"
    table = with_usable_redshifts(table).require_rows()
    if grid is None:
        table, errors = with_errors(table, options)
    table.require_rows()

    curves = None if grid is None else Curves(grid, table["pz"])
    area, area_from, footprint = find_area(table, opened, options, footprint)
    cosmology = find_cosmology(opened, options)
    nz = read_density(options.nz, cosmology.h) if options.nz else None
    truth, reference = (
        reference_truth(table, options.reference, options)
        if options.reference
        else (own_truth(table, options), None)
    )
    return Catalog(
        ra=table["ra"],
        dec=table["dec"],
        z=table["z"],
        z_err=table["z_err"],
        id=_ids(table),
        row=table.row,
        area=area,
        area_is_estimate=area_from == "estimate",
        known_footprint=footprint,
        cosmology=cosmology,
        mag=table.values.get("mag"),
        z_spec=plausible(table["z_spec"]) if "z_spec" in table else None,
        curves=curves,
        nz=nz,
        truth=truth,
        extra=table.extra,
        extra_units=table.extra_units,
        report=Report(
            source=opened.name,
            n_rows=table.n_rows,
            n_galaxies=len(table),
            columns=table.names,
            dropped=table.dropped,
            errors=errors,
            area=area,
            area_from=area_from,
            cosmology=cosmology.name,
            n_duplicate_ids=count_repeats(table["id"]) if "id" in table else 0,
            n_coarse_curves=count_coarse(curves) if curves else 0,
            n_beyond_nz=nz.count_beyond(table["z"]) if nz else 0,
            reference=reference,
            notes=opened.notes,
        ),
    )


def choose_columns(source: Source, options: ReadOptions) -> dict[str, str]:
    """Return the column of each role, leaving alone those that an option replaces."""
    replaced: list[str] = []
    if options.sigma_z is not None or options.pz:
        replaced += ["z_err", "z_low", "z_high", "pz"]
    if options.reference:
        replaced += ["halo_id", "log_halo_mass", "z_true"]
    names = assign(source, GALAXY_ROLES, dict.fromkeys(replaced, "") | dict(options.columns))
    if options.sigma_z is not None:
        names.pop("pz", None)
    if not (options.pz or names.keys() & {"z", "cz", "pz"}):
        raise missing(source, "z")
    return names


def _read_roles(source: Source, options: ReadOptions) -> Columns:
    names = choose_columns(source, options)
    settled = {role.name: names.get(role.name, "") for role in GALAXY_ROLES}
    keep = [*options.keep, *(name for name in MOCK_COLUMNS if name in source.names)]
    return read_columns(source, GALAXY_ROLES, settled, options.where, keep=keep)


def _ids(table: Columns) -> np.ndarray:
    """Return ids in the type that the used rows need: a dropped "Total" row leaves no trace."""
    ids = table.values.get("id", table.row)
    return identifiers(Column("id", pa.array(ids))) if ids.dtype.kind == "U" else ids


def count_repeats(ids: np.ndarray) -> int:
    ordered = np.sort(ids[ids != ""] if ids.dtype.kind == "U" else ids)
    return int(np.count_nonzero(ordered[1:] == ordered[:-1]))
