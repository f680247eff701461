"""The test along the line of sight, P ≥ P_th, for tabulated p(z).

The two curves' cross-correlation samples the distribution of z_i − z_j at whole bins. P is the area
under a cubic through those samples, so a window much narrower than a bin is still right. The cubic
never dips below 0 and keeps the total, so P rises with the window, to 1.
"""

import math

import numpy as np
from numpy.typing import NDArray

from pfof_engine.arrays import Floats, Ints
from pfof_engine.catalog.catalog import Catalog, Curves
from pfof_engine.jit import inline, kernel, summing_kernel
from pfof_engine.linking.gaussian import gaussian_probability
from pfof_engine.linking.index import SkyIndex
from pfof_engine.linking.pairs import Pairs
from pfof_engine.parallel import chunks, parallel_map

Weights = NDArray[np.float32]
Sample = tuple[Weights, float, float, Floats, Floats]
"""The curves, the grid's first value and step, z, and z_err (0 for an exact redshift)."""

_BLOCK = 8


def as_sample(catalog: Catalog, curves: Curves) -> Sample:
    step = (curves.grid[-1] - curves.grid[0]) / (len(curves.grid) - 1)
    return curves.weight, float(curves.grid[0]), float(step), catalog.z, catalog.z_err


class TabulatedTest:
    """Decides pairs at one P_th, skipping those whose curves barely overlap."""

    def __init__(self, catalog: Catalog, curves: Curves, window: Floats, p_th: float) -> None:
        self._sample, self._window, self._p_th = as_sample(catalog, curves), window, p_th
        self._z = catalog.z
        self._support = np.empty((len(catalog), 2))
        parallel_map(
            lambda s: _find_support(self._sample, p_th / 4, s.start, s.stop, self._support),
            chunks(len(catalog), 8192),
        )

    def spread(self) -> Floats:
        low, high = self._support.T
        return math.sqrt(2) * np.maximum(self._z - low, high - self._z)

    def levels(self, index: SkyIndex, pairs: Pairs, b_z: Floats) -> Ints:
        i, j = index.row[pairs.i], index.row[pairs.j]
        return _levels(self._sample, self._support, self._window, i, j, b_z, self._p_th)


@summing_kernel
def _find_support(sample: Sample, tail: float, begin: int, end: int, support: Floats) -> None:
    """Find redshifts beyond which each curve holds less than `tail`."""
    weight, z_0, step, z, z_err = sample
    n_blocks = weight.shape[1] // _BLOCK
    for i in range(begin, end):
        for side in range(2):
            mass, n_clear = 0.0, 0
            while n_clear < n_blocks * _BLOCK:
                first = weight.shape[1] - n_clear - _BLOCK if side else n_clear
                block = np.float32(0)
                for k in range(_BLOCK):
                    block += weight[i, np.uint64(first + k)]
                mass += float(block)
                if mass >= tail:
                    break
                n_clear += _BLOCK
            edge = weight.shape[1] - n_clear if side else n_clear - 1
            support[i, side] = z_0 + edge * step if z_err[i] > 0 else z[i]


@summing_kernel
def _overlap(weight: Weights, i: int, j: int, lag: int) -> float:
    total = np.float32(0)
    for k in range(np.uint64(max(weight.shape[1] - lag, 0))):
        total += weight[i, k] * weight[j, k + np.uint64(lag)]
    return float(total)


@inline
def _prepare(sample: Sample, i: int, j: int, widest: float, scratch: Floats) -> tuple[int, float]:
    """Put the distribution of the pair's offset into `scratch`; return its length and its zero."""
    weight, z_0, step, z, z_err = sample
    n_bins = weight.shape[1]
    if z_err[i] == 0 or z_err[j] == 0:
        exact, broad = (i, j) if z_err[i] == 0 else (j, i)
        for k in range(n_bins):
            scratch[k] = weight[broad, k]
        return n_bins, (z[exact] - z_0) / step
    # The window is symmetric, so the distribution may be made so: then P_ij = P_ji exactly.
    n_lags = int(min(widest / step + 2, n_bins))
    scratch[n_lags] = _overlap(weight, i, j, 0)
    for lag in range(1, n_lags + 1):
        mean = (_overlap(weight, i, j, lag) + _overlap(weight, j, i, lag)) / 2
        scratch[n_lags - lag] = scratch[n_lags + lag] = mean
    return 2 * n_lags + 1, float(n_lags)


@inline
def _node(values: Floats, n: int, k: int, five_point: bool) -> tuple[float, float]:
    """Return the value at `k`, and a slope that keeps the cubic from dipping below 0."""
    if not 0 <= k < n:
        return 0.0, 0.0
    slope = ((values[k + 1] if k + 1 < n else 0.0) - (values[k - 1] if k >= 1 else 0.0)) / 2
    if five_point and 2 <= k < n - 2:
        slope = (4 * slope - (values[k + 2] - values[k - 2]) / 4) / 3
    return values[k], min(max(slope, -3 * values[k]), 3 * values[k])


@inline
def _area(values: Floats, n: int, low: float, high: float, five_point: bool) -> float:
    """Integrate the cubic through `values[:n]`, which are 0 outside, from `low` to `high`."""
    area = 0.0
    for k in range(math.floor(max(low, -1.0)), math.floor(min(high, n - 0.5)) + 1):
        left, slope_0 = _node(values, n, k, five_point)
        right, slope_1 = _node(values, n, k + 1, five_point)
        square = 3 * (right - left) - 2 * slope_0 - slope_1
        cube = 2 * (left - right) + slope_0 + slope_1
        for t, sign in ((min(high - k, 1.0), 1.0), (max(low - k, 0.0), -1.0)):
            area += sign * t * (left + t * (slope_0 / 2 + t * (square / 3 + t * cube / 4)))
    return min(max(area, 0.0), 1.0)


@inline
def _probability(
    sample: Sample, i: int, j: int, window: float, scratch: Floats, n: int, zero: float
) -> float:
    _, _, step, z, z_err = sample
    if z_err[i] == 0 and z_err[j] == 0:
        return gaussian_probability(abs(z[i] - z[j]), 0.0, window)
    # One curve alone is narrower than a cross-correlation, and needs the better slopes.
    alone = z_err[i] == 0 or z_err[j] == 0
    return _area(scratch, n, zero - window / step, zero + window / step, alone)


@kernel
def tabulated_probabilities(sample: Sample, i: Ints, j: Ints, window: Floats) -> Floats:
    scratch = np.empty(2 * sample[0].shape[1] + 1)
    p = np.empty(len(i))
    for k in range(len(i)):
        n, zero = _prepare(sample, i[k], j[k], window[k], scratch)
        p[k] = _probability(sample, i[k], j[k], window[k], scratch, n, zero)
    return p


@kernel
def _levels(
    sample: Sample,
    support: Floats,
    window: Floats,
    first: Ints,
    second: Ints,
    b_z: Floats,
    p_th: float,
) -> Ints:
    scratch = np.empty(2 * sample[0].shape[1] + 1)
    levels = np.full(len(first), len(b_z), np.int32)
    for k in range(len(first)):
        i, j = first[k], second[k]
        unit = (window[i] + window[j]) / 2
        if max(support[i, 0] - support[j, 1], support[j, 0] - support[i, 1]) > b_z[-1] * unit:
            continue
        n, zero = _prepare(sample, i, j, b_z[-1] * unit, scratch)
        low, high = 0, len(b_z)
        while low < high:
            middle = (low + high) // 2
            if _probability(sample, i, j, b_z[middle] * unit, scratch, n, zero) >= p_th:
                high = middle
            else:
                low = middle + 1
        levels[k] = low
    return levels
