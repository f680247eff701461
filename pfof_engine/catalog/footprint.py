"""The part of the sky that a catalog covers, as runs of nested HEALPix cells (a MOC)."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pfof_engine.arrays import Bools, Floats, as_floats

if TYPE_CHECKING:
    from scipy.spatial import KDTree

Cells = NDArray[np.int64]

FULL_SKY = 4 * math.pi * math.degrees(1) ** 2
"""The area of the sphere, in deg²."""
FINEST = 29
"""The deepest HEALPix level that 64 bits can number."""

NEIGHBOURS = 20
SPARSE_QUANTILE = 0.98
"""An empty disc is a hole when it would hold NEIGHBOURS galaxies even around the loneliest 2%.

So the voids of a strongly clustered, nearby survey are not taken for holes.
"""
MARGIN = 0.17
"""How far the edge lies beyond the outermost galaxies, in units of that disc's radius."""
MAX_POSITIONS = 1_000_000
"""The footprint of a larger catalog is estimated from about this many of its galaxies."""


@dataclass(frozen=True, eq=False)
class Footprint:
    """A region of the sphere, with any number of holes and separate parts. Angles are degrees."""

    bounds: Cells
    """Rising numbers of finest cells: the region starts at each even entry, ends at each odd."""

    @classmethod
    def from_ranges(cls, start: ArrayLike, stop: ArrayLike) -> Footprint:
        """Return the union of the half-open ranges of finest cells, given in any order."""
        first, last = np.sort(np.asarray(start, np.int64)), np.sort(np.asarray(stop, np.int64))
        gap = np.flatnonzero(first[1:] > last[:-1])
        inner = np.column_stack([last[gap], first[gap + 1]]).ravel()
        return cls(np.concatenate([first[:1], inner, last[-1:]]))

    @classmethod
    def from_cells(cls, cells: ArrayLike, level: int) -> Footprint:
        """Return the union of nested HEALPix cells with nside = 2**level."""
        return cls.from_ranges(*_span(np.asarray(cells, np.int64), level))

    @classmethod
    def from_cone(cls, ra: float, dec: float, radius: float) -> Footprint:
        """Return a disc, in cells of about a thousandth of its radius."""
        centre, angle = directions([ra], [dec]), math.radians(radius)
        level = min(math.ceil(math.log2(1000 * _reach(0) / angle)), FINEST)

        def depth_inside(points: Floats) -> Floats:
            return angle - _angle(np.linalg.norm(points - centre, axis=1))

        whole, border = _descend(depth_inside, level)
        border = border[depth_inside(_centres(border, level)) > 0]
        return cls.from_ranges(*np.concatenate([*whole, _span(border, level)], axis=1))

    @classmethod
    def from_positions(cls, ra: ArrayLike, dec: ArrayLike) -> Footprint:
        """Estimate the footprint: all the sky that no improbably large empty disc can reach.

        This is a morphological closing of the positions. Holes smaller than the disc are filled.
        """
        ra, dec = thinned(as_floats(ra), as_floats(dec), np.size(ra))
        # Sorted, distinct cells make the result blind to row order and to repeated rows.
        cells = np.sort(_cells(directions(ra, dec)))
        cells = cells[np.diff(cells, prepend=-1) > 0]
        galaxies = _tree(_centres(cells, FINEST))
        radius = _hole_radius(galaxies)
        margin = MARGIN * radius
        level = int(np.clip(math.ceil(math.log2(_reach(0) / margin)), 0, FINEST))

        # The centres of the empty discs that touch a galaxy trace every edge, one radius out.
        _, rim = _descend(lambda points: radius - _distance(galaxies, points), level)
        discs = _tree(_centres(rim, level))

        def depth_inside(points: Floats) -> Floats:
            side = np.where(_distance(galaxies, points) < radius, 1, -1)
            return side * _distance(discs, points) - (radius - margin)

        whole, border = _descend(depth_inside, level)
        border = border[depth_inside(_centres(border, level)) > 0]
        occupied = cells >> 2 * (FINEST - level)
        spans = [*whole, _span(border, level), _span(occupied, level)]
        return cls.from_ranges(*np.concatenate(spans, axis=1))

    def __and__(self, other: Footprint) -> Footprint:
        """Return the sky that both cover."""
        edges = np.union1d(self.bounds, other.bounds)
        mine, theirs = (np.searchsorted(f.bounds, edges[:-1], "right") % 2 for f in (self, other))
        shared = np.flatnonzero(mine & theirs)
        return Footprint.from_ranges(edges[shared], edges[shared + 1])

    @property
    def area(self) -> float:
        """The area in deg²."""
        return FULL_SKY * float((self.bounds[1::2] - self.bounds[::2]).sum()) / (12 * 4**FINEST)

    def contains(self, ra: ArrayLike, dec: ArrayLike) -> Bools:
        """Tell which positions lie inside."""
        return np.searchsorted(self.bounds, _cells(directions(ra, dec)), "right") % 2 == 1

    def random_points(self, n: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Draw ra and dec uniformly over the footprint."""
        total = np.cumsum(self.bounds[1::2] - self.bounds[::2])
        drawn = rng.integers(total[-1], size=n)
        run = np.searchsorted(total, drawn, "right")
        x, y, z = _centres(self.bounds[1::2][run] - total[run] + drawn, FINEST).T
        return np.degrees(np.arctan2(y, x)) % 360, np.degrees(np.arctan2(z, np.hypot(x, y)))

    def near_edge(self, ra: ArrayLike, dec: ArrayLike, radius: ArrayLike) -> Bools:
        """Tell which circles reach outside, or into a hole. Good to 3% of the radius."""
        points = directions(ra, dec)
        radii = np.broadcast_to(np.radians(as_floats(radius)), len(points))
        near = ~self.contains(ra, dec)
        circle, cells = np.divmod(np.arange(12 * len(points)), 12)
        for level in range(FINEST + 1):
            start, stop = _span(cells, level)
            run = np.searchsorted(self.bounds, start, "right")
            uniform = run == np.searchsorted(self.bounds, stop, "left")
            gaps = ~(uniform & (run % 2 == 1))
            circle, cells, empty = circle[gaps], cells[gaps], uniform[gaps]
            chord = np.linalg.norm(_centres(cells, level) - points[circle], axis=1)
            beyond, reach = _angle(chord) - radii[circle], _reach(level)
            near[circle[beyond <= np.where(empty, 0, -reach)]] = True
            undecided = ~near[circle] & (beyond < reach) & (reach > radii[circle] / 64)
            if not undecided.any():
                break
            circle, cells = np.repeat(circle[undecided], 4), _children(cells[undecided])
        return near


def thinned(ra: Floats, dec: Floats, total: int) -> tuple[Floats, Floats]:
    """Return these positions' share of the `MAX_POSITIONS` that stand for a catalog of `total`.

    The lot falls by a hash of the position, so a catalog can be thinned in any parts and order.
    """
    if total <= MAX_POSITIONS:
        return ra, dec
    lot = np.zeros(len(ra), np.uint64)
    for angle in (ra, dec, ra):
        lot ^= (lot >> np.uint64(32)) ^ angle.view(np.uint64)
        lot *= np.uint64(0x9E3779B97F4A7C15)
    drawn = lot < np.uint64((MAX_POSITIONS << 64) // total)
    return ra[drawn], dec[drawn]


def _descend(
    depth_inside: Callable[[Floats], Floats], last: int
) -> tuple[list[tuple[Cells, Cells]], Cells]:
    """Split only the cells that a region's border may cross, given the signed distance to it.

    Return the spans that are wholly inside, and the cells of the last level left on the border.
    """
    whole = []
    cells = np.arange(12)
    for level in range(last + 1):
        cells = _children(cells) if level else cells
        depth = depth_inside(_centres(cells, level))
        whole.append(_span(cells[depth > _reach(level)], level))
        cells = cells[np.abs(depth) <= _reach(level)]
    return whole, cells


def _hole_radius(galaxies: KDTree) -> float:
    """Return the radius, in radians, above which an empty disc is no accident."""
    if galaxies.n == 1:
        return math.radians(1 / 60)
    sample = galaxies.data[:: max(1, galaxies.n // 4000)]
    chord, _ = galaxies.query(sample, [min(NEIGHBOURS + 1, galaxies.n)])
    return float(np.quantile(_angle(chord), SPARSE_QUANTILE))


def _tree(points: Floats) -> KDTree:
    from scipy.spatial import KDTree

    return KDTree(points, balanced_tree=False)


def _distance(tree: KDTree, points: Floats) -> Floats:
    return _angle(tree.query(points)[0])


def _angle(chord: Floats) -> Floats:
    return 2 * np.arcsin(np.minimum(chord / 2, 1))


def _reach(level: int) -> float:
    """Return a bound, in radians, on the distance from a cell's centre to its corners."""
    return 1.07 / 2**level


def _span(cells: Cells, level: int) -> tuple[Cells, Cells]:
    shift = 2 * (FINEST - level)
    return cells << shift, (cells + 1) << shift


def _children(cells: Cells) -> Cells:
    return (4 * cells[:, None] + np.arange(4)).ravel()


def directions(ra: ArrayLike, dec: ArrayLike) -> Floats:
    """Return unit vectors, a row for each position."""
    lon, lat = np.radians(as_floats(ra)), np.radians(as_floats(dec))
    return np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])


def _cells(points: Floats) -> Cells:
    from astropy_healpix import xyz_to_healpix

    return xyz_to_healpix(*points.T, 2**FINEST, order="nested")


def _centres(cells: Cells, level: int) -> Floats:
    from astropy_healpix import healpix_to_xyz

    return np.column_stack(healpix_to_xyz(cells, 2**level, order="nested"))
