"""How far the refined finder can be trusted: calibration, the trade-off, and held-out scores."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from pfof_engine.arrays import Bools, Floats, Ints
from pfof_engine.catalog.catalog import Catalog
from pfof_engine.catalog.truth import Truth
from pfof_engine.groups.groups import MIN_RICHNESS
from pfof_engine.parallel import Progress, checkpoint, no_progress
from pfof_engine.refined.claims import truly_belong
from pfof_engine.refined.finder import RefinedGroups, find_refined
from pfof_engine.refined.fitting import fit_refined
from pfof_engine.scoring.outcomes import judge_groups, require_truth, score_groups
from pfof_engine.scoring.scores import RichnessLimits, Scores, score_fields
from pfof_engine.tuning.checks import N_FOLDS
from pfof_engine.tuning.regions import (
    N_REGIONS,
    cover_only,
    region_counts,
    score_errors,
    sky_regions,
)
from pfof_engine.tuning.result import Estimate

N_BINS = 10


class Calibration(NamedTuple):
    """Stated probabilities, and whether each came true."""

    stated: Floats
    came_true: Bools

    def table(self) -> pd.DataFrame:
        """Return each tenth of probability in use: `count`, mean `stated`, and the `observed`
        frequency with its 68% Wilson interval, `low` to `high`."""
        frame = pd.DataFrame({"stated": self.stated, "observed": self.came_true.astype(float)})
        bins = frame.groupby(np.minimum(self.stated * N_BINS, N_BINS - 1).astype(int))
        table = bins.mean().assign(count=bins.size())
        p, n = table.observed, table["count"]
        middle, half = (n * p + 0.5) / (n + 1), np.sqrt(n * p * (1 - p) + 0.25) / (n + 1)
        return table.assign(low=middle - half, high=middle + half)

    @property
    def error(self) -> float:
        """The gap between stated and observed, averaged over the bins by their counts."""
        table = self.table()
        gap = (table.stated - table.observed).abs()
        return float(np.average(gap, weights=table["count"])) if len(table) else np.nan


class Calibrations(NamedTuple):
    reliability: Calibration
    membership: Calibration


class HeldOut(NamedTuple):
    """Each quarter of the sky, under a model fitted to the other three."""

    estimate: Estimate
    counts: Ints
    """By sky region, as from `region_counts`."""
    calibrations: Calibrations


def calibrations(
    groups: RefinedGroups,
    truth: Truth | None = None,
    *,
    min_partner_richness: int | None = None,
    within: Bools | None = None,
) -> Calibrations:
    """Check both probabilities on the groups that the truth can judge, and on their members.

    Groups below the cut on reliability count too. `within` marks the galaxies, and so the
    centres, to look at. This is a fair test only where the model was not fitted.
    """
    truth, uncut = truth or require_truth(groups.catalog), groups.cut(0)
    found = judge_groups(uncut, truth, min_partner_richness=min_partner_richness).found
    judged = found.counted if within is None else found.counted & within[uncut.centre]
    claims, _, membership = uncut.candidates
    known = np.append(judged, False)[uncut.group_id[claims.row]] & truth.covered[claims.row]
    return Calibrations(
        Calibration(uncut.reliability[judged], found.two_way[judged]),
        Calibration(membership[known], truly_belong(claims, truth)[known]),
    )


def trade_off(groups: RefinedGroups, *, min_partner_richness: int | None = None) -> pd.DataFrame:
    """Return every score at cuts on reliability from 0 to 0.95, which are the index."""
    rows = {}
    for cut in np.arange(20) / 20:
        checkpoint()
        rows[cut] = vars(
            score_groups(groups.cut(cut), groups.catalog, min_partner_richness=min_partner_richness)
        )
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("min_reliability")


def cross_validate(
    catalog: Catalog,
    *,
    min_richness: int = MIN_RICHNESS,
    min_partner_richness: int | None = None,
    use_magnitudes: bool = True,
    progress: Progress = no_progress,
) -> HeldOut:
    """Fit four times, and score each fit on the quarter of the sky that it did not see.

    The regions are those of `tune`, so the two methods' held-out scores can be compared.
    """
    limits = RichnessLimits.of(min_richness, min_partner_richness)
    region, per_fold = sky_regions(catalog), N_REGIONS // N_FOLDS
    counts, checks = [], []
    for fold in range(N_FOLDS):
        progress(fold / N_FOLDS, "Scoring on held-out regions")
        unseen = region // per_fold == fold
        training = cover_only(catalog, ~unseen)
        model = fit_refined(training, use_magnitudes=use_magnitudes, **vars(limits))
        groups = find_refined(catalog, model, min_richness=min_richness)
        outcomes = judge_groups(groups, min_partner_richness=min_partner_richness)
        counts.append(region_counts(outcomes, region)[fold * per_fold : (fold + 1) * per_fold])
        checks.append(
            calibrations(groups, min_partner_richness=min_partner_richness, within=unseen)
        )
    by_region = np.concatenate(counts)
    scores: Scores[float] = Scores(**score_fields(by_region.sum(axis=0), limits))
    pooled = (
        Calibration(*map(np.concatenate, zip(*folds, strict=True)))
        for folds in zip(*checks, strict=True)
    )
    return HeldOut(Estimate(scores, score_errors(by_region)), by_region, Calibrations(*pooled))
