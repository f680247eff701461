"""A few dozen galaxies at one exact redshift, and the chain of friends that grows from one."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import coo_array
from scipy.sparse.csgraph import shortest_path

from pfof_engine.arrays import Floats, Ints
from pfof_engine.catalog.catalog import Catalog
from pfof_engine.geometry.geometry import measure
from pfof_engine.groups.finder import regroup
from pfof_engine.linking.links import list_links
from pfof_engine.linking.parameters import Linking

MEAN_SEPARATION = 5.0
"""In h⁻¹ Mpc, so that l_p = 5 b_p."""
BRIDGE = 1
"""The row of the one galaxy that joins the two clumps at b_p = 0.06."""

# fmt: off
POSITIONS = np.array([
    (-0.80, 0.05), (0.00, 0.00),
    (-0.62, 0.16), (-0.66, -0.14), (-0.95, 0.22), (-1.00, -0.08), (-0.84, -0.30), (-0.72, 0.38),
    (-1.22, 0.06), (-1.06, 0.45), (-0.46, -0.02), (-0.25, 0.08), (-0.98, -0.52),
    (0.25, -0.08), (0.48, 0.02), (0.68, -0.12), (0.70, 0.17), (0.90, 0.02), (0.88, -0.29),
    (1.13, -0.10), (0.92, 0.33), (0.64, -0.39),
    (-0.10, 0.85), (0.12, 0.94), (0.08, 0.70), (0.33, 0.80),
    (-0.25, -0.75), (-0.02, -0.86),
    (-1.35, 0.92), (-0.66, 0.98), (1.20, 0.85), (1.42, 0.36),
    (1.30, -0.78), (0.55, -0.92), (-1.45, -0.50), (-0.72, -0.98),
]).T
"""x and y in h⁻¹ Mpc: two clumps and a bridge, a small group, a pair and some loners."""
# fmt: on


class Chain(NamedTuple):
    i: Ints
    j: Ints
    """With `i`, every pair of friends."""
    step: Floats
    """The fewest links from the first galaxy to each; ∞ outside its group."""
    richness: Ints
    """The size of every component, single galaxies too, from the largest down."""
    span: float
    """The widest distance between two members of the first galaxy's group, in h⁻¹ Mpc."""

    @property
    def n_steps(self) -> int:
        return int(self.step[np.isfinite(self.step)].max())


def grow_chain(x: ArrayLike, y: ArrayLike, b_p: float, first: int = 0) -> Chain:
    """Link galaxies at comoving offsets `x` and `y`, and count the steps from the row `first`.

    >>> grow_chain([0, 0.25, 0.5, 2], [0, 0, 0, 0], b_p=0.06).step.tolist()
    [0.0, 1.0, 2.0, inf]
    """
    points = np.array([x, y], float)
    n = points.shape[1]

    def at(ra: ArrayLike, dec: ArrayLike) -> Catalog:
        return Catalog.from_arrays(ra, dec, np.full(n, 0.5), 0, area=1)

    distance = measure(at(np.zeros(n), np.zeros(n)), "fixed").distance
    geometry = measure(at(*np.degrees(points / distance)), "fixed")
    linking = Linking(b_p * MEAN_SEPARATION, 1, 1, "fixed")
    i, j, *_ = list_links(geometry, linking)
    friends = coo_array((np.ones(len(i)), (i, j)), shape=(n, n)).tocsr()
    step = shortest_path(friends, directed=False, unweighted=True, indices=first)
    members = points[:, np.isfinite(step)]
    span = np.hypot(*(members[:, :, None] - members[:, None, :])).max()
    return Chain(i, j, step, regroup(geometry, linking, 1).richness, float(span))
