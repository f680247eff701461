"""Learn a `RefinedModel` from known groups."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pfof_engine.arrays import Bools, Floats
from pfof_engine.catalog.catalog import Catalog
from pfof_engine.catalog.truth import Truth
from pfof_engine.errors import InputError
from pfof_engine.geometry.geometry import Geometry, measure
from pfof_engine.groups.groups import MIN_RICHNESS
from pfof_engine.parallel import Progress, no_progress, parallel_map
from pfof_engine.refined.claims import Claims, assign, truly_belong
from pfof_engine.refined.features import galaxy_features, group_features
from pfof_engine.refined.finder import has_magnitudes
from pfof_engine.refined.halos import Halos, Template, fit_halos
from pfof_engine.refined.logistic import predict, regress
from pfof_engine.refined.model import LIMITS, RefinedModel
from pfof_engine.refined.sample import Sample, lay_out
from pfof_engine.scoring import association
from pfof_engine.scoring.association import Association, associate
from pfof_engine.scoring.outcomes import require_truth
from pfof_engine.scoring.scores import RichnessLimits
from pfof_engine.tuning.optimum import has_enough_groups
from pfof_engine.tuning.regions import N_REGIONS, sky_regions

MIN_REAL_GROUPS = 20

_START = Template(radius=0.08, core=0.08, dispersion=0.35, threshold=1.5)
_FACTORS = {"core": 2.0, "radius": 1.25, "dispersion": 1.6}
_THRESHOLD_STEP = 1.0
_MAX_ROUNDS = 4
_SHARES = 0.1, 0.15, 0.2, 0.27, 0.35, 0.45, 0.55, 0.65
_N_CUTS = 20
_BROKEN_COST, _SWALLOWED_COST = 0.25, 1.0  # for each share of the real groups, in units of g̃1
_NOISE = 0.1  # over √N_real: a smaller fall in the cost is no reason to move
_ENOUGH_GROUPS = 1500  # to search on; the calibration uses all


class _Trial(NamedTuple):
    """The best that one set of halos can do."""

    cost: float
    min_share: float
    min_reliability: float
    weights: Floats
    claims: Claims
    counted: Bools


def fit_refined(
    catalog: Catalog,
    *,
    min_richness: int = MIN_RICHNESS,
    min_partner_richness: int | None = None,
    use_magnitudes: bool = True,
    progress: Progress = no_progress,
) -> RefinedModel:
    """Fit the refined finder to the truth or reference of `catalog`, on the galaxies it covers.

    The halo template and the cuts minimize g̃1, plus a small cost for each real group that is
    broken or swallowed. Magnitudes are used if there are any, unless `use_magnitudes` is false.
    The result depends on neither the rows' order nor the number of threads.
    """
    limits = RichnessLimits.of(min_richness, min_partner_richness)
    if catalog.truth is None:
        raise InputError(
            "The refined method learns from real groups. Give --reference FILE or --column "
            "halo_id=NAME, or the --recipe of a refined run."
        )
    truth, n_real = catalog.truth, _n_real(catalog, limits)
    if n_real < MIN_REAL_GROUPS:
        raise InputError(
            f"The refined method needs at least {MIN_REAL_GROUPS} real groups of {min_richness} or "
            f"more to learn from, and there are {n_real}. Use a larger reference, a lower "
            "--min-richness, or --method pfof."
        )
    use_magnitudes = use_magnitudes and has_magnitudes(catalog)
    progress(0, "Fitting the halo profile")
    geometry = measure(catalog)
    template = _search(_part(geometry, _ENOUGH_GROUPS / n_real), use_magnitudes, limits, progress)

    progress(0.9, "Calibrating probabilities")
    sample = lay_out(geometry, use_magnitudes)
    halos = fit_halos(sample, template)
    best = _best_trial(sample, halos, truth, limits)
    if best is None:
        raise InputError(
            "The refined method finds no group among the galaxies of the reference. Check the "
            "area and the redshift errors, or use --method pfof."
        )
    claims = best.claims
    reliability = predict(best.weights, group_features(sample, halos, claims))
    known = best.counted[claims.halo] & truth.covered[claims.row]
    features = galaxy_features(sample, halos, claims, reliability)[:, known]
    membership = regress(features, truly_belong(claims, truth)[known])
    progress(1, "Fitted")
    return RefinedModel(
        **template._asdict(),
        min_share=best.min_share,
        min_reliability=best.min_reliability,
        min_richness=int(min_richness),
        uses_magnitudes=use_magnitudes,
        reliability=_rounded(best.weights),
        membership=_rounded(membership),
    )


def _n_real(catalog: Catalog, limits: RichnessLimits) -> int:
    return int((require_truth(catalog).groups.richness >= limits.min_richness).sum())


def _rounded(values: Floats) -> tuple[float, ...]:
    return tuple(float(f"{value:.6g}") for value in values)


def _part(geometry: Geometry, share: float) -> Geometry:
    """Return a compact part of the sky with about `share` of the reference, and the same n(z)."""
    catalog, n_regions = geometry.catalog, math.ceil(share * N_REGIONS)
    if n_regions >= N_REGIONS:
        return geometry
    part = catalog.take(sky_regions(catalog) < n_regions)
    return measure(replace(part, area=catalog.area * len(part) / len(catalog), nz=geometry.nz))


def _search(
    geometry: Geometry, use_magnitudes: bool, limits: RichnessLimits, progress: Progress
) -> Template:
    """Step along one parameter at a time, for as long as the cost falls by more than its noise."""
    sample, truth = lay_out(geometry, use_magnitudes), require_truth(geometry.catalog)
    noise = _NOISE / math.sqrt(max(_n_real(geometry.catalog, limits), 1))

    def cost(template: Template) -> float:
        trial = _best_trial(sample, fit_halos(sample, template), truth, limits)
        return math.inf if trial is None else trial.cost

    best, costs = _START, {_START: cost(_START)}
    names = [*_FACTORS, "threshold"] * _MAX_ROUNDS
    for step, name in enumerate(names):
        progress(0.9 * step / len(names), "Fitting the halo profile")
        steps = list(_steps(best, name))
        new = [template for template in steps if template not in costs]
        costs.update(zip(new, parallel_map(cost, new), strict=True))
        rival = min(steps, key=costs.__getitem__)
        if costs[rival] < costs[best] - noise:
            best = rival
    return best


def _steps(template: Template, name: str) -> Iterator[Template]:
    now, (low, high) = getattr(template, name), LIMITS[name]
    for sign in (-1, 1):
        value = now * _FACTORS[name] ** sign if name in _FACTORS else now + sign * _THRESHOLD_STEP
        if low <= value <= high:
            yield template._replace(**{name: round(value, 9)})


def _best_trial(
    sample: Sample, halos: Halos, truth: Truth, limits: RichnessLimits
) -> _Trial | None:
    trials = (_try(sample, halos, truth, limits, min_share) for min_share in _SHARES)
    return min((t for t in trials if t is not None), key=lambda t: t.cost, default=None)


def _try(
    sample: Sample, halos: Halos, truth: Truth, limits: RichnessLimits, min_share: float
) -> _Trial | None:
    """Calibrate reliability for one rule of membership, and find the best cut on it."""
    claims, real, n = assign(sample, halos, min_share), truth.groups, len(sample.z)
    component = claims.components(n)
    size = np.bincount(component[truth.covered], minlength=n).astype(np.int32)
    counted = size[claims.centre] >= limits.min_richness
    if not counted.any():
        return None
    verdict = Association.blank(len(real.id), n)
    smallest = limits.min_richness, limits.min_partner_richness
    associate(real.start, component[real.members], size, *smallest, verdict)
    is_two_way = (verdict.flags & association.TWO_WAY) > 0
    two_way = np.isin(claims.centre, verdict.host[is_two_way])
    features = group_features(sample, halos, claims)
    weights = regress(features[:, counted], two_way[counted])

    # A halo survives the cuts up to its level. A real group shares the fate of its host.
    level = np.minimum(predict(weights, features) * _N_CUTS, _N_CUTS - 1).astype(np.int32)
    level[claims.richness < limits.min_richness] = _N_CUTS - 1
    by_label = np.full(n + 1, _N_CUTS - 1, np.int32)
    by_label[claims.centre] = level
    is_real = real.richness >= limits.min_richness
    of_real, flags = by_label[verdict.host[is_real]], verdict.flags[is_real]

    def surviving(levels: np.ndarray) -> Floats:
        return np.bincount(levels, minlength=_N_CUTS)[::-1].cumsum()[::-1].astype(float)

    n_found, n_real = surviving(level[counted]), len(of_real)
    p2 = surviving(level[counted & two_way]) / np.maximum(n_found, n_real / 3)
    c2 = surviving(of_real[is_two_way[is_real]]) / n_real
    whole = surviving(of_real[(flags & (association.FRAGMENTED | association.SHATTERED)) == 0])
    swallowed = surviving(of_real[(flags & association.SWALLOWED) > 0])
    cost = np.hypot(1 - p2, 1 - c2) / math.sqrt(2)
    cost += (_BROKEN_COST * (n_real - whole) + _SWALLOWED_COST * swallowed) / n_real
    cost += ~has_enough_groups(n_found, n_real)
    cut = int(np.argmin(cost))
    return _Trial(float(cost[cut]), min_share, cut / _N_CUTS, weights, claims, counted)
