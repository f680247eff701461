"""The search for the lowest g̃1 over b_p, b_z and P_th: coarse to fine, from no starting guess."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pfof_engine.arrays import Bools, Floats
from pfof_engine.catalog.catalog import Catalog
from pfof_engine.errors import InputError
from pfof_engine.geometry.geometry import measure
from pfof_engine.linking.parameters import Linking
from pfof_engine.parallel import Progress, no_progress
from pfof_engine.scoring.outcomes import require_truth
from pfof_engine.scoring.scores import RichnessLimits
from pfof_engine.tuning.axes import B_P_RANGE, default_axes
from pfof_engine.tuning.optimum import Optimum
from pfof_engine.tuning.planes import (
    Cell,
    Range,
    basin,
    box,
    lies_in,
    log_axis,
    low_ground,
    widened,
)
from pfof_engine.tuning.sweep import Sweep, sweep

VALLEY_P_TH = 0.01
"""The point taken along the b_z–P_th valley, unless another is better by `VALLEY_TOLERANCE`."""
VALLEY_TOLERANCE = 0.002
P_TH_LADDER = (0.001, VALLEY_P_TH, 0.03, 0.1, 0.2, 0.35, 0.5, 0.7, 0.9, 0.99)

_FIRST_RUNGS = (0.1, 0.5)
_B_P_LIMITS, _B_Z_LIMITS = (0.001, 1.0), (1e-12, 1e5)
_MAX_WIDENINGS = 4
_FEW_GROUPS = 3000  # below this, g̃1 is so rough that any P_th may hold its lowest cell


class Found(NamedTuple):
    """The end of a search."""

    optimum: Optimum
    planes: list[Sweep]
    """The fine grids that it was chosen from, one for each P_th that came close."""
    at_edge: bool = False
    """Whether g̃1 was still falling where the search had to stop."""


class Search:
    """Sweeps of one catalog.

    `p_th` holds the threshold fixed. With `classic`, errors are ignored: plain friends-of-friends.
    Unless `thorough`, a small reference gets no more values of P_th than a large one.
    """

    def __init__(
        self,
        catalog: Catalog,
        limits: RichnessLimits = RichnessLimits(),  # noqa: B008 (it is frozen)
        *,
        p_th: float | None = None,
        classic: bool = False,
        thorough: bool = True,
    ) -> None:
        self.p_th = None if p_th is None else Linking(1, 1, p_th).p_th
        self.limits, self.geometry = limits, measure(catalog)
        self.n_real = int((require_truth(catalog).groups.richness >= limits.min_richness).sum())
        # With n(z) fixed, a part of the sky links just as it does within the whole.
        self.catalog = replace(catalog, nz=self.geometry.nz)
        if classic:
            self.catalog = replace(self.catalog, z_err=np.zeros(len(catalog)), curves=None)
        self.is_exact = self.catalog.curves is None and not self.catalog.z_err.any()
        """Whether no redshift has an error, so that P_th has no effect."""
        self._roughness = 0.5 / math.sqrt(max(self.n_real, 1))  # about the error of g̃1
        self._tries_all = thorough and self.n_real < _FEW_GROUPS
        self._size = int(np.clip(1500 * self._roughness, 14, 64))

    def plane(self, b_p: Floats, b_z: Floats, p_th: float, of: Catalog | None = None) -> Sweep:
        """Score one grid, on the whole catalog or on the part `of`."""
        return sweep(of or self.catalog, b_p, b_z, p_th, **vars(self.limits))

    def survey(self, p_th: float | None = None, b_p: Range = B_P_RANGE, size: int = 20) -> Sweep:
        """Return a coarse plane, widened until its best cell is off the edges."""
        p_th = p_th or self.p_th or VALLEY_P_TH
        # Without errors, a window links as far as it does with them at P_th = 0.5.
        b_z = default_axes(self.geometry, 0.5 if self.is_exact else p_th)[1]
        shortest = b_z[0] / 4 if self.is_exact else b_z[0]
        size = max(size, self._size // 2)
        plane = self.plane(log_axis(b_p, size), log_axis((shortest, b_z[-1]), size), p_th)
        for _ in range(_MAX_WIDENINGS):
            row, column, _ = _lead(plane)
            axes = widened(plane.b_p, row, _B_P_LIMITS), widened(plane.b_z, column, _B_Z_LIMITS)
            if (*map(len, axes), 1) == plane.g1_tilde.shape:
                break
            try:
                plane = self.plane(*axes, p_th)
            except InputError:  # too many pairs to keep: the search ends here, and says so
                break
        return plane

    def best(self, first: Sweep | None = None, progress: Progress = no_progress) -> Found | None:
        """Return the optimum over all three parameters; None if no setting finds enough groups."""
        surveys = self._climb_ladder(first or self.survey(), progress)
        ranked = sorted((plane for plane in surveys if plane.eligible.any()), key=_depth)
        if not ranked:
            return None
        close = [plane for plane in ranked if _depth(plane) <= _depth(ranked[0]) + self._margin]
        if not self._tries_all:
            close = [p for k, p in enumerate(close) if k < 2 or p.p_th[0] == VALLEY_P_TH]
        fine = []
        for k, plane in enumerate(close):
            progress(0.6 + 0.4 * k / len(close), f"Refining P_th = {plane.p_th[0]:g}")
            fine.append(self._zoom(plane, low_ground(plane, _depth(plane) + self._margin)))
        chosen = choose(fine)
        coarse = close[chosen]
        sizes = coarse.g1_tilde.shape[:2]
        at_edge = any(k in (0, n - 1) for k, n in zip(_lead(coarse), sizes, strict=False))
        optimum = fine[chosen].optimum()
        assert optimum is not None  # a fine grid holds its coarse grid's best cell
        return Found(optimum, fine, at_edge)

    def nearest(self, plane: Sweep, cell: Cell, depth: float) -> Found:
        """Return the bottom of the minimum at `cell`, which `minima(plane, depth)` gave."""
        around = basin(plane, cell, depth) & plane.eligible
        fine = self._zoom(plane, around, cell)
        inside = lies_in(plane, around, fine.b_p, fine.b_z)
        fine = replace(fine, g1_tilde=np.where(inside, fine.g1_tilde, np.inf))
        optimum = fine.optimum()
        assert optimum is not None
        return Found(optimum, [fine])

    @property
    def _margin(self) -> float:
        return 0.005 + self._roughness

    def _climb_ladder(self, first: Sweep, progress: Progress) -> list[Sweep]:
        """Survey other P_th, until the best one has been compared with both its neighbours."""
        if self.is_exact or self.p_th:
            return [first]
        surveys = {VALLEY_P_TH: first}
        b_p = B_P_RANGE
        if first.eligible.any():
            b_p = box(first, low_ground(first, _depth(first) + 2 * self._margin), pad=1)[0]
        rungs: tuple[float, ...] = P_TH_LADDER if self._tries_all else _FIRST_RUNGS
        while untried := [p for p in rungs if p not in surveys]:
            for p_th in untried:
                progress(0.6 * len(surveys) / len(P_TH_LADDER), f"Trying P_th = {p_th:g}")
                surveys[p_th] = self.survey(p_th, b_p, size=12)
            k = P_TH_LADDER.index(min(surveys, key=lambda p: _depth(surveys[p])))
            rungs = P_TH_LADDER[max(k - 1, 0) : k + 2]
        return list(surveys.values())

    def _zoom(self, plane: Sweep, cells: Bools, keep: Cell | None = None) -> Sweep:
        row, column, _ = keep or _lead(plane)
        b_p, b_z = (log_axis(span, self._size) for span in box(plane, cells, pad=1))
        return self.plane(
            np.union1d(b_p, plane.b_p[row]), np.union1d(b_z, plane.b_z[column]), plane.p_th[0]
        )


def choose(planes: list[Sweep]) -> int:
    """Return the place of the lowest plane, or of the valley's usual point if that is as good."""
    depths = [_depth(p) - VALLEY_TOLERANCE * (p.p_th[0] == VALLEY_P_TH) for p in planes]
    return int(np.argmin(depths))


def _depth(plane: Sweep) -> float:
    optimum = plane.optimum()
    return math.inf if optimum is None else optimum.scores.g1_tilde


def _lead(plane: Sweep) -> Cell:
    """Return the best cell or, where none is eligible, the one that comes nearest to being so."""
    optimum = plane.optimum()
    if optimum is not None:
        return optimum.cell
    most = plane.n_found.size - 1 - np.argmax(plane.n_found.ravel()[::-1])  # ties: the loosest
    return tuple(map(int, np.unravel_index(most, plane.n_found.shape)))
