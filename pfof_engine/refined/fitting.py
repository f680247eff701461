"""Learn a `RefinedModel` from known groups."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from pfof_engine.arrays import Floats
from pfof_engine.catalog.catalog import Catalog
from pfof_engine.errors import InputError
from pfof_engine.geometry.geometry import Geometry, measure
from pfof_engine.groups.groups import MIN_RICHNESS
from pfof_engine.parallel import Progress, no_progress, parallel_map
from pfof_engine.refined.claims import truly_belong
from pfof_engine.refined.cuts import Goal, best_cuts
from pfof_engine.refined.features import galaxy_features, group_features
from pfof_engine.refined.finder import has_magnitudes
from pfof_engine.refined.halos import Template, fit_halos
from pfof_engine.refined.logistic import regress
from pfof_engine.refined.model import LIMITS, RefinedModel
from pfof_engine.refined.sample import lay_out
from pfof_engine.scoring.outcomes import require_truth
from pfof_engine.scoring.scores import RichnessLimits
from pfof_engine.tuning.regions import N_REGIONS, sky_regions

MIN_REAL_GROUPS = 20

_START = Template(radius=0.09, core=0.06, dispersion=0.35, threshold=1.5)
_BRIGHT_CENTRE = 1.5  # what magnitudes add to the evidence for a marginal halo
_FACTORS = {"core": 2.0, "radius": 1.25, "dispersion": 1.6}
_THRESHOLD_STEP = 1.0
_STRIDES = 1, 1, 1, 0.5, 0.5  # of those steps, in each round
_NOISE = 0.1  # over √N_real: a smaller fall in the cost is no reason to move
_GROUPS_TO_SEARCH, _GROUPS_TO_CALIBRATE = 3000, 10_000  # more would only cost time


def fit_refined(
    catalog: Catalog,
    *,
    min_richness: int = MIN_RICHNESS,
    min_partner_richness: int | None = None,
    use_magnitudes: bool = True,
    progress: Progress = no_progress,
) -> RefinedModel:
    """Fit the refined finder to the truth or reference of `catalog`, on the galaxies it covers.

    The halo template and the cuts minimize g̃1, while breaking and swallowing fewer real groups
    than a tuned PFOF. Magnitudes are used if there are any, unless `use_magnitudes` is false.
    The result depends on neither the rows' order nor the number of threads.
    """
    limits = RichnessLimits.of(min_richness, min_partner_richness)
    if catalog.truth is None:
        raise InputError(
            "The refined method learns from real groups. Give --reference FILE or --column "
            "halo_id=NAME, or the --recipe of a refined run."
        )
    n_real = _n_real(catalog, limits)
    if n_real < MIN_REAL_GROUPS:
        raise InputError(
            f"The refined method needs at least {MIN_REAL_GROUPS} real groups of {min_richness} or "
            f"more to learn from, and there are {n_real}. Use a larger reference, a lower "
            "--min-richness, or --method pfof."
        )
    use_magnitudes = use_magnitudes and has_magnitudes(catalog)
    progress(0, "Fitting the halo profile")
    geometry = _part(measure(catalog), _GROUPS_TO_CALIBRATE, limits)
    truth, goal = require_truth(geometry.catalog), Goal.beside_pfof(geometry.catalog, limits)
    template = _search(_part(geometry, _GROUPS_TO_SEARCH, limits), use_magnitudes, goal, progress)

    progress(0.9, "Calibrating probabilities")
    sample = lay_out(geometry, use_magnitudes)
    halos = fit_halos(sample, template)
    best = best_cuts(sample, halos, truth, goal)
    if best is None:
        raise InputError(
            "The refined method finds no group among the galaxies of the reference. Check the "
            "area and the redshift errors, or use --method pfof."
        )
    claims = best.claims
    of_group = group_features(sample, halos, claims)
    known = best.counted[claims.halo] & truth.covered[claims.row]
    features = galaxy_features(sample, halos, claims, of_group, best.reliability)[:, known]
    membership = regress(features, truly_belong(claims, truth)[known])
    progress(1, "Fitted")
    return RefinedModel(
        **template._asdict(),
        min_share=best.min_share,
        min_reliability=best.min_reliability,
        min_richness=int(min_richness),
        uses_magnitudes=use_magnitudes,
        reliability=_rounded(best.weights),
        reliability_curve=_rounded(best.curve),
        membership=_rounded(membership),
    )


def _n_real(catalog: Catalog, limits: RichnessLimits) -> int:
    return int((require_truth(catalog).groups.richness >= limits.min_richness).sum())


def _rounded(values: Floats) -> tuple[float, ...]:
    return tuple(float(f"{value:.6g}") for value in values)


def _part(geometry: Geometry, n_groups: int, limits: RichnessLimits) -> Geometry:
    """Return a compact part of the sky with about `n_groups` real groups, and the same n(z)."""
    catalog = geometry.catalog
    n_regions = math.ceil(n_groups / max(_n_real(catalog, limits), 1) * N_REGIONS)
    if n_regions >= N_REGIONS:
        return geometry
    part = catalog.take(sky_regions(catalog) < n_regions)
    return measure(replace(part, area=catalog.area * len(part) / len(catalog), nz=geometry.nz))


def _search(geometry: Geometry, use_magnitudes: bool, goal: Goal, progress: Progress) -> Template:
    """Step along one parameter at a time, for as long as the cost falls by more than its noise."""
    sample, truth = lay_out(geometry, use_magnitudes), require_truth(geometry.catalog)
    noise = _NOISE / math.sqrt(max(_n_real(geometry.catalog, goal.limits), 1))

    def cost(template: Template) -> float:
        trial = best_cuts(sample, fit_halos(sample, template), truth, goal)
        return math.inf if trial is None else trial.cost

    best = _START._replace(threshold=_START.threshold + _BRIGHT_CENTRE * use_magnitudes)
    costs = {best: cost(best)}
    moves = list(product(_STRIDES, [*_FACTORS, "threshold"]))
    for done, (stride, name) in enumerate(moves):
        progress(0.9 * done / len(moves), "Fitting the halo profile")
        steps = list(_steps(best, name, stride))
        new = [template for template in steps if template not in costs]
        costs.update(zip(new, parallel_map(cost, new), strict=True))
        rival = min(steps, key=costs.__getitem__)
        if costs[rival] < costs[best] - noise:
            best = rival
    return best


def _steps(template: Template, name: str, stride: float) -> Iterator[Template]:
    now, (low, high) = getattr(template, name), LIMITS[name]
    for step in (-stride, stride):
        value = now * _FACTORS[name] ** step if name in _FACTORS else now + step * _THRESHOLD_STEP
        if low <= value <= high:
            yield template._replace(**{name: round(value, 9)})
