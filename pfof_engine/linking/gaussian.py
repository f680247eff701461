"""The test along the line of sight, P ≥ P_th, for Gaussian and exact redshifts."""

import math
from statistics import NormalDist

import numpy as np

from pfof_engine.arrays import Floats, Ints
from pfof_engine.catalog.catalog import Catalog
from pfof_engine.jit import kernel
from pfof_engine.linking.index import WINDOW, Z_ERR, SkyIndex, Z
from pfof_engine.linking.pairs import Pairs

_STEPS_PER_SIGMA = 48
_TABLE_SIGMAS = 6
_MARGIN = 1e-6


@kernel
def gaussian_probability(z_gap: float, sigma: float, window: float) -> float:
    """Return P for redshifts `z_gap` ≥ 0 apart whose difference has width `sigma`."""
    if sigma == 0:
        return 1.0 if z_gap <= window else 0.0
    scale = 1 / (sigma * math.sqrt(2))
    if window < 1e-5 * sigma:  # the difference below would lose its digits
        return 2 / math.sqrt(math.pi) * window * scale * math.exp(-((z_gap * scale) ** 2))
    return 0.5 * (math.erfc((z_gap - window) * scale) - math.erfc((z_gap + window) * scale))


@kernel
def gaussian_probabilities(z: Floats, z_err: Floats, i: Ints, j: Ints, window: Floats) -> Floats:
    p = np.empty(len(i))
    for k in range(len(i)):
        sigma = math.sqrt(z_err[i[k]] ** 2 + z_err[j[k]] ** 2)
        p[k] = gaussian_probability(abs(z[i[k]] - z[j[k]]), sigma, window[k])
    return p


@kernel
def window_bracket(z_gap: float, p: float) -> tuple[float, float]:
    """Return close windows at which P < `p` and P ≥ `p`. Lengths are in units of the pair's σ."""
    low, high = p, z_gap + 10
    for _ in range(18):
        middle = math.sqrt(low) * math.sqrt(high)
        if gaussian_probability(z_gap, 1.0, middle) < p:
            low = middle
        else:
            high = middle
    return low, high if p <= 1 else math.inf


class GaussianTest:
    """Decides pairs at one P_th. A table settles nearly all; the rest get the closed form."""

    def __init__(self, catalog: Catalog, p_th: float) -> None:
        self._p_th = p_th
        self._sigmas = max(0.0, -NormalDist().inv_cdf(p_th * (1 - _MARGIN)))
        self._z_err = catalog.z_err
        self._brackets = _tabulate(p_th) if catalog.z_err.any() else np.empty((1, 2))

    def spread(self) -> Floats:
        return self._sigmas * self._z_err

    def levels(self, index: SkyIndex, pairs: Pairs, b_z: Floats) -> Ints:
        return _levels(
            index.points, pairs.i, pairs.j, b_z, self._p_th, self._sigmas, self._brackets
        )


@kernel
def _tabulate(p_th: float) -> Floats:
    """For each step in Δz/σ: the w/σ below which no pair links, and from which all do."""
    table = np.empty((_STEPS_PER_SIGMA * _TABLE_SIGMAS + 1, 2))
    for k in range(len(table)):
        table[k, 0] = window_bracket(k / _STEPS_PER_SIGMA, p_th * (1 - _MARGIN))[0]
        table[k, 1] = window_bracket((k + 1) / _STEPS_PER_SIGMA, p_th * (1 + _MARGIN))[1]
    table[-1, 1] = math.inf
    return table


@kernel
def _levels(
    points: Floats,
    first: Ints,
    second: Ints,
    b_z: Floats,
    p_th: float,
    sigmas: float,
    table: Floats,
) -> Ints:
    # Separate loops, as a branch on each pair's verdict would be a coin toss.
    n = len(first)
    z_gap, sigma, unit = np.empty(n), np.empty(n), np.empty(n)
    for k in range(n):
        i, j = np.uint32(first[k]), np.uint32(second[k])
        z_gap[k] = abs(points[i, Z] - points[j, Z])
        sigma[k] = math.sqrt(points[i, Z_ERR] ** 2 + points[j, Z_ERR] ** 2)
        unit[k] = (points[i, WINDOW] + points[j, WINDOW]) / 2
    too_short, enough = z_gap.copy(), z_gap.copy()
    for k in range(n):
        if sigma[k] > 0:
            step = np.uint32(min(z_gap[k] / sigma[k] * _STEPS_PER_SIGMA, len(table) - 1))
            too_short[k] = max(table[step, 0] * sigma[k], z_gap[k] - sigmas * sigma[k])
            enough[k] = table[step, 1] * sigma[k]

    levels, surely = np.zeros(n, np.int32), np.zeros(n, np.int32)
    for value in b_z:
        for k in range(n):
            levels[k] += value * unit[k] < too_short[k]
            surely[k] += value * unit[k] < enough[k]
    for k in range(n):
        while levels[k] < surely[k]:
            if gaussian_probability(z_gap[k], sigma[k], b_z[levels[k]] * unit[k]) >= p_th:
                break
            levels[k] += 1
    return levels
