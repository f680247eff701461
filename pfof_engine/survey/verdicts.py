"""Scores against halo ids. Each task judges whole halos; only overmerging needs them all."""

from functools import partial

import numpy as np

from pfof_engine.catalog.truth import Truth
from pfof_engine.scoring.association import Association, associate, mark_swallowed
from pfof_engine.scoring.outcomes import name_outcomes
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
    has_host = real["host"] >= 0
    hosts, host = np.unique(real["host"], return_inverse=True)
    n_overmerged, n_swallowed = mark_swallowed(
        np.flatnonzero(real["counted"] & has_host), host, real["flags"], np.zeros(len(hosts), int)
    )
    pure_for = np.full(n_groups, -1)
    pure_for[pieces["group"]] = np.searchsorted(real["id"], pieces["halo"])
    of_found, of_real = name_outcomes(
        found_counted=np.ones(n_groups, bool),
        pure_for=pure_for,
        real_counted=real["counted"],
        flags=real["flags"],
        has_host=has_host,
        host_group=real["group"],
    )
    survey.store.put_arrays(
        real_id=real["id"],
        real_outcome=of_real.outcome,
        found_outcome=of_found.outcome,
        pure_for=np.append(real["id"], -1)[pure_for],
        n_complete=of_found.n_complete,
    )
    total = dict(zip(COUNT_NAMES, [n_groups, *np.sum(counts, axis=0)], strict=True))
    total |= {"n_overmerged": n_overmerged, "n_swallowed": n_swallowed}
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
