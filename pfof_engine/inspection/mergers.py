"""Where two merged real groups part.

They are merged while one component holds more than half of each. Tightening a parameter only
removes links, so all that matters lies within the found group that holds them now.
"""

from functools import cache
from itertools import islice

import numpy as np

from pfof_engine.arrays import Bools
from pfof_engine.inspection.case import Case, inspect_group
from pfof_engine.inspection.cutout import links_among
from pfof_engine.inspection.dendrogram import Dendrogram, build
from pfof_engine.inspection.thresholds import (
    Reason,
    Threshold,
    deciding_link,
    just_past,
    symbol,
)


def merged_pairs(case: Case, limit: int | None) -> tuple[list[tuple[int, int]], int]:
    """Return up to `limit` of the case's merged pairs, richest first, and how many there are."""
    real = case.judged.real
    host = case.id if case.kind == "found" else int(real.complete_in[case.place(case.id)])
    if host < 0:
        return [], 0
    sources = inspect_group(case.judged, found=host).real
    inside = [k for k in sources if real.complete_in[case.place(k)] == host]
    if case.kind == "real":
        return [(case.id, k) for k in inside if k != case.id][:limit], len(inside) - 1
    pairs = ((a, b) for n, b in enumerate(inside) for a in inside[:n])
    return list(islice(pairs, limit)), len(inside) * (len(inside) - 1) // 2


def explain_mergers(case: Case, pairs: list[tuple[int, int]]) -> list[Reason]:
    """Return the reason for each of `pairs`, which are complete in one found group."""
    if not pairs:
        return []
    groups = case.groups
    host = int(case.judged.real.complete_in[case.place(pairs[0][0])])
    rows = np.sort(groups.members.of(host))
    links = links_among(groups.geometry, rows, groups.linking)
    along_b_p = _Parting(case, build("b_p", rows, links, groups.linking.b_p))
    along_p_th = _Parting(case, build("p_th", rows, links, -groups.linking.p_th))

    def named(real: int) -> str:
        return f"{real} ({len(case.real_members(real)):,} members)"

    return [
        Reason(
            f"Real groups {named(a)} and {named(b)} are merged in found group {host}.",
            along_b_p.threshold(a, b),
            along_p_th.threshold(a, b),
            (a, b),
        )
        for a, b in pairs
    ]


class _Parting:
    """Reads the pairs of one found group off one of its two trees."""

    def __init__(self, case: Case, tree: Dendrogram) -> None:
        self._case, self._tree = case, tree
        self._size = tree.total(case.judged.truth.covered[tree.rows])
        self._holds_most = cache(self._majority)

    def _majority(self, real: int) -> Bools:
        members = self._case.real_members(real)
        return 2 * self._tree.count(members) > len(members)

    def threshold(self, a: int, b: int) -> Threshold:
        case, tree, parameter = self._case, self._tree, self._tree.parameter
        name = symbol(case.groups.linking, parameter)
        node = int(np.argmax(self._holds_most(a) & self._holds_most(b)))
        value, link, link_words = deciding_link(case.groups, tree, node)
        if parameter == "p_th" and value == 1:
            return Threshold(parameter, "No P_th parts them: links with P = 1 hold them together.")
        if value == 0:
            return Threshold(parameter, f"No {name} parts them: they coincide on the sky.")

        before = tree.level < tree.level[node]
        left = {k: int(self._size[self._holds_most(k) & before].max(initial=0)) for k in (a, b)}
        broken = tuple(k for k in (a, b) if left[k] == 0)
        small = tuple(k for k in (a, b) if 0 < left[k] < case.judged.scores.min_partner_richness)
        where = f"{'below' if parameter == 'b_p' else 'above'} {name} = {value:.5g}"
        if broken:
            who = "Both groups break" if len(broken) == 2 else f"Real group {broken[0]} breaks"
            sentence = f"{who} up first: the merger ends only {where}, when {link_words} fails."
        else:
            sentence = f"They part {where}, when {link_words} fails; neither breaks up first."
        for k in small:
            sentence += f" Real group {k} is left in a piece of {left[k]}, too small to count."
        setting = just_past(case.groups.linking, parameter, value, linked=False)
        return Threshold(parameter, sentence, value, link, setting, broken)
