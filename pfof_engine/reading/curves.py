"""Tabulated p(z): from a vector column, a qp ensemble or an array, onto one even grid."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pfof_engine.arrays import Floats, as_floats
from pfof_engine.catalog.catalog import Curves
from pfof_engine.errors import InputError
from pfof_engine.reading.columns import Columns
from pfof_engine.reading.formats import FITS, HDF5, NPY, first_bytes, open_table
from pfof_engine.reading.options import ReadOptions
from pfof_engine.reading.source import Source, blaming
from pfof_engine.reading.values import vectors

MAX_BINS = 10_000
MAX_RESAMPLED_BINS = 2000
NARROWEST = 2.99
"""The σ, in bins, below which a curve's link probabilities are no longer good to 1%."""


def with_curves(table: Columns, source: Source, options: ReadOptions) -> tuple[Columns, Floats]:
    """Set pz to weights, z_err to their spread and a lacking z to their mode; return the grid."""
    grid = None
    if options.pz:
        density, grid = _read(Path(options.pz).expanduser(), options.pz_grid)
        if len(density) != table.n_rows:
            raise InputError(
                f"--pz has {len(density):,} curves for the {table.n_rows:,} rows of {source.name}. "
                "If its last row is the grid, use --pz-grid last-row."
            )
        density = density[table.row]
    else:
        density = table["pz"]
    if not 2 <= density.shape[1] <= MAX_BINS:
        raise InputError(f"p(z) must have 2 to {MAX_BINS:,} bins, not {density.shape[1]:,}.")
    if grid is None:
        grid = _grid(source, options.pz_grid, density.shape[1])
    if grid.shape != density.shape[1:] or not (np.isfinite(grid).all() and all(np.diff(grid) > 0)):
        raise InputError(f"The p(z) grid (--pz-grid) must be {density.shape[1]} rising redshifts.")

    # Fitting codes leave rounding noise below zero; anything larger is a placeholder or a log.
    peak = density.max(axis=1)
    usable = np.isfinite(peak) & (peak > 0) & (density.min(axis=1) >= -1e-3 * peak)
    table = table.setting(pz=density).without(~usable, "with an empty, negative or NaN p(z)")
    weight = np.empty(table["pz"].shape, np.float32)
    np.divide(table["pz"], peak[usable, None], out=weight)  # first, lest tiny doubles underflow
    grid, weight = _evenly(grid, weight.clip(0, None, out=weight))
    weight /= weight.sum(axis=1, keepdims=True, dtype=float)

    mean, square = (np.einsum("ij,j->i", weight, grid**power) for power in (1, 2))
    # A curve in one bin still has that bin's width, so z_err = 0 is left to mean spectroscopic.
    spread = np.sqrt(np.maximum(square - mean**2, (grid[1] - grid[0]) ** 2 / 12))
    z = table["z"] if "z" in table else grid[weight.argmax(axis=1)]
    return table.setting(pz=weight, z=z, z_err=spread), grid


def count_coarse(curves: Curves) -> int:
    """Count the curves that are too narrow. Height shows it even where there are two peaks."""
    return int(np.count_nonzero(curves.weight.max(axis=1) * np.sqrt(2 * np.pi) * NARROWEST > 1))


def _read(path: Path, grid: str | None) -> tuple[NDArray[Any], Floats | None]:
    with blaming(path.name):
        head = first_bytes(path)
        if head.startswith((FITS, HDF5)):
            return _ensemble(path)
        if not head.startswith(NPY):
            raise InputError(f"--pz: {path.name} is neither a qp ensemble nor a .npy array.")
        array = np.load(path, mmap_mode="r", allow_pickle=False)
    if array.ndim != 2 or array.dtype.kind not in "fiu" or not array.size:
        raise InputError(f"--pz: {path.name} must hold numbers, with a row for each galaxy.")
    return (array[:-1], as_floats(array[-1])) if grid == "last-row" else (array, None)


def _ensemble(path: Path) -> tuple[NDArray[Any], Floats]:
    """Read qp's "interp" or "hist" form: the tables `meta` and `data`."""
    try:
        meta, data = open_table(path, "meta"), open_table(path, "data")
    except InputError as error:
        raise InputError(f"--pz: {path.name} is not a whole qp ensemble.") from error
    for axis, name in (("xvals", "yvals"), ("bins", "pdfs")):
        if axis in meta.names and name in data.names:
            x = as_floats(vectors(meta.load([axis])[0])[0])
            density = vectors(data.load([name])[0])
            return (density, x) if axis == "xvals" else _from_histogram(density, x)
    raise InputError(f"--pz: {path.name} is not on a grid. Convert it to qp's interp or hist form.")


def _from_histogram(density: NDArray[Any], edges: Floats) -> tuple[NDArray[Any], Floats]:
    """Even the bins out first: the centres of uneven ones do not tell where their edges are."""
    if (np.diff(edges) > 0).all() and not _is_even(edges):
        even = _finer(edges)
        density, edges = _rebinned(density, edges, even), even
    return density, _middles(edges)


def _grid(source: Source, given: str | None, bins: int) -> Floats:
    with blaming(f"--pz-grid {given or 'z_grid'}"):
        for name in [given] if given else ["z_grid", "zgrid", "pz_grid"]:
            if name.upper() in source.meta:
                return as_floats(source.meta[name.upper()])
            if column := source.find(name):
                grids = vectors(source.load([column])[0])
                if (grids != grids[0]).any():
                    raise InputError(f"Column {column} must hold the same grid in every row.")
                return as_floats(grids[0])
    try:
        first, last = map(float, (given or "").split(":"))
    except ValueError:
        raise InputError(
            f"Give the redshifts of the first and last of the {bins} p(z) values as "
            "--pz-grid FIRST:LAST, or name the column or header entry that holds them all."
        ) from None
    return np.linspace(first, last, bins)


def _evenly(grid: Floats, density: NDArray[np.float32]) -> tuple[Floats, NDArray[np.float32]]:
    """Move densities to an even grid, keeping the probability in every redshift interval."""
    if _is_even(grid):
        return np.linspace(grid[0], grid[-1], len(grid)), density
    even = _finer(grid)
    old, new = (np.concatenate([z[:1], _middles(z), z[-1:]]) for z in (grid, even))
    return even, _rebinned(density, old, new)


def _is_even(z: Floats) -> bool:
    even, step = np.linspace(z[0], z[-1], len(z), retstep=True)
    return bool(np.abs(z - even).max() < 0.01 * step)


def _finer(z: Floats) -> Floats:
    """Return even redshifts over the same range, as close as the closest two."""
    count = round((z[-1] - z[0]) / np.diff(z).min()) + 1
    return np.linspace(z[0], z[-1], min(count, MAX_RESAMPLED_BINS))


def _middles(z: Floats) -> Floats:
    return (z[1:] + z[:-1]) / 2


def _rebinned(density: NDArray[Any], old: Floats, new: Floats) -> NDArray[Any]:
    """Return the probability between `new` edges, from densities between `old` ones."""
    from scipy.sparse import csr_array

    cuts = np.union1d(old, new)
    pieces = tuple(np.searchsorted(edges, cuts[:-1], "right") - 1 for edges in (old, new))
    overlap = csr_array((np.diff(cuts).astype(np.float32), pieces), (len(old) - 1, len(new) - 1))
    return np.ascontiguousarray(density @ overlap)
