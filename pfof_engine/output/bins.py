"""Scores in bins of redshift (Jian et al. 2014, Figure 9)."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pfof_engine.scoring.outcomes import Outcomes
from pfof_engine.scoring.real_groups import locate_halos
from pfof_engine.scoring.scores import RichnessLimits, Scores, score_fields
from pfof_engine.tuning.regions import count_in_bins


class RedshiftBin(NamedTuple):
    """The groups with `z_low` ≤ z < `z_high`."""

    z_low: float
    z_high: float
    scores: Scores[float]


def scores_by_redshift(outcomes: Outcomes, edges: Sequence[float]) -> list[RedshiftBin]:
    """Bin each found group by its own redshift, and each real group by its true one."""
    groups, overall = outcomes.groups, outcomes.scores
    limits = RichnessLimits(overall.min_richness, overall.min_partner_richness)
    found = np.digitize(groups.circles.z, edges)
    real = np.digitize(locate_halos(groups.catalog, outcomes.truth).circles.z, edges)
    inside = count_in_bins(outcomes, found, real, len(edges) + 1)[1:-1]
    return [
        RedshiftBin(low, high, Scores(**score_fields(counts, limits)))
        for (low, high), counts in zip(pairwise(edges), inside, strict=True)
    ]
