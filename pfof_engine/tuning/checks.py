"""Two checks of an optimum: on regions held out from tuning, and against shuffled redshifts."""

from dataclasses import replace
from functools import cache

import numpy as np

from pfof_engine.arrays import Ints
from pfof_engine.catalog.catalog import Catalog
from pfof_engine.geometry.geometry import Geometry, measure
from pfof_engine.groups.finder import regroup
from pfof_engine.linking.parameters import Linking
from pfof_engine.parallel import parallel_map
from pfof_engine.scoring.outcomes import judge_groups, require_truth
from pfof_engine.scoring.scores import COUNT_NAMES, RichnessLimits, score_fields
from pfof_engine.tuning.regions import N_REGIONS, region_counts
from pfof_engine.tuning.search import Search, choose
from pfof_engine.tuning.sweep import Sweep

N_FOLDS = 4


def run_by_region(
    geometry: Geometry, linking: Linking, limits: RichnessLimits, region: Ints
) -> Ints:
    """Link the whole sample at one setting, and return its `region_counts`."""
    groups = regroup(geometry, linking, limits.min_richness)
    outcomes = judge_groups(groups, min_partner_richness=limits.min_partner_richness)
    return region_counts(outcomes, region)


def held_out_counts(search: Search, planes: list[Sweep], region: Ints) -> Ints | None:
    """Score each quarter of the sky at the cell of `planes` that the other three would choose.

    Returns counts by region, or None if the reference is too small to be split.
    """
    per_fold = N_REGIONS // N_FOLDS
    rows = [np.flatnonzero(region // per_fold == fold) for fold in range(N_FOLDS)]
    if not all(map(len, rows)):
        return None

    def count_fold(kept: Ints) -> list[Ints]:
        piece = replace(search.catalog.take(kept), area=search.catalog.area / N_FOLDS)
        grids = (search.plane(p.b_p, p.b_z, p.p_th[0], piece) for p in planes)
        return [np.stack([getattr(grid, name) for name in COUNT_NAMES], -1) for grid in grids]

    by_plane = list(zip(*parallel_map(count_fold, rows), strict=True))
    run = cache(lambda linking: run_by_region(search.geometry, linking, search.limits, region))
    held_out = []
    for fold in range(N_FOLDS):
        trained = [
            replace(plane, **score_fields(np.sum(counts, axis=0) - counts[fold], search.limits))
            for plane, counts in zip(planes, by_plane, strict=True)
        ]
        optimum = trained[choose(trained)].optimum()
        if optimum is None:
            return None
        held_out.append(run(optimum.linking)[fold * per_fold : (fold + 1) * per_fold])
    return np.concatenate(held_out)


def shuffle_redshifts(catalog: Catalog) -> Catalog:
    """Deal the redshifts out again, with their errors: within the reference, and outside it."""
    covered, order = require_truth(catalog).covered, np.arange(len(catalog))
    rng = np.random.default_rng(0)
    for part in (covered, ~covered):
        order[part] = rng.permutation(order[part])
    curves = catalog.curves and catalog.curves._replace(weight=catalog.curves.weight[order])
    return replace(catalog, z=catalog.z[order], z_err=catalog.z_err[order], curves=curves)


def shuffled_counts(search: Search, linking: Linking, region: Ints) -> Ints:
    """Return the counts by region of the same run with its redshifts shuffled."""
    geometry = measure(shuffle_redshifts(search.catalog))
    return run_by_region(geometry, linking, search.limits, region)


def guarded_g1_tilde(counts: Ints) -> np.ndarray:
    """Return g̃1 with the groups that are lacking to N_real / 3 counted as spurious.

    A shuffled run finds few groups, and would otherwise profit from the false minimum.
    """
    found, real = COUNT_NAMES.index("n_found"), COUNT_NAMES.index("n_real")
    padded = counts.astype(float)
    padded[..., found] = np.maximum(padded[..., found], padded[..., real] / 3)
    return score_fields(padded, RichnessLimits())["g1_tilde"]
