"""Sky regions, and errors from resampling them. Nothing here depends on which finder ran."""

from dataclasses import replace

import numpy as np

from pfof_engine.arrays import Bools, Floats, Ints
from pfof_engine.catalog.catalog import Catalog
from pfof_engine.catalog.footprint import directions
from pfof_engine.scoring.outcomes import Outcomes, require_truth
from pfof_engine.scoring.scores import COUNT_NAMES, SCORE_NAMES, RichnessLimits, score_fields

N_REGIONS = 32
N_RESAMPLES = 1000


def sky_regions(catalog: Catalog, n_regions: int = N_REGIONS) -> Ints:
    """Number each galaxy by one of `n_regions` compact regions with equal shares of the reference.

    Neighbouring numbers lie together: with 32 regions, `region // 8` gives four compact ones.
    """
    direction = directions(catalog.ra, catalog.dec).T
    covered = require_truth(catalog).covered
    region = np.empty(len(catalog), np.int32)

    def split(rows: Ints, first: int, count: int) -> None:
        known = rows[covered[rows]]
        if count == 1 or len(known) == 0:
            region[rows] = first
            return
        along = direction[np.argmax([np.ptp(axis[known]) for axis in direction])]
        half = count // 2
        below = along[rows] <= np.quantile(along[known], half / count)
        split(rows[below], first, half)
        split(rows[~below], first + half, count - half)

    split(np.arange(len(catalog)), 0, n_regions)
    return region


def cover_only(catalog: Catalog, kept: Bools) -> Catalog:
    """Return a catalog in which every galaxy still links, but only those `kept` are scored."""
    truth = require_truth(catalog)
    return replace(catalog, truth=replace(truth, covered=truth.covered & kept))


def count_in_bins(outcomes: Outcomes, found_bin: Ints, real_bin: Ints, n_bins: int) -> Ints:
    """Return the counts of `COUNT_NAMES` in each bin, given every found and real group's bin."""
    found, real = outcomes.found, outcomes.real
    tallies = {
        "n_found": found_bin[found.counted],
        "n_pure": found_bin[found.counted & (found.pure_for >= 0)],
        "n_two_way_found": found_bin[found.two_way],
        "n_overmerged": found_bin[found.n_complete >= 2],
        "n_real": real_bin[real.counted],
        "n_complete": real_bin[real.complete],
        "n_two_way_real": real_bin[real.two_way],
        "n_fragmented": real_bin[real.fragmented],
        "n_shattered": real_bin[real.shattered],
        "n_swallowed": real_bin[real.swallowed],
        "n_broken": real_bin[real.fragmented | real.shattered],
    }
    return np.column_stack([np.bincount(tallies[name], minlength=n_bins) for name in COUNT_NAMES])


def group_regions(outcomes: Outcomes, region: Ints) -> tuple[Ints, Ints]:
    """Return the region of each found group and of each real group.

    A group on a border is not cut: it goes to the region of its first member, and a pure found
    group goes with its real group.
    """
    real, members = outcomes.truth.groups, outcomes.groups.members
    real_bin = region[real.members[real.start[:-1]]]
    found_bin = region[members.items[members.start[:-1]]]
    pure = outcomes.found.pure_for >= 0
    found_bin[pure] = real_bin[outcomes.found.pure_for[pure]]
    return found_bin, real_bin


def region_counts(outcomes: Outcomes, region: Ints) -> Ints:
    """Return the counts of `COUNT_NAMES` in each region. They add up to those of the whole run."""
    return count_in_bins(outcomes, *group_regions(outcomes, region), int(region.max()) + 1)


def resample(counts: Ints) -> Ints:
    """Return the total counts of each bootstrap sample of the regions (the rows of `counts`).

    Every call draws the same regions, so the samples of two runs pair up.
    """
    n = len(counts)
    return np.random.default_rng(0).multinomial(n, np.full(n, 1 / n), N_RESAMPLES) @ counts


def bootstrap(counts: Ints) -> dict[str, Floats]:
    """Return each score in each bootstrap sample. Subtract two runs' for a paired difference."""
    fields = score_fields(resample(counts), RichnessLimits())
    return {name: fields[name] for name in SCORE_NAMES}


def scatter(samples: Floats) -> float:
    """Return the standard deviation of the samples that are defined; NaN if hardly any is."""
    defined = samples[np.isfinite(samples)]
    return float(defined.std(ddof=1)) if len(defined) > 1 else np.nan


def score_errors(counts: Ints) -> dict[str, float]:
    """Return the 1σ error of each score, from the result of `region_counts`."""
    return {name: scatter(samples) for name, samples in bootstrap(counts).items()}
