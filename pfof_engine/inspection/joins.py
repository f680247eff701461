"""Where the pieces of a real group join, by any chain of galaxies, members or not."""

from typing import NamedTuple

import numpy as np

from pfof_engine.arrays import Bools
from pfof_engine.inspection.case import Case
from pfof_engine.inspection.dendrogram import Dendrogram, Parameter, Quorum, grow
from pfof_engine.inspection.obstacles import find_obstacle
from pfof_engine.inspection.thresholds import (
    Reason,
    Threshold,
    counted,
    deciding_link,
    just_past,
    listed,
    symbol,
)


class _Aim(NamedTuple):
    headline: str
    pieces: tuple[int, ...]
    """The found groups to join; none to gather most of the members."""
    quorum: Quorum


def explain_joins(case: Case) -> list[Reason]:
    """Return the reasons why the real group of `case` is fragmented, or complete nowhere."""
    aims = _aims(case)
    if not aims:
        return []
    along_b_p, along_p_th = _thresholds(case, aims, "b_p"), _thresholds(case, aims, "p_th")
    return [
        Reason(aim.headline, b_p, p_th, case.real, aim.pieces, *find_obstacle(case, aim.pieces))
        for aim, b_p, p_th in zip(aims, along_b_p, along_p_th, strict=True)
    ]


def _aims(case: Case) -> list[_Aim]:
    outcomes, place, aims = case.judged, case.place(case.id), []
    if not outcomes.real.counted[place]:
        return []
    name = f"Real group {case.id} ({len(case.members):,} members)"
    if outcomes.real.fragmented[place]:
        pieces = tuple(k for k in case.found if outcomes.found.pure_for[k] == place)
        aims.append(_joining(case, f"{name} is split into found groups {listed(pieces)}.", pieces))
        for piece in pieces[1:] if len(pieces) > 2 else ():
            apart = f"Found group {piece} is apart from the largest piece, {pieces[0]}."
            aims.append(_joining(case, apart, (pieces[0], piece)))
    if not outcomes.real.complete[place]:
        sizes = np.unique(case.groups.component[case.members], return_counts=True)[1]
        spread = f"lies in {counted(len(sizes), 'piece')}, the largest with {sizes.max():,} of them"
        headline = f"{name} is complete in no found group: it {spread}."
        aims.append(_Aim(headline, (), Quorum.most_of(case.members)))
    return aims


def _joining(case: Case, headline: str, pieces: tuple[int, ...]) -> _Aim:
    one_each = np.array([case.groups.members.of(piece)[0] for piece in pieces])
    return _Aim(headline, pieces, Quorum(one_each, len(pieces)))


def _gathers(case: Case, tree: Dendrogram, quorum: Quorum) -> Bools:
    covered = tree.total(case.judged.truth.covered[tree.rows])
    return tree.meets(quorum) & (covered >= case.judged.scores.min_partner_richness)


def _thresholds(case: Case, aims: list[_Aim], parameter: Parameter) -> list[Threshold]:
    tree = grow(
        case.groups,
        parameter,
        [aim.quorum for aim in aims],
        lambda tree, quorum: tree.first_level(_gathers(case, tree, quorum)),
    )
    return [_threshold(case, tree, aim) for aim in aims]


def _threshold(case: Case, tree: Dendrogram, aim: _Aim) -> Threshold:
    linking, parameter = case.groups.linking, tree.parameter
    name, reach = symbol(linking, parameter), tree.reach(aim.quorum)
    gathers = _gathers(case, tree, aim.quorum)
    if tree.first_level(gathers) > reach:
        limit = f"{'up' if parameter == 'b_p' else 'down'} to {abs(reach):.3g}"
        deed = "joins them" if aim.pieces else "gathers most of it"
        return Threshold(parameter, f"No {name} {limit} {deed}.")
    node = int(np.argmax(gathers))
    value, link, link_words = deciding_link(case.groups, tree, node)
    while (above := int(tree.parent[node])) >= 0 and tree.level[above] == tree.level[node]:
        node = above
    own = tree.count(case.members)[node]
    others = tree.total(case.judged.truth.covered[tree.rows])[node] - own
    sentence = (
        f"{'They join' if aim.pieces else 'Most of it comes together'} at {name} = {value:.5g}, "
        f"through {link_words}. That group holds {own:,} of the {len(case.members):,} members "
        f"and {counted(others, 'interloper')}."
    )
    return Threshold(parameter, sentence, value, link, just_past(linking, parameter, value, True))
