"""Usable redshifts, and their Gaussian errors from whatever form the file has."""

import re
from dataclasses import replace
from statistics import NormalDist

import numpy as np

from pfof_engine.catalog.catalog import MAX_REDSHIFT, Catalog
from pfof_engine.errors import InputError
from pfof_engine.reading.columns import Columns, without_blanks
from pfof_engine.reading.options import ReadOptions

ONE_SIGMA = 2 * NormalDist().cdf(1) - 1


def with_spectroscopy(catalog: Catalog) -> Catalog:
    """Return the catalog with spectroscopic redshifts, and no error, wherever it has them.

    For the final run only: lengths tuned on such a catalog are useless for its photo-z galaxies.
    """
    if catalog.z_spec is None:
        return catalog
    known = np.isfinite(catalog.z_spec)
    z, z_err = np.where(known, catalog.z_spec, catalog.z), np.where(known, 0.0, catalog.z_err)
    return replace(catalog, z=z, z_err=z_err)


def plausible(z: np.ndarray) -> np.ndarray:
    """Return redshifts with NaN for those that no galaxy can have."""
    return np.where((z > 0) & (z <= MAX_REDSHIFT), z, np.nan)


def with_usable_redshifts(table: Columns) -> Columns:
    """Drop the rows without a redshift, and refuse a column that is something else."""
    table = without_blanks(table, "z")
    table = table.without(table["z"] <= 0, "with z ≤ 0")
    if 2 * np.count_nonzero(table["z"] > 15) > len(table):
        name, median = table.names.get("z") or table.names["cz"], np.median(table["z"])
        remedy = f"If they are velocities in km/s, use --column cz={name}"
        if median < 40 or "cz" in table:
            remedy = "Name the redshift column with --column z=NAME"
        raise InputError(f"Column {name} does not hold redshifts (median {median:.5g}). {remedy}.")
    return table.without(table["z"] > MAX_REDSHIFT, f"with z > {MAX_REDSHIFT:g}")


def with_errors(table: Columns, options: ReadOptions) -> tuple[Columns, str]:
    """Set z_err to σ, drop the rows that lack it, and say in words where it came from."""
    z = table["z"]
    if options.sigma_z is not None:
        sigma, origin = options.sigma_z * (1 + z), f"σ = {options.sigma_z:g} (1+z)"
    elif "z_err" in table and options.error_kind == "scaled":
        sigma, origin = table["z_err"] * (1 + z), f"σ = {table.names['z_err']} × (1+z)"
    elif "z_err" in table:
        sigma, origin = table["z_err"], f"σ = {table.names['z_err']}"
    elif "z_low" in table and "z_high" in table:
        sigma, origin = _from_bounds(table, options.confidence)
    else:
        raise InputError(
            f"{table.source} has no redshift errors. Use --sigma-z S for σ = S (1+z), 0 if "
            "spectroscopic, or name them with --column z_err=NAME (or z_low and z_high)."
        )
    if 2 * np.count_nonzero(sigma > 1 + z) > len(table):
        raise InputError(
            f"Most redshift errors ({origin}) exceed 1 + z. If they are velocities, give the "
            "column a unit or a name that starts with cz; or use --sigma-z."
        )
    table = without_blanks(table.setting(z_err=sigma), "z_err")
    return table.without(table["z_err"] < 0, "with a negative z_err"), origin


def _from_bounds(table: Columns, confidence: float | None) -> tuple[np.ndarray, str]:
    low, high, z = table["z_low"], table["z_high"], table["z"]
    names = table.names["z_low"], table.names["z_high"]
    if 2 * np.count_nonzero((low > z) | (high < z)) > len(table):
        raise InputError(
            f"{names[0]} and {names[1]} do not enclose most redshifts: z_low and z_high must be "
            "bounds, not offsets. Use --column z_err=NAME or --sigma-z."
        )
    stated = re.search(r"(?<!\d)(90|95|99)(?!\d)", names[1])
    level = confidence or (int(stated[1]) / 100 if stated else ONE_SIGMA)
    sigma = (high - low) / (2 * NormalDist().inv_cdf((1 + level) / 2))
    advice = "" if confidence else "; change that with --confidence"
    return sigma, f"from {names[0]} and {names[1]}, taken as {level:.1%} bounds{advice}"
