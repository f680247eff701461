"""Purity, completeness and the measures built on them (Jian et al. 2014, section 3)."""

from dataclasses import asdict, dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from pfof_engine.arrays import Ints
from pfof_engine.errors import InputError
from pfof_engine.groups.groups import MIN_RICHNESS

Value = TypeVar("Value")

SCORE_NAMES = ("p1", "c1", "p2", "c2", "g1", "g2", "g1_tilde")
COUNT_NAMES = (
    "n_found",
    "n_real",
    "n_pure",
    "n_complete",
    "n_two_way_found",
    "n_two_way_real",
    "n_fragmented",
    "n_overmerged",
    "n_shattered",
    "n_swallowed",
    "n_broken",
)
"""The order of the last axis of an array of counts."""


@dataclass(frozen=True)
class RichnessLimits:
    """Groups count from `min_richness` members; their partners from `min_partner_richness`."""

    min_richness: int = MIN_RICHNESS
    min_partner_richness: int = MIN_RICHNESS

    def __post_init__(self) -> None:
        if not 2 <= self.min_partner_richness <= self.min_richness:
            raise InputError(
                "Scores need 2 ≤ minimum partner richness ≤ minimum richness, "
                f"not {self.min_partner_richness} and {self.min_richness}."
            )

    @classmethod
    def of(cls, min_richness: int, min_partner_richness: int | None = None) -> "RichnessLimits":
        """Make limits in which partners default to the same richness."""
        partner = min_richness if min_partner_richness is None else min_partner_richness
        return cls(min_richness, partner)


@dataclass(frozen=True)
class Scores(Generic[Value]):
    """Numbers for one run, or arrays for many. An undefined score (0/0) is NaN."""

    p1: Value
    c1: Value
    p2: Value
    c2: Value
    g1: Value
    g2: Value
    g1_tilde: Value
    n_found: Value
    n_real: Value
    n_pure: Value
    n_complete: Value
    n_two_way_found: Value
    n_two_way_real: Value
    n_fragmented: Value
    """Real groups for which two or more found groups are pure."""
    n_overmerged: Value
    """Found groups in which two or more real groups are complete."""
    n_shattered: Value
    """Real groups complete nowhere, with most members in components below the minimum richness."""
    n_swallowed: Value
    """Real groups that are complete in an overmerged group."""
    n_broken: Value
    """Real groups that are fragmented, shattered or both."""
    min_richness: int
    min_partner_richness: int

    def as_dict(self) -> dict[str, Any]:
        """Return one run's scores ready for JSON: undefined ones are None."""
        return {name: None if np.isnan(value) else value for name, value in asdict(self).items()}


def score_fields(counts: Ints, limits: RichnessLimits) -> dict[str, Any]:
    """Return the fields of `Scores` from `counts`, whose last axis follows `COUNT_NAMES`."""
    n = dict(zip(COUNT_NAMES, np.moveaxis(counts, -1, 0), strict=True))
    with np.errstate(invalid="ignore", divide="ignore"):
        p1, p2 = n["n_pure"] / n["n_found"], n["n_two_way_found"] / n["n_found"]
        c1, c2 = n["n_complete"] / n["n_real"], n["n_two_way_real"] / n["n_real"]
        g2 = (c2 / c1) * (p2 / p1)
    g1, g1_tilde = (np.sqrt(((1 - c) ** 2 + (1 - p) ** 2) / 2) for c, p in ((c1, p1), (c2, p2)))
    fields = n | dict(zip(SCORE_NAMES, (p1, c1, p2, c2, g1, g2, g1_tilde), strict=True))
    if counts.ndim == 1:
        fields = {name: value.item() for name, value in fields.items()}
    return fields | asdict(limits)
