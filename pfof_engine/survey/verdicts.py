"""Scores against halo ids. Each task judges whole halos; only overmerging needs them all."""

from functools import partial

import numpy as np

from pfof_engine.catalog.truth import Truth
from pfof_engine.scoring import association
from pfof_engine.scoring.association import Association, associate
from pfof_engine.scoring.outcomes import Outcome, choose_outcome
from pfof_engine.scoring.scores import COUNT_NAMES, RichnessLimits, Scores, score_fields
from pfof_engine.survey.census import Survey
from pfof_engine.survey.cluster import Each
from pfof_engine.survey.store import Rows, stack, take


def judge(survey: Survey, n_groups: int, each: Each) -> Scores[float]:
    """Return the scores, and store the verdicts on halos and found groups."""
    limits = RichnessLimits.of(**survey.recipe.richness_limits)
    results = each("Scoring", partial(_associate, survey, limits), range(survey.n_tiles))
    counts, halos, pure = zip(*results, strict=True)
    real, pieces = stack(halos), stack(pure)
    real = take(real, np.argsort(real["id"]))
    two_way, fragmented, shattered, has_pure = (
        (real["flags"] & getattr(association, name)) > 0
        for name in ("TWO_WAY", "FRAGMENTED", "SHATTERED", "HAS_PURE")
    )
    complete = real["counted"] & (real["host"] >= 0)
    _, host, guests = np.unique(real["host"][complete], return_inverse=True, return_counts=True)
    swallowed = complete.copy()
    swallowed[complete] = guests[host] >= 2
    marks = complete | has_pure, two_way, fragmented | shattered, swallowed

    pure_for = np.full(n_groups, -1)
    pure_for[pieces["group"]] = pieces["halo"]
    n_complete = np.bincount(real["group"][complete & (real["group"] >= 0)], minlength=n_groups)
    found_marks = (
        (pure_for >= 0) | (n_complete > 0),
        np.isin(np.arange(n_groups), real["group"][two_way]),
        np.isin(pure_for, real["id"][fragmented]),
        n_complete >= 2,
    )
    survey.store.put_arrays(
        real_id=real["id"],
        real_outcome=choose_outcome(real["counted"], Outcome.MISSED, *marks),
        found_outcome=choose_outcome(np.ones(n_groups, bool), Outcome.SPURIOUS, *found_marks),
        pure_for=pure_for,
        n_complete=n_complete,
    )
    total = dict(zip(COUNT_NAMES, [n_groups, *np.sum(counts, axis=0)], strict=True))
    total |= {"n_overmerged": np.count_nonzero(guests >= 2), "n_swallowed": swallowed.sum()}
    return Scores(**score_fields(np.array(list(total.values())), limits))


def _associate(
    survey: Survey, limits: RichnessLimits, hand: int
) -> tuple[tuple[int, ...], Rows, Rows]:
    """Return the counts, the halos that are rich enough to be partners, and their pure groups."""
    rows = survey.store.collect("halos", hand, survey.n_tiles)
    rows = rows or dict.fromkeys(("halo", "component", "size", "group"), np.arange(0))
    real = Truth(rows["halo"], np.ones(len(rows["halo"]), bool)).groups
    labels, first, local = np.unique(rows["component"], return_index=True, return_inverse=True)
    size, group = rows["size"][first].astype(np.int32), rows["group"][first]
    result = Association.blank(len(real.id), len(labels))
    smallest = limits.min_richness, limits.min_partner_richness
    counts = associate(real.start, local[real.members].astype(np.int32), size, *smallest, result)
    halos = {
        "id": real.id,
        "counted": real.richness >= limits.min_richness,
        "flags": result.flags,
        "host": np.append(labels, -1)[result.host],
        "group": np.append(group, -1)[result.host],
    }
    is_pure = result.pure_for >= 0
    pure = {"group": group[is_pure], "halo": real.id[result.pure_for[is_pure]]}
    return counts, take(halos, real.richness >= limits.min_partner_richness), pure
