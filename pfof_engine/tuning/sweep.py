"""Every score on a grid of settings."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pfof_engine.arrays import Bools, Floats, Ints
from pfof_engine.catalog.catalog import Catalog
from pfof_engine.errors import InputError
from pfof_engine.geometry.geometry import Lengths, measure
from pfof_engine.groups.groups import MIN_RICHNESS
from pfof_engine.linking.index import build_index
from pfof_engine.linking.links import redshift_test
from pfof_engine.linking.pairs import MAX_STORED_PAIRS, near_pairs, plan_search
from pfof_engine.linking.parameters import Linking
from pfof_engine.parallel import Progress, no_progress, parallel_map, thread_count
from pfof_engine.scoring.outcomes import require_truth
from pfof_engine.scoring.scores import COUNT_NAMES, RichnessLimits, Scores, score_fields
from pfof_engine.tuning.grid_counts import Reference, count_columns, grade, sort_links
from pfof_engine.tuning.optimum import Optimum, best_cell, has_enough_groups

MAX_CELLS = 1_000_000


@dataclass(frozen=True, repr=False)
class Sweep(Scores[Floats]):
    """`Scores` in which each score is an array with the axes b_p, b_z and p_th."""

    b_p: Floats
    b_z: Floats
    p_th: Floats
    lengths: Lengths

    def __repr__(self) -> str:
        return f"<Scores on {len(self.b_p)} b_p × {len(self.b_z)} b_z × {len(self.p_th)} p_th>"

    @property
    def eligible(self) -> Bools:
        """The cells that can be an optimum. The others lead to the false minimum."""
        return has_enough_groups(self.n_found, self.n_real)

    def linking(self, cell: tuple[int, ...]) -> Linking:
        """Return the setting of one cell."""
        return Linking(self.b_p[cell[0]], self.b_z[cell[1]], self.p_th[cell[2]], self.lengths)

    def at(self, cell: tuple[int, ...]) -> Scores[float]:
        """Return the scores of one cell."""
        counts = np.array([getattr(self, name)[cell] for name in COUNT_NAMES])
        limits = RichnessLimits(self.min_richness, self.min_partner_richness)
        return Scores(**score_fields(counts, limits))

    def optimum(self) -> Optimum | None:
        """Return the eligible cell with the lowest g̃1, or None if no cell is eligible."""
        cell = best_cell(self)
        return None if cell is None else Optimum(self.linking(cell), self.at(cell), cell)


def sweep(
    catalog: Catalog,
    b_p: ArrayLike,
    b_z: ArrayLike,
    p_th: ArrayLike,
    *,
    lengths: Lengths = "scaled",
    min_richness: int = MIN_RICHNESS,
    min_partner_richness: int | None = None,
    progress: Progress = no_progress,
) -> Sweep:
    """Score every combination of the given values, exactly as separate runs would.

    The values may come in any order. With `lengths="fixed"`, `b_p` and `b_z` are l_p and l_z in
    h⁻¹ Mpc; with `"window"`, `b_z` is a window in redshift.
    """
    axes = [np.array(values, float, ndmin=1).ravel() for values in (b_p, b_z, p_th)]
    if not 0 < np.prod([len(axis) for axis in axes]) <= MAX_CELLS:
        raise InputError(f"A sweep needs between 1 and {MAX_CELLS:,} cells.")
    for extreme in (np.min, np.max):
        Linking(extreme(axes[0]), extreme(axes[1]), extreme(axes[2]), lengths)
    limits = RichnessLimits.of(min_richness, min_partner_richness)

    rising, places = zip(*(np.unique(axis, return_inverse=True) for axis in axes), strict=True)
    counts = _count(catalog, lengths, rising, limits, progress)[np.ix_(*places)]
    return Sweep(
        **score_fields(counts, limits), b_p=axes[0], b_z=axes[1], p_th=axes[2], lengths=lengths
    )


def _count(
    catalog: Catalog,
    lengths: Lengths,
    axes: tuple[Floats, ...],
    limits: RichnessLimits,
    progress: Progress,
) -> Ints:
    b_p, b_z, p_th = axes
    truth, geometry = require_truth(catalog), measure(catalog, lengths)
    loosest = redshift_test(geometry, p_th[0])
    index = build_index(geometry, loosest.spread(), b_p[-1], b_z[-1])
    tasks = plan_search(index, MAX_STORED_PAIRS)
    reference = Reference.of(truth, index.row, limits)
    stride = min(thread_count(), len(b_z))
    shares = [range(first, len(b_z), stride) for first in range(stride)]

    def count_plane(k: int) -> Ints:
        progress(k / len(p_th), f"Scoring P_th = {p_th[k]:g}")
        test = redshift_test(geometry, p_th[k]) if k else loosest
        parts = parallel_map(
            lambda task: [
                grade(pairs, test.levels(index, pairs, b_z), reference.node, b_p, len(b_z))
                for pairs in near_pairs(index, [task])
            ],
            tasks,
        )
        links = sort_links([batch for part in parts for batch in part], len(b_p) * len(b_z))
        del parts
        plane = np.empty((len(b_z), len(b_p), len(COUNT_NAMES)), np.int64)
        counted = parallel_map(
            lambda s: count_columns(links, s, len(b_p), reference, limits), shares
        )
        for columns, counts in zip(shares, counted, strict=True):
            plane[columns] = counts
        return plane.swapaxes(0, 1)

    return np.stack([count_plane(k) for k in range(len(p_th))], axis=2)
