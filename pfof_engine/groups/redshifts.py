"""A group's redshift: the peak of its members' combined distributions, outliers aside."""

import math

import numpy as np
from numpy.typing import NDArray

from pfof_engine.arrays import Floats, Ints
from pfof_engine.buckets import Buckets
from pfof_engine.catalog.catalog import Catalog
from pfof_engine.geometry.distances import SPEED_OF_LIGHT
from pfof_engine.jit import kernel

TYPICAL_DISPERSION = 300 / SPEED_OF_LIGHT
"""Members' motions in units of c: even an exact redshift is this far from its group's."""
_WIDEST_DISPERSION = 1000 / SPEED_OF_LIGHT
_OUTLIER_SIGMAS = 3.0
_OUTLIER_SHARE = 0.05


def group_redshifts(catalog: Catalog, members: Buckets) -> tuple[Floats, Floats]:
    """Return each group's redshift and its error. `members` must be in order of redshift."""
    z, z_err = _combine_gaussians(catalog.z, catalog.z_err, *members)
    if catalog.curves is not None:
        _combine_curves(*catalog.curves, catalog.z, catalog.z_err, *members, z, z_err)
    return z, z_err


@kernel
def _combine_gaussians(z: Floats, z_err: Floats, start: Ints, rows: Ints) -> tuple[Floats, Floats]:
    """Take the inverse-variance mean of the members that agree with the median one."""
    mean, error = np.empty(len(start) - 1), np.empty(len(start) - 1)
    for group in range(len(mean)):
        begin, end = start[group], start[group + 1]
        middle = rows[(begin + end - 1) // 2]
        leeway = (_WIDEST_DISPERSION * (1 + z[middle])) ** 2 + 2 * z_err[middle] ** 2 / (
            end - begin
        )
        motion = (TYPICAL_DISPERSION * (1 + z[middle])) ** 2
        total = first = second = kept = 0.0
        for k in range(begin, end):
            offset, variance = z[rows[k]] - z[middle], z_err[rows[k]] ** 2
            if offset**2 <= _OUTLIER_SIGMAS**2 * (variance + leeway):
                weight = 1 / (variance + motion)
                total, kept = total + weight, kept + 1
                first, second = first + weight * offset, second + weight * offset**2
        mean[group] = z[middle] + first / total
        reduced_chi2 = (second - first**2 / total) / max(kept - 1, 1)
        error[group] = math.sqrt(max(reduced_chi2, 1.0) / total)
    return mean, error


@kernel
def _combine_curves(
    grid: Floats,
    weight: NDArray[np.float32],
    z: Floats,
    z_err: Floats,
    start: Ints,
    rows: Ints,
    mean: Floats,
    error: Floats,
) -> None:
    """Multiply the curves, each over a floor that allows an outlier; refine the highest peak."""
    step, floor = grid[1] - grid[0], _OUTLIER_SHARE / len(grid)
    product = np.empty(len(grid))
    for group in range(len(mean)):
        members = rows[start[group] : start[group + 1]]
        product[:] = 1
        for i in members:
            top = 0.0
            width = max(TYPICAL_DISPERSION * (1 + z[i]), step)
            for k in range(len(grid)):
                density = weight[i, k]
                if z_err[i] == 0:
                    density = 0.4 * step / width * math.exp(-0.5 * ((grid[k] - z[i]) / width) ** 2)
                product[k] *= density + floor
                top = max(top, product[k])
            product /= top
        low = high = peak = np.argmax(product)
        while low > 0 and product[low - 1] < product[low]:
            low -= 1
        while high < len(grid) - 1 and product[high + 1] <= product[high]:
            high += 1
        total = first = second = 0.0
        for k in range(low, high + 1):
            if product[k] > 0.01:
                offset = grid[k] - grid[peak]
                total, first = total + product[k], first + product[k] * offset
                second += product[k] * offset**2
        # Exact redshifts at that peak fix it more finely than the grid can.
        exact = n_exact = 0.0
        for i in members:
            if z_err[i] == 0 and abs(z[i] - grid[peak]) <= _OUTLIER_SIGMAS * (
                step + _WIDEST_DISPERSION
            ):
                exact, n_exact = exact + z[i], n_exact + 1
        if n_exact:
            mean[group] = exact / n_exact
            error[group] = TYPICAL_DISPERSION * (1 + mean[group]) / math.sqrt(n_exact)
        else:
            mean[group] = grid[peak] + first / total
            error[group] = math.sqrt(max(second / total - (first / total) ** 2, step**2 / 12))
