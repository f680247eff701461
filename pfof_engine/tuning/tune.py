"""Tuning: the best setting for a catalog with known groups, and how far to trust it."""

import numpy as np

from pfof_engine.arrays import Ints
from pfof_engine.catalog.catalog import Catalog
from pfof_engine.catalog.truth import MIN_FIELD_SHARE
from pfof_engine.groups.groups import MIN_RICHNESS
from pfof_engine.linking.parameters import Linking
from pfof_engine.parallel import Progress, no_progress
from pfof_engine.scoring.outcomes import require_truth
from pfof_engine.scoring.scores import RichnessLimits, Scores, score_fields
from pfof_engine.tuning import checks
from pfof_engine.tuning.optimum import TOLERANCE, Optimum
from pfof_engine.tuning.planes import basin, box, lies_in, low_ground, minima
from pfof_engine.tuning.regions import N_REGIONS, resample, scatter, score_errors, sky_regions
from pfof_engine.tuning.result import Estimate, NearOptimal, Tuning
from pfof_engine.tuning.search import Found, Search
from pfof_engine.tuning.sweep import Sweep

__all__ = ["Tuning", "tune"]

_SHALLOWER = 0.5  # magnitudes, between the faint ends of the reference and of the sample
_CLEAR_SIGMAS, _CLEAR_GAIN = 3, 0.02  # by which a useful catalog beats shuffled redshifts


def tune(
    catalog: Catalog,
    *,
    min_richness: int = MIN_RICHNESS,
    min_partner_richness: int | None = None,
    p_th: float | None = None,
    progress: Progress = no_progress,
) -> Tuning:
    """Find the b_p, b_z and P_th with the lowest g̃1 (Jian et al. 2014, section 3).

    The whole catalog is linked, and scored on the galaxies that its truth or reference covers.
    Give `p_th` to hold it fixed. The result does not depend on the number of threads.

    >>> from pfof_engine import MockSettings, make_mock, simulate_photo_z
    >>> tuning = tune(simulate_photo_z(make_mock(MockSettings(area=0.2)), sigma=0.01))
    >>> tuning.scores.g1_tilde < tuning.shuffled_g1_tilde
    True
    """
    limits = RichnessLimits.of(min_richness, min_partner_richness)
    progress(0, "Surveying b_p and b_z")
    search = Search(catalog, limits, p_th=p_th)
    if search.n_real == 0:
        return Tuning(flags=("no_real_groups",))
    survey = search.survey()
    lowest = search.best(survey, lambda done, step: progress(0.2 + 0.5 * done, step))
    if lowest is None:
        return Tuning(flags=("too_few_found",), survey=survey)

    progress(0.7, "Resampling sky regions")
    region = sky_regions(catalog)
    counts = checks.run_by_region(search.geometry, lowest.optimum.linking, limits, region)
    tolerance = float(np.fmax(score_errors(counts)["g1_tilde"], TOLERANCE))
    if lowest.optimum.linking.p_th != survey.p_th[0]:
        survey = search.survey(lowest.optimum.linking.p_th)
    others = _other_minima(search, survey, lowest.optimum.linking, tolerance)
    shorter = [other for other in others if _is_shorter(other.optimum, lowest.optimum)]
    shallower = reference_is_shallower(catalog)
    chosen = shorter[0] if shorter and shallower else lowest
    linking = chosen.optimum.linking
    if chosen is not lowest:
        counts = checks.run_by_region(search.geometry, linking, limits, region)

    progress(0.75, "Comparing with shuffled redshifts")
    shuffled = checks.shuffled_counts(search, linking, region)
    useful = _clearly_better(counts, shuffled)
    progress(0.8, "Scoring on held-out regions")
    held_out = checks.held_out_counts(search, chosen.planes, region) if useful else None
    flags = {
        "no_better_than_shuffled": not useful,
        "shorter_lengths_taken": useful and chosen is not lowest,
        "shallower_reference": useful and shallower and chosen is lowest,
        "depth_unknown": useful and shallower is None and bool(shorter),
        "on_boundary": useful and chosen.optimum.on_boundary,
        "at_edge": useful and chosen.at_edge,
        "few_real_groups": search.n_real < N_REGIONS,
        "p_th_has_no_effect": useful and search.is_exact,
        "members_only": _lacks_field(catalog),
    }
    progress(1, "Tuned")
    return Tuning(
        linking=linking if useful else None,
        tuned=Estimate(chosen.optimum.scores, score_errors(counts)),
        held_out=None if held_out is None else _estimate(held_out, limits),
        shuffled_g1_tilde=float(checks.guarded_g1_tilde(shuffled.sum(axis=0))),
        other_minima=[found.optimum for found in (lowest, *others) if found is not chosen],
        near_optimal=_near_optimal(chosen.optimum, chosen.planes, tolerance) if useful else None,
        flags=tuple(flag for flag, raised in flags.items() if raised),
        survey=survey,
    )


def reference_is_shallower(catalog: Catalog) -> bool | None:
    """Return whether the reference stops short of the sample's depth; None without magnitudes."""
    covered = require_truth(catalog).covered
    if covered.all():
        return False
    if catalog.mag is None or np.isnan(catalog.mag[covered]).all():
        return None
    sample, reference = (np.nanquantile(mag, 0.9) for mag in (catalog.mag, catalog.mag[covered]))
    return bool(sample - reference > _SHALLOWER)


def _other_minima(search: Search, survey: Sweep, best: Linking, depth: float) -> list[Found]:
    """Return the minima that a ridge higher than `depth` parts from `best`, lowest first."""
    others = [
        search.nearest(survey, cell, depth)
        for cell in minima(survey, depth)
        if not lies_in(survey, basin(survey, cell, depth), best.b_p, best.b_z).any()
    ]
    return sorted(others, key=lambda other: other.optimum.scores.g1_tilde)


def _is_shorter(one: Optimum, other: Optimum) -> bool:
    """Return whether `one` links within a smaller volume, and no farther across the sky."""
    across, along = one.linking.b_p / other.linking.b_p, one.linking.b_z / other.linking.b_z
    return across <= 1 and across**2 * along < 1


def _clearly_better(counts: Ints, shuffled: Ints) -> bool:
    def gain(ours: Ints, theirs: Ints) -> np.ndarray:
        return checks.guarded_g1_tilde(theirs) - checks.guarded_g1_tilde(ours)

    error = scatter(gain(resample(counts), resample(shuffled)))
    needed = max(_CLEAR_GAIN, _CLEAR_SIGMAS * error)
    return bool(gain(counts.sum(axis=0), shuffled.sum(axis=0)) > needed)


def _lacks_field(catalog: Catalog) -> bool:
    truth = require_truth(catalog)
    grouped = len(truth.groups.members) / truth.covered.sum()
    return not truth.covered.all() and bool(grouped > 1 - MIN_FIELD_SHARE)


def _estimate(counts: Ints, limits: RichnessLimits) -> Estimate:
    return Estimate(Scores(**score_fields(counts.sum(axis=0), limits)), score_errors(counts))


def _near_optimal(optimum: Optimum, planes: list[Sweep], tolerance: float) -> NearOptimal:
    level = optimum.scores.g1_tilde + tolerance
    own = next(plane for plane in planes if plane.p_th[0] == optimum.linking.p_th)
    bests = [plane.optimum() for plane in sorted(planes, key=lambda plane: plane.p_th[0])]
    valley: list[Linking] = [b.linking for b in bests if b and b.scores.g1_tilde <= level]
    return NearOptimal(tolerance, *box(own, low_ground(own, level)), valley)
