"""A group's outcome in words, with the exact values at which it changes."""

from typing import NamedTuple

import numpy as np

from pfof_engine.inspection.case import (
    OTHER_METHOD,
    Case,
    by_share,
    follows_link_rule,
    inspect_group,
)
from pfof_engine.inspection.joins import explain_joins
from pfof_engine.inspection.mergers import explain_mergers, merged_pairs
from pfof_engine.inspection.obstacles import photo_z_outliers
from pfof_engine.inspection.thresholds import Reason, counted, listed
from pfof_engine.scoring.outcomes import Outcome

MAX_PAIRS = 300


class Explanation(NamedTuple):
    summary: str
    reasons: list[Reason]
    note: str = ""
    """What was left out, if anything."""

    def __str__(self) -> str:
        return "\n".join(filter(None, [self.summary, *map(str, self.reasons), self.note]))


def explain(case: Case, max_pairs: int | None = MAX_PAIRS) -> Explanation:
    """Say why a group is merged or in pieces, and at which b_p and P_th that ends.

    There is a reason for each merged pair, up to `max_pairs` of the richest; and for the real group
    (a found group's, if it is pure) where that is fragmented or complete nowhere.
    """
    summary = summarize(case)
    if not follows_link_rule(case.groups):
        return Explanation(summary, [], OTHER_METHOD)
    if case.outcomes is None:
        return Explanation(summary, [])
    pairs, n_pairs = merged_pairs(case, max_pairs)
    reasons = explain_mergers(case, pairs)
    if case.kind == "real":
        reasons = explain_joins(case) + reasons
    elif (place := case.outcomes.found.pure_for[case.id]) >= 0:
        real = int(case.outcomes.truth.groups.id[place])
        reasons += explain_joins(inspect_group(case.outcomes, real=real))
    cut = f"These are the richest {len(pairs):,} of {n_pairs:,} merged pairs."
    return Explanation(summary, reasons, cut if n_pairs > len(pairs) else "")


def summarize(case: Case) -> str:
    """Return what the group is made of, or where its members went."""
    if case.outcomes is None:
        return "With no real groups to compare with, its outcome is unknown."
    return _made_of(case) if case.kind == "found" else _went_to(case)


def _made_of(case: Case) -> str:
    truth, members = case.judged.truth, case.members
    covered = members[truth.covered[members]]
    if case.outcome == Outcome.UNJUDGED:
        return f"Only {len(covered)} of its {len(members):,} members are covered: too few to judge."
    own = f"its {len(covered):,} {'members' if len(covered) == len(members) else 'covered members'}"
    if not case.real:
        return f"A chance alignment: no two of {own} are in the same real group."
    shares = [int(np.sum(truth.group_id[covered] == real)) for real in case.real[:3]]
    sources = [
        f"{share:,} from real group {real} (which has {len(case.real_members(real)):,})"
        for real, share in zip(case.real, shares, strict=False)
    ]
    if rest := len(covered) - sum(shares):
        sources.append(f"{rest:,} from elsewhere")
    sentence = f"Of {own}, it has {listed(sources)}."
    if case.outcome == Outcome.SPURIOUS:
        too_poor = 2 * shares[0] > len(covered)
        sentence += (
            " That real group is too poor to count."
            if too_poor
            else " No real group gives it more than half."
        )
    return sentence


def _went_to(case: Case) -> str:
    groups, members = case.groups, case.members
    holders, shares = (column[:3] for column in by_share(groups.group_id[members]))
    places = [
        f"{share:,} in found group {k} (which has {groups.richness[k]:,})"
        for k, share in zip(holders, shares, strict=True)
    ]
    alone = int(np.sum(groups.group_id[members] < 0))
    if rest := len(members) - alone - shares.sum():
        places.append(f"{rest:,} in other groups")
    if alone:
        places.append(f"{alone:,} in no group")
    own = "members" if case.judged.truth.covered.all() else "covered members"
    sentence = f"Of its {len(members):,} {own}, it has {listed(places)}."
    if outliers := int(photo_z_outliers(case, members).sum()):
        sentence += f" That includes {counted(outliers, 'photo-z outlier')}."
    return sentence
