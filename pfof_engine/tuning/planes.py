"""Reading a b_p × b_z plane of g̃1: its low ground, its separate minima and its edges."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from pfof_engine.arrays import Bools, Floats
from pfof_engine.tuning.sweep import Sweep

Cell = tuple[int, ...]
Range = tuple[float, float]

_TOUCHING = np.ones((3, 3, 3), bool)  # valleys run along diagonals too


def log_axis(span: Range, size: int) -> Floats:
    """Return values with three significant digits, so that a printed optimum is the optimum."""
    return np.unique([float(f"{value:.3g}") for value in np.geomspace(*span, size)])


def low_ground(plane: Sweep, level: float) -> Bools:
    """Return the eligible cells whose g̃1 is at most `level`."""
    return plane.eligible & (plane.g1_tilde <= level)


def basin(plane: Sweep, cell: Cell, depth: float) -> Bools:
    """Return the cells that can be reached from `cell` without climbing more than `depth`."""
    labels = ndimage.label(plane.g1_tilde <= plane.g1_tilde[cell] + depth, _TOUCHING)[0]
    return labels == labels[cell]


def minima(plane: Sweep, depth: float) -> list[Cell]:
    """Return the eligible minima that a ridge higher than `depth` parts from all lower cells.

    A slope that runs down to the false minimum is none of them.
    """
    height = np.nan_to_num(plane.g1_tilde, nan=np.inf)
    pits = plane.eligible & (height == ndimage.minimum_filter(height, footprint=_TOUCHING))
    cells = sorted(map(tuple, np.argwhere(pits).tolist()), key=lambda cell: height[cell])
    taken, found = np.zeros_like(pits), []
    for cell in cells:
        if not taken[cell]:
            around = basin(plane, cell, depth)
            if height[around].min() == height[cell]:
                found.append(cell)
                taken |= around
    return found


def lies_in(plane: Sweep, cells: Bools, b_p: ArrayLike, b_z: ArrayLike) -> Bools:
    """Return, on the grid of `b_p` × `b_z`, whether each setting is among or next to `cells`."""
    rows, columns = (
        np.abs(np.log(np.divide.outer(np.atleast_1d(values), axis))).argmin(axis=1)
        for values, axis in ((b_p, plane.b_p), (b_z, plane.b_z))
    )
    return ndimage.binary_dilation(cells, _TOUCHING)[np.ix_(rows, columns)]


def box(plane: Sweep, cells: Bools, pad: int = 0) -> tuple[Range, Range]:
    """Return the ranges of b_p and b_z that hold `cells` and `pad` more on each side."""
    across, along = (
        (float(axis[max(k.min() - pad, 0)]), float(axis[min(k.max() + pad, len(axis) - 1)]))
        for axis, k in zip((plane.b_p, plane.b_z), np.nonzero(cells), strict=False)
    )
    return across, along


def widened(axis: Floats, place: int, limits: Range) -> Floats:
    """Return `axis`, longer by a third if `place` is at an end that `limits` leave room beyond."""
    extra = max(len(axis) // 3, 3)
    factor = (axis[-1] / axis[0]) ** (extra / (len(axis) - 1))
    if place == 0 and axis[0] > limits[0]:
        return np.union1d(log_axis((max(axis[0] / factor, limits[0]), axis[0]), extra + 1), axis)
    if place == len(axis) - 1 and axis[-1] < limits[1]:
        return np.union1d(axis, log_axis((axis[-1], min(axis[-1] * factor, limits[1])), extra + 1))
    return axis
