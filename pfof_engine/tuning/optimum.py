"""The best cell of a grid, safe from the false minimum.

One perfect group and nothing else scores g̃1 = 0.707, which at poor photo-z beats every useful
catalog. So an optimum must find at least a third as many groups as there are.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pfof_engine.arrays import Floats
from pfof_engine.linking.parameters import Linking
from pfof_engine.scoring.scores import Scores

TOLERANCE = 0.005
"""Differences in g̃1 below this do not decide between settings."""
_BOUNDARY = 0.4  # of the real groups: too close to a third to be a minimum of its own


def has_enough_groups(n_found: Any, n_real: Any) -> Any:
    """Return whether N_found ≥ N_real / 3, for numbers or arrays."""
    return (3 * n_found >= n_real) & (n_real > 0)


@dataclass(frozen=True)
class Optimum:
    """The best setting that was tried."""

    linking: Linking
    scores: Scores[float]
    cell: tuple[int, ...]

    @property
    def on_boundary(self) -> bool:
        """Whether only the false-minimum rule holds it in place."""
        return self.scores.n_found < _BOUNDARY * self.scores.n_real


def best_cell(grid: Scores[Floats]) -> tuple[int, ...] | None:
    """Return the lowest eligible cell, or one as good that is away from the rule's boundary."""
    eligible = np.where(has_enough_groups(grid.n_found, grid.n_real), grid.g1_tilde, np.inf)
    if not np.isfinite(eligible).any():
        return None
    inside = np.where(grid.n_found >= _BOUNDARY * grid.n_real, eligible, np.inf)
    chosen = inside if inside.min() <= eligible.min() + TOLERANCE else eligible
    return tuple(int(k) for k in np.unravel_index(np.argmin(chosen), chosen.shape))
