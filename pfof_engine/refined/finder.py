"""The refined finder, and its groups."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pfof_engine.arrays import Floats, Ints
from pfof_engine.catalog.catalog import Catalog
from pfof_engine.checks import checked_number
from pfof_engine.errors import InputError
from pfof_engine.geometry.geometry import Geometry, measure
from pfof_engine.groups.groups import MIN_RICHNESS, Groups
from pfof_engine.linking.parameters import Linking
from pfof_engine.refined.claims import Claims, assign
from pfof_engine.refined.features import curve_features, galaxy_features, group_features
from pfof_engine.refined.halos import fit_halos
from pfof_engine.refined.logistic import predict
from pfof_engine.refined.model import LIMITS, RefinedModel
from pfof_engine.refined.sample import lay_out


class _Scales(Linking):
    """The model's counterparts of the three linking parameters, under their own names."""

    @property
    def named(self) -> dict[str, float]:
        return {"radius": self.b_p, "dispersion": self.b_z, "min_share": self.p_th}


class Candidates(NamedTuple):
    """Every halo before the cut on reliability, and every galaxy that one claims."""

    claims: Claims
    reliability: Floats
    membership: Floats


@dataclass(frozen=True, eq=False, repr=False)
class RefinedGroups(Groups):
    """Groups with probabilities. No links made them: `linking` only names the model's scales."""

    model: RefinedModel
    min_reliability: float
    candidates: Candidates

    def __repr__(self) -> str:
        return (
            f"<{len(self):,} refined groups of {self.min_richness} or more, "
            f"at reliability ≥ {self.min_reliability:.3g}>"
        )

    def cut(self, min_reliability: float | None) -> RefinedGroups:
        """Return the groups at another cut, higher or lower, without fitting any halo again."""
        return _keep(self.geometry, self.model, self.candidates, self.min_richness, min_reliability)

    @cached_property
    def centre(self) -> Ints:
        """Each group's central galaxy, as a catalog row."""
        return self.candidates.claims.centre[self._halo]

    @cached_property
    def reliability(self) -> Floats:
        """Each group's probability of being a two-way match of a real group."""
        return self.candidates.reliability[self._halo]

    @cached_property
    def host(self) -> Ints:
        """Each galaxy's own group or, for a near miss, the one that claims it most; else −1."""
        claims, host = self.candidates.claims, np.full(len(self.catalog), -1, np.int32)
        host[claims.row] = self.group_id[claims.centre][claims.halo]
        return host

    @cached_property
    def membership(self) -> Floats:
        """Each galaxy's probability of being in the real group behind its `host`; 0 without one."""
        membership = np.zeros(len(self.catalog))
        membership[self.candidates.claims.row] = self.candidates.membership
        return np.where(self.host >= 0, membership, 0)

    @cached_property
    def _halo(self) -> Ints:
        group = self.group_id[self.candidates.claims.centre]
        kept = np.flatnonzero(group >= 0)
        return kept[np.argsort(group[kept])]


def find_refined(
    catalog: Catalog,
    model: RefinedModel,
    *,
    min_richness: int = MIN_RICHNESS,
    min_reliability: float | None = None,
) -> RefinedGroups:
    """Find groups by fitting halo profiles. This is not the method of Jian et al. (2014).

    Parameters
    ----------
    model
        From `fit_refined`, on galaxies of the same depth and redshift quality.
    min_richness
        At least that of the fit, below which the probabilities were not calibrated.
    min_reliability
        Less reliable groups are dissolved. The default is the model's tuned cut.

    Examples
    --------
    >>> from pfof_engine import MockSettings, fit_refined, make_mock
    >>> training, field = (make_mock(MockSettings(area=0.2, seed=seed)) for seed in (1, 2))
    >>> groups = find_refined(field, fit_refined(training))
    >>> bool(groups.cut(0.9).reliability.min() >= 0.9)
    True
    """
    if min_richness < model.min_richness:
        raise InputError(
            f"The refined model was fitted to groups of {model.min_richness} or more. "
            f"Fit it again with --min-richness {max(min_richness, 2)}."
        )
    if model.uses_magnitudes and not has_magnitudes(catalog):
        raise InputError(
            "The refined model uses magnitudes, and this catalog has none. "
            "Give --column mag=NAME, or fit the model without them."
        )
    geometry = measure(catalog)
    sample = lay_out(geometry, model.uses_magnitudes)
    halos = fit_halos(sample, model.template)
    claims = assign(sample, halos, model.min_share)
    of_group = group_features(sample, halos, claims)
    estimate = predict(model.reliability, of_group)
    reliability = predict(model.reliability_curve, curve_features(estimate))
    of_galaxy = galaxy_features(sample, halos, claims, of_group, reliability)
    membership = predict(model.membership, of_galaxy)
    candidates = Candidates(claims, reliability, membership)
    return _keep(geometry, model, candidates, min_richness, min_reliability)


def has_magnitudes(catalog: Catalog) -> bool:
    return catalog.mag is not None and bool(np.isfinite(catalog.mag).any())


def _keep(
    geometry: Geometry,
    model: RefinedModel,
    candidates: Candidates,
    min_richness: int,
    min_reliability: float | None,
) -> RefinedGroups:
    cut = model.min_reliability if min_reliability is None else min_reliability
    cut = checked_number("The minimum reliability", cut, *LIMITS["min_reliability"])
    # Halos too poor to have a calibrated reliability stay, as partners for the scores.
    kept = (candidates.reliability >= cut) | (candidates.claims.richness < model.min_richness)
    return RefinedGroups.from_components(
        geometry,
        _Scales(model.radius, model.dispersion, model.min_share),
        candidates.claims.components(len(geometry.catalog), kept),
        min_richness,
        model=model,
        min_reliability=cut,
        candidates=candidates,
    )
