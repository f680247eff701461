"""A group's history along b_p, and the values at which it is a two-way match."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from pfof_engine.arrays import Bools, Floats, Ints
from pfof_engine.errors import InputError
from pfof_engine.inspection.case import OTHER_METHOD, Case, follows_link_rule
from pfof_engine.inspection.dendrogram import Dendrogram, Quorum, grow
from pfof_engine.inspection.thresholds import Pair, just_past
from pfof_engine.linking.parameters import Linking

MAX_REAL_GROUPS = 6
MAX_LANES = 60
_MAX_BRANCHES = 1500
_OVERGROWN, _LEAST_OVERGROWN = 4, 100  # times the case's galaxies; galaxies


class MergeTree(NamedTuple):
    """Exact from b_p = 0 to `end`, with the other parameters as they are."""

    linking: Linking
    end: float
    """Three times the current b_p, or less if the group is lost in a far larger one by then."""
    branches: pd.DataFrame
    """A row for each component: it exists for `start` ≤ b_p < `stop`, is drawn at `lane` and then
    joins `next_lane`. It has `richness` galaxies, `own` of them in the case, and more than half of
    its covered ones in `real` (a place in `case.real`, or −1). The link between rows `i` and `j`
    ends it. A stray member's branch may stop early, where it joins a far-flung structure."""
    two_way: dict[int, list[tuple[float, float]]]
    """For the case's first real groups, each interval start ≤ b_p < stop of a two-way match.
    A stop of ∞ means that it still holds at three times the current b_p."""

    @property
    def last_link(self) -> Pair | None:
        """The longest link in the tree that holds now: the first to fail as b_p falls."""
        held = self.branches[
            (self.branches["stop"] <= self.linking.b_p) & (self.branches["i"] >= 0)
        ]
        if held.empty:
            return None
        last = held["stop"].idxmax()
        return int(held["i"][last]), int(held["j"][last])

    def nearest_match(self, real: int) -> Linking | None:
        """Return the closest setting that makes `real` a two-way match, unless it is one now."""
        b_p, edges = self.linking.b_p, []
        for start, stop in self.two_way[real]:
            if start <= b_p < stop:
                return None
            edges.append(start if start > b_p else stop)
        edge = min(edges, key=lambda value: abs(math.log(value / b_p)), default=None)
        return None if edge is None else just_past(self.linking, "b_p", edge, linked=edge > b_p)


def merge_tree(case: Case) -> MergeTree:
    """Return how the galaxies of a case come together as b_p rises, and what else joins them.

    A rich group shows its `MAX_LANES` largest branches; smaller ones count in their richness.
    """
    if not follows_link_rule(case.groups):
        raise InputError(OTHER_METHOD)
    linking, reals = case.groups.linking, case.real[:MAX_REAL_GROUPS]
    dwarfed = len(case.rows) > max(_OVERGROWN * len(case.members), _LEAST_OVERGROWN)
    rows = case.members if dwarfed else case.rows
    too_many = max(_OVERGROWN * len(rows), _LEAST_OVERGROWN)
    quorums = [Quorum.most_of(own) for own in (case.members, *map(case.real_members, reals))]

    def last_level(tree: Dendrogram, _: object = None) -> float:
        lost = tree.meets(quorums[0]) & (tree.total(np.ones(len(tree.rows), bool)) > too_many)
        return max(math.nextafter(tree.first_level(lost), 0), linking.b_p)

    tree = grow(case.groups, "b_p", quorums, last_level)
    end = min(last_level(tree), *map(tree.reach, quorums))
    source, two_way = np.full(len(tree.parent), -1), {}
    for k, real in enumerate(reals):
        pure, two_way[real] = _matches(case, tree, case.real_members(real), end)
        source[pure] = k
    return MergeTree(linking, end, _branches(case, tree, rows, end, source), two_way)


def _matches(
    case: Case, tree: Dendrogram, members: Ints, end: float
) -> tuple[Bools, list[tuple[float, float]]]:
    """Return which nodes are mostly a real group's `members`, and its two-way intervals."""
    covered, held = tree.total(case.judged.truth.covered[tree.rows]), tree.count(members)
    pure, limits = 2 * held > covered, case.judged.scores
    matches = pure & (2 * held > len(members)) & (tree.level <= end)
    # A match counts if one side has the minimum richness and the other that of a partner.
    matches &= np.maximum(covered, len(members)) >= limits.min_richness
    matches &= np.minimum(covered, len(members)) >= limits.min_partner_richness
    return pure, _intervals(tree.level[matches], tree.until[matches])


def _intervals(start: Floats, stop: Floats) -> list[tuple[float, float]]:
    """Merge rising intervals that touch."""
    start, stop = start[start < stop], stop[start < stop]
    opens, closes = ~np.isin(start, stop), ~np.isin(stop, start)
    return list(zip(start[opens].tolist(), stop[closes].tolist(), strict=True))


def _branches(case: Case, tree: Dendrogram, rows: Ints, end: float, source: Ints) -> pd.DataFrame:
    size, own = tree.total(np.ones(len(tree.rows), bool)), tree.count(rows)
    exists = (tree.level <= end) & ~tree.leaks
    parent = np.where(exists[tree.parent], tree.parent, -1)
    nodes = np.flatnonzero(_shown(case, parent, size, own, exists))
    lane = _lanes(nodes, parent, own, size)
    above = parent[nodes]
    frame = pd.DataFrame(
        {
            "start": np.maximum(tree.level[nodes], 0),
            "stop": np.minimum(tree.until[nodes], end),
            "lane": lane[nodes],
            "next_lane": lane[np.where(above >= 0, above, nodes)],
            "richness": size[nodes],
            "own": own[nodes],
            "real": source[nodes],
            "i": np.where(above >= 0, tree.link[above, 0], -1),
            "j": np.where(above >= 0, tree.link[above, 1], -1),
        }
    )
    return frame if len(frame) <= _MAX_BRANCHES else _coarsened(frame)


def _shown(case: Case, parent: Ints, size: Ints, own: Ints, exists: Bools) -> Bools:
    """Choose the branches that hold most of the case, and the largest groups that they absorb."""
    fullest_child = np.zeros(len(parent) + 1, int)  # the extra entry answers for −1
    np.maximum.at(fullest_child, parent, own)
    least, fullest = 1, own[exists].max(initial=1)
    while np.sum(exists & (own >= least) & (fullest_child[:-1] < least)) > MAX_LANES:
        least = math.ceil(least * 1.2)
    shown = exists & (own >= min(least, fullest))
    absorbed = ~shown & np.append(shown, False)[parent] & (size - own >= case.groups.min_richness)
    visitors = np.flatnonzero(absorbed)
    shown[visitors[np.argsort(-size[visitors], kind="stable")[: MAX_LANES // 5]]] = True
    return shown


def _lanes(nodes: Ints, parent: Ints, own: Ints, size: Ints) -> Ints:
    """Keep each node in the lane of its main child, so that trunks run straight and none cross."""
    children: dict[int, list[int]] = {}
    for node in nodes[np.lexsort((size[nodes], own[nodes]))].tolist():
        children.setdefault(int(parent[node]), []).append(node)
    lane, free, stack = np.zeros(len(parent), int), 0, children.get(-1, [])
    while stack:
        node = stack.pop()
        lane[node] = free
        stack += children.get(node, [])
        free += node not in children
    return lane


def _coarsened(frame: pd.DataFrame) -> pd.DataFrame:
    """Run together a lane's steps within 5% in richness, under the last one's values."""
    step = np.floor(np.log(frame["richness"]) / math.log(1.05))
    runs = frame.groupby([frame["lane"], step, frame["real"]], sort=False)
    return frame.assign(start=runs["start"].transform("min")).loc[runs.tail(1).index]
