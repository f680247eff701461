"""The order in which galaxies join as one parameter loosens: all its settings in one tree."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from pfof_engine.arrays import Bools, Floats, Ints
from pfof_engine.geometry.sphere import separation
from pfof_engine.groups.groups import Groups
from pfof_engine.inspection.cutout import cone, links_among
from pfof_engine.jit import kernel
from pfof_engine.linking.forest import join, new_forest
from pfof_engine.linking.links import Links

Parameter = Literal["b_p", "p_th"]

SIGN: dict[Parameter, int] = {"b_p": 1, "p_th": -1}
"""A *level* is a parameter times its sign, so that links always switch on as the level rises."""

NEARBY: dict[Parameter, float] = {"b_p": 3.0, "p_th": 0.01}
"""The loosest multiple of each parameter that still counts as a nearby setting."""

MAX_CUTOUT = 150_000
"""A cut-out stops growing at this many galaxies; `Dendrogram.reach` says how far it is proven."""

_SLACK = 1 + 1e-6


class Quorum(NamedTuple):
    """The components in question: those that hold at least `needed` of `rows`."""

    rows: Ints
    needed: int

    @classmethod
    def most_of(cls, rows: Ints) -> "Quorum":
        return cls(rows, len(rows) // 2 + 1)


@dataclass(frozen=True, eq=False)
class Dendrogram:
    """Node k < len(rows) is a galaxy; each later node joins two earlier ones, in order of level."""

    parameter: Parameter
    rows: Ints
    """The rising catalog rows of the leaves."""
    parent: Ints
    """−1 for a root."""
    level: Floats
    """The level from which each node is a component; −∞ for a leaf."""
    link: Ints
    """The two catalog rows whose link makes each node; −1 for a leaf."""
    limit: float
    """The highest level whose links were listed."""
    leaks: Bools
    """The node may have friends outside `rows`. Any other is a component of the whole catalog."""

    def count(self, rows: Ints) -> Ints:
        """Return how many of `rows` each node holds."""
        return self.total(np.isin(self.rows, rows))

    def total(self, chosen: Bools) -> Ints:
        """Return how many of the chosen leaves each node holds."""
        totals = np.zeros(len(self.parent), np.int32)
        totals[: len(self.rows)] = chosen
        return _sum_upwards(self.parent, totals)

    def meets(self, quorum: Quorum) -> Bools:
        return self.count(quorum.rows) >= quorum.needed

    def first_level(self, holds: Bools) -> float:
        """Return the level of the earliest node of which `holds` is true; ∞ if there is none."""
        return float(self.level[holds].min(initial=np.inf))

    def reach(self, quorum: Quorum) -> float:
        """Return the highest level at which no chain outside `rows` can gather the quorum.

        Such a chain joins only nodes that leak, so they must hold the quorum between them.
        """
        is_leaf = np.arange(len(self.parent)) < len(self.rows)
        last_sealed = ~self.leaks & np.append(self.leaks, False)[self.parent]
        nodes = np.flatnonzero(last_sealed | (self.leaks & is_leaf))
        when = np.where(self.leaks, -np.inf, self.until)[nodes]
        when = np.sort(np.repeat(when, self.count(quorum.rows)[nodes]))
        if len(when) < quorum.needed:
            return self.limit
        return math.nextafter(when[quorum.needed - 1], -math.inf)

    @property
    def until(self) -> Floats:
        """The level at which each node becomes part of another; ∞ for a root."""
        return np.append(self.level, np.inf)[self.parent]


def build(parameter: Parameter, rows: Ints, links: Links, limit: float) -> Dendrogram:
    """Join `rows` by `links`, which `links_among` listed, from the first to switch on."""
    level = links.critical_b_p if parameter == "b_p" else -links.probability
    order = np.argsort(level)
    parent, used = _kruskal(new_forest(len(rows)), links.i[order], links.j[order])
    used = order[used]
    ends = np.column_stack([rows[links.i[used]], rows[links.j[used]]])
    return Dendrogram(
        parameter,
        rows,
        parent,
        np.concatenate([np.full(len(rows), -np.inf), level[used]]),
        np.concatenate([np.full((len(rows), 2), -1), np.sort(ends, axis=1)]),
        limit,
        np.zeros(len(parent), bool),
    )


def grow(
    groups: Groups,
    parameter: Parameter,
    quorums: Sequence[Quorum],
    wanted: Callable[[Dendrogram, Quorum], float],
) -> Dendrogram:
    """Loosen `parameter` in a cut-out that is large enough to reach each quorum's `wanted` level.

    A chain may leave any cut-out. But a pair links only within b_p max(s/D) of its two galaxies, so
    a cone that also takes each galaxy within its own such angle of the edge holds every friend of
    the galaxies that are their own angle inside it. Only the others, the rim, can leak. If they
    do so too soon, the cone is doubled.
    """
    geometry, catalog = groups.geometry, groups.catalog
    now = getattr(groups.linking, parameter)
    loosest = replace(groups.linking, **{parameter: now * NEARBY[parameter]})
    limit = SIGN[parameter] * getattr(loosest, parameter)
    own_angle = geometry.separation / geometry.distance * (loosest.b_p * _SLACK)
    seeds = np.concatenate([quorum.rows for quorum in quorums])
    middle = seeds[np.argsort(catalog.dec[seeds])[len(seeds) // 2]]
    centre = catalog.ra[middle], catalog.dec[middle]
    extent = separation(catalog.ra[seeds], catalog.dec[seeds], *centre).max()
    radius = float(extent * _SLACK + 3 * np.median(own_angle[seeds]))
    while True:
        rows, angle = cone(geometry, *centre, radius + own_angle)
        tree = build(parameter, rows, links_among(geometry, rows, loosest), limit)
        if len(rows) == len(catalog):
            return tree
        tree = replace(tree, leaks=tree.total(angle + own_angle[rows] > radius) > 0)
        reached = [tree.reach(quorum) for quorum in quorums]
        if len(rows) > MAX_CUTOUT and min(reached) > SIGN[parameter] * now:
            return tree
        if all(r >= min(wanted(tree, q), limit) for r, q in zip(reached, quorums, strict=True)):
            return tree
        radius *= 2


@kernel
def _kruskal(forest: Ints, first: Ints, second: Ints) -> tuple[Ints, Ints]:
    n = len(forest)
    node_of_root, used = np.arange(n), np.empty(n, np.int64)
    parent = np.full(2 * n, -1, np.int32)
    node = n
    for k in range(len(first)):
        stays, goes = join(forest, first[k], second[k])
        if stays != goes:
            parent[node_of_root[stays]] = parent[node_of_root[goes]] = node
            node_of_root[stays], used[node - n] = node, k
            node += 1
    return parent[:node], used[: node - n]


@kernel
def _sum_upwards(parent: Ints, totals: Ints) -> Ints:
    for node in range(len(parent)):
        if parent[node] >= 0:
            totals[parent[node]] += totals[node]
    return totals
