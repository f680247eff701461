"""What became of each found and each real group, and the scores that sum it up."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pfof_engine.arrays import Bools, Ints
from pfof_engine.catalog.catalog import Catalog
from pfof_engine.catalog.truth import Truth
from pfof_engine.errors import InputError
from pfof_engine.groups.groups import MIN_RICHNESS, Groups
from pfof_engine.scoring.association import (
    FRAGMENTED,
    HAS_PURE,
    SHATTERED,
    SWALLOWED,
    TWO_WAY,
    Association,
    associate,
)
from pfof_engine.scoring.scores import RichnessLimits, Scores, score_fields


class Outcome(IntEnum):
    """One word for a group. Where several apply, the last one here wins."""

    UNJUDGED = 0
    """Too few of its members are covered."""
    SPURIOUS = 1
    MISSED = 2
    ONE_WAY = 3
    TWO_WAY = 4
    FRAGMENTED = 5
    """A real group that is fragmented or shattered, or a found piece of a fragmented one."""
    OVERMERGED = 6
    """An overmerged found group, or a real group that it swallowed."""

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", "-")


class FoundOutcomes(NamedTuple):
    """One entry for each found group, by `group_id`."""

    counted: Bools
    """It has at least the minimum richness among covered galaxies."""
    pure_for: Ints
    """Its real group's place in `truth.groups`; −1 unless it is pure."""
    two_way: Bools
    n_complete: Ints
    """The number of real groups that are complete in it: two or more if it is overmerged."""
    outcome: Ints


class RealOutcomes(NamedTuple):
    """One entry for each of `truth.groups`."""

    counted: Bools
    complete: Bools
    complete_in: Ints
    """The `group_id` that holds most of it; −1 if none does, or only a partner below the limit."""
    two_way: Bools
    fragmented: Bools
    shattered: Bools
    swallowed: Bools
    outcome: Ints


@dataclass(frozen=True, eq=False)
class Outcomes:
    """The verdict on a run."""

    groups: Groups
    truth: Truth
    scores: Scores[float]
    found: FoundOutcomes
    real: RealOutcomes


def require_truth(catalog: Catalog) -> Truth:
    if catalog.truth is None:
        raise InputError("Scores need real groups: give --column halo_id=NAME or --reference FILE.")
    return catalog.truth


def score_groups(
    groups: Groups | ArrayLike,
    catalog: Catalog,
    *,
    min_richness: int | None = None,
    min_partner_richness: int | None = None,
) -> Scores[float]:
    """Score groups against the truth or reference of `catalog`, on the galaxies that it covers.

    `groups` is a result of `find_groups`, or any finder's labels (negative for no group).
    `min_richness` defaults to that of `groups` if above 1, else 4; that of partners to the same.
    """
    if isinstance(groups, Groups):
        component = groups.component
        default = groups.min_richness if groups.min_richness > 1 else MIN_RICHNESS
    else:
        component, default = _as_components(np.asarray(groups)), MIN_RICHNESS
    limits = RichnessLimits.of(min_richness or default, min_partner_richness)
    return _associate(component, require_truth(catalog), limits)[0]


def judge_groups(
    groups: Groups, truth: Truth | None = None, *, min_partner_richness: int | None = None
) -> Outcomes:
    """Give each found and real group its outcome. `truth` defaults to the catalog's."""
    truth = truth or require_truth(groups.catalog)
    limits = RichnessLimits.of(groups.min_richness, min_partner_richness)
    scores, result, size = _associate(groups.component, truth, limits)
    label = groups.component[groups.members.items[groups.members.start[:-1]]]
    number = np.full(len(size) + 1, -1, np.int32)  # the extra entry answers for −1
    number[label] = np.arange(len(groups))

    found, real = name_outcomes(
        found_counted=size[label] >= limits.min_richness,
        pure_for=result.pure_for[label],
        real_counted=truth.groups.richness >= limits.min_richness,
        flags=result.flags,
        has_host=result.host >= 0,
        host_group=number[result.host],
    )
    return Outcomes(groups, truth, scores, found, real)


def name_outcomes(
    *,
    found_counted: Bools,
    pure_for: Ints,
    real_counted: Bools,
    flags: Ints,
    has_host: Bools,
    host_group: Ints,
) -> tuple[FoundOutcomes, RealOutcomes]:
    """Turn an `Association` into outcomes.

    The first two arrays are by found group, the others by real group. `host_group` is the host's
    `group_id`: −1 also for a host that is too small to have one.
    """
    two_way, fragmented, shattered, swallowed, has_pure = (
        (flags & bit) > 0 for bit in (TWO_WAY, FRAGMENTED, SHATTERED, SWALLOWED, HAS_PURE)
    )
    complete = real_counted & has_host
    complete_in = np.where(complete, host_group, -1)
    marks = complete | has_pure, two_way, fragmented | shattered, swallowed
    outcome = _last_outcome(real_counted, Outcome.MISSED, *marks)
    failures = fragmented, shattered, swallowed
    real = RealOutcomes(
        real_counted, complete, complete_in, two_way & real_counted, *failures, outcome
    )

    n_complete = np.bincount(complete_in[complete_in >= 0], minlength=len(pure_for))
    matched = found_counted & np.isin(np.arange(len(pure_for)), host_group[two_way])
    is_piece = np.append(fragmented, False)[pure_for]
    marks = (pure_for >= 0) | (n_complete > 0), matched, is_piece, n_complete >= 2
    outcome = _last_outcome(found_counted, Outcome.SPURIOUS, *marks)
    return FoundOutcomes(found_counted, pure_for, matched, n_complete, outcome), real


def _last_outcome(counted: Bools, unmatched: Outcome, *one_way_to_overmerged: Bools) -> Ints:
    """Return the last `Outcome`, from one-way to overmerged, that applies to each group."""
    outcome = np.full(len(counted), unmatched, np.int8)
    for value, applies in enumerate(one_way_to_overmerged, Outcome.ONE_WAY):
        outcome[applies] = value
    outcome[~counted] = Outcome.UNJUDGED
    return outcome


def _as_components(labels: Ints) -> Ints:
    """Label each group by its first row, and each galaxy without one by its own."""
    _, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return np.where(labels >= 0, first[inverse], np.arange(len(labels))).astype(np.int32)


def _associate(
    component: Ints, truth: Truth, limits: RichnessLimits
) -> tuple[Scores[float], Association, Ints]:
    if len(component) != len(truth.covered):
        raise InputError(
            f"There are {len(component):,} labels for {len(truth.covered):,} galaxies: "
            "the groups are not from this catalog."
        )
    real = truth.groups
    size = np.bincount(component[truth.covered], minlength=len(component)).astype(np.int32)
    result = Association.blank(len(real.id), len(component))
    smallest = limits.min_richness, limits.min_partner_richness
    counts = associate(real.start, component[real.members], size, *smallest, result)
    n_found = np.count_nonzero(size >= limits.min_richness)
    return Scores(**score_fields(np.array([n_found, *counts]), limits)), result, size
