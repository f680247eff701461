"""What keeps the pieces of a real group apart at the current setting."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from pfof_engine.arrays import Bools, Ints
from pfof_engine.geometry.distances import SPEED_OF_LIGHT
from pfof_engine.inspection.case import Case, by_share
from pfof_engine.inspection.pair import view_pair
from pfof_engine.inspection.thresholds import Cause, Pair, counted, listed
from pfof_engine.linking.links import link_probability, measure_pairs
from pfof_engine.parallel import checkpoint, chunks

OUTLIER_SIGMAS = 3.0
_MOTION = 1000 / SPEED_OF_LIGHT  # allowed for where the true redshift is the group's, not its own
_PAIRS_AT_ONCE = 1 << 18

_WORDS: dict[Cause, str] = {
    "outlier": "photo-z outliers",
    "gap": "a gap on the sky",
    "redshift": "a gap in redshift",
    "ceiling": "errors too wide for P to reach P_th",
}


class Obstacle(NamedTuple):
    why: str
    cause: Cause | None
    near_miss: Pair | None


def photo_z_outliers(case: Case, members: Ints) -> Bools:
    """Flag a real group's members that are over 3σ from their true redshift, else its median."""
    catalog, true_z = case.groups.catalog, case.judged.truth.z
    z, z_err = catalog.z[members], catalog.z_err[members]
    own = np.full(len(z), np.nan) if true_z is None else true_z[members]
    known = own > 0
    typical = np.median(own[known] if known.any() else z)
    leeway = np.hypot(z_err, np.where(known, 0, _MOTION * (1 + typical)))
    return (z_err > 0) & (np.abs(z - np.where(known, own, typical)) > OUTLIER_SIGMAS * leeway)


def find_obstacle(case: Case, pieces: tuple[int, ...]) -> Obstacle:
    """Say what parts the first of `pieces` from the rest; with none, the largest from all."""
    groups, members = case.groups, case.members
    outlier = photo_z_outliers(case, members)
    label = (groups.group_id if pieces else groups.component)[members]
    if not pieces:  # among equally large pieces, the one at the right redshift is the main one
        labels, sizes = by_share(label)
        pieces = tuple(labels[np.lexsort((np.isin(labels, label[outlier]), -sizes))].tolist())
    if len(pieces) < 2:
        return Obstacle("", None, None)

    in_main = label == pieces[0]
    cut_off: Counter[Cause] = Counter()
    misses: dict[Cause, list[tuple[float, Pair]]] = {}
    for piece in pieces[1:]:
        inside = label == piece
        cause, shortfall, pair = _nearest_miss(case, members[in_main], members[inside])
        astray = max(outlier[inside].mean(), outlier[in_main].mean()) > 0.5
        if (
            astray
            and link_probability(groups.geometry, *pair, groups.linking.b_z) < groups.linking.p_th
        ):
            cause = "outlier"
        cut_off[cause] += int(inside.sum())
        misses.setdefault(cause, []).append((shortfall, pair))

    cause = cut_off.most_common(1)[0][0]
    pair = min(misses[cause])[1]
    causes = [f"{_WORDS[c]} ({counted(n, 'member')})" for c, n in cut_off.most_common()]
    nearest = view_pair(groups.geometry, groups.linking, *pair)
    why = (
        f"Cut off from the largest piece by {listed(causes)}. The nearest miss, galaxies "
        f"{nearest.ids[0]} and {nearest.ids[1]}, {nearest.failure}."
    )
    return Obstacle(why, cause, pair)


def _nearest_miss(case: Case, main: Ints, piece: Ints) -> tuple[Cause, float, Pair]:
    """Return why no pair across two sets links, how far the best one falls short, and that pair.

    If any pair passes on the sky, the best has the highest P of those. Otherwise it is the closest
    of the pairs that pass in redshift, or failing that of all.
    """
    geometry, linking = case.groups.geometry, case.groups.linking
    best: list[tuple[int, float, Pair]] = []
    for part in chunks(len(piece), max(1, _PAIRS_AT_ONCE // len(main))):
        checkpoint()
        first, second = (rows.ravel() for rows in np.meshgrid(main, piece[part]))
        i, j, critical, p = measure_pairs(geometry, first, second, linking.b_z)
        rank = np.where(critical <= linking.b_p, 0, np.where(p >= linking.p_th, 1, 2))
        shortfall = np.where(rank == 0, -p, critical)
        k = np.lexsort((critical, shortfall, rank))[0]
        best.append((int(rank[k]), float(shortfall[k]), (int(i[k]), int(j[k]))))
    best_rank, least, pair = min(best)
    if best_rank > 0:
        return "gap", least, pair
    with_twins = link_probability(geometry, pair, pair, linking.b_z)
    return "ceiling" if with_twins.max() < linking.p_th else "redshift", least, pair
