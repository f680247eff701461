"""The best cuts on share and reliability for one set of halos, and what "best" means."""

from typing import NamedTuple

import numpy as np

from pfof_engine.arrays import Bools, Floats
from pfof_engine.catalog.catalog import Catalog
from pfof_engine.catalog.truth import Truth
from pfof_engine.refined.claims import Claims, assign
from pfof_engine.refined.features import curve_features, group_features
from pfof_engine.refined.halos import Halos
from pfof_engine.refined.logistic import predict, regress
from pfof_engine.refined.sample import Sample
from pfof_engine.scoring.association import TWO_WAY, Association, associate
from pfof_engine.scoring.scores import RichnessLimits, Scores, score_fields
from pfof_engine.tuning.optimum import TOLERANCE, has_enough_groups
from pfof_engine.tuning.planes import low_ground
from pfof_engine.tuning.search import Search

_SHARES = 0.07, 0.1, 0.13, 0.17, 0.22, 0.28, 0.35, 0.45, 0.55, 0.65
_CUTS = np.append(np.arange(10) / 40, np.arange(5, 17) / 20)
_BROKEN_ALLOWED, _SWALLOWED_ALLOWED = 0.97, 0.36  # of PFOF's: a margin for other fields
_BROKEN_COST, _SWALLOWED_COST = 0.4, 3.0  # in g̃1, for each share of the real groups beyond that


class Goal(NamedTuple):
    """The lowest g̃1 that breaks and swallows no more than these shares of the real groups."""

    limits: RichnessLimits
    broken: float
    swallowed: float

    @classmethod
    def beside_pfof(cls, catalog: Catalog, limits: RichnessLimits) -> "Goal":
        """Allow somewhat fewer failures than PFOF has at its optimum on `catalog`."""
        found = Search(catalog, limits, thorough=False).best()
        if found is None:
            return cls(limits, 1, 1)
        # Along PFOF's valley these counts vary far more than g̃1 does, so take their means.
        best = found.optimum.scores
        level = best.g1_tilde + TOLERANCE
        counts = [
            np.array([plane.n_broken, plane.n_swallowed])[:, low_ground(plane, level)]
            for plane in found.planes
        ]
        broken, swallowed = np.hstack(counts).mean(axis=1) / best.n_real
        return cls(limits, _BROKEN_ALLOWED * broken, _SWALLOWED_ALLOWED * swallowed)

    def cost(self, scores: Scores[Floats]) -> Floats:
        """Return g̃1, plus the price of missing the goal."""
        return (
            np.where(has_enough_groups(scores.n_found, scores.n_real), scores.g1_tilde, 2)
            + _BROKEN_COST * np.maximum(scores.n_broken / scores.n_real - self.broken, 0)
            + _SWALLOWED_COST * np.maximum(scores.n_swallowed / scores.n_real - self.swallowed, 0)
        )


class Cuts(NamedTuple):
    cost: float
    min_share: float
    min_reliability: float
    weights: Floats
    curve: Floats
    reliability: Floats
    """Of each halo, from the logistic `weights` and then those of the `curve`."""
    claims: Claims
    counted: Bools
    """Which halos have enough covered members to be judged."""


def best_cuts(sample: Sample, halos: Halos, truth: Truth, goal: Goal) -> Cuts | None:
    """Return the cheapest cuts; None if no halo can be judged."""
    trials = (_try(sample, halos, truth, goal, min_share) for min_share in _SHARES)
    return min((t for t in trials if t is not None), key=lambda t: t.cost, default=None)


def _try(sample: Sample, halos: Halos, truth: Truth, goal: Goal, min_share: float) -> Cuts | None:
    """Calibrate reliability for one rule of membership, and find the best cut on it."""
    claims, real, n = assign(sample, halos, min_share), truth.groups, len(sample.z)
    component, limits = claims.components(n), goal.limits
    size = np.ones(2 * n, np.int32)
    size[:n] = np.bincount(component[truth.covered], minlength=n)
    counted = size[claims.centre] >= limits.min_richness
    if not counted.any():
        return None
    verdict, label = Association.blank(len(real.id), 2 * n), component[real.members]
    smallest = limits.min_richness, limits.min_partner_richness
    associate(real.start, label, size, *smallest, verdict)
    two_way = np.isin(claims.centre, verdict.host[(verdict.flags & TWO_WAY) > 0])
    features = group_features(sample, halos, claims)
    weights = regress(features[:, counted], two_way[counted])
    features = curve_features(predict(weights, features))
    curve = regress(features[:, counted], two_way[counted])

    reliability, of_label = predict(curve, features), np.ones(n)
    of_label[claims.centre] = np.where(claims.richness < limits.min_richness, 1, reliability)
    of_member, alone = of_label[label], real.members + np.int32(n)  # the labels of dissolved ones
    counts = [
        (
            np.count_nonzero(reliability[counted] >= cut),
            *associate(
                real.start, np.where(of_member >= cut, label, alone), size, *smallest, verdict
            ),
        )
        for cut in _CUTS
    ]
    cost = goal.cost(Scores(**score_fields(np.array(counts), limits)))
    best = int(np.argmin(cost))
    cut = float(_CUTS[best])
    return Cuts(float(cost[best]), min_share, cut, weights, curve, reliability, claims, counted)
