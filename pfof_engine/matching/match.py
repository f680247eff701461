"""Which clusters have a group, and how many would have one by chance."""

from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple, Protocol

import numpy as np
from scipy.spatial import KDTree

from pfof_engine.arrays import Bools, Floats, Ints
from pfof_engine.catalog.catalog import Catalog
from pfof_engine.catalog.footprint import directions
from pfof_engine.geometry.distances import SPEED_OF_LIGHT
from pfof_engine.groups.circles import Circles
from pfof_engine.matching.clusters import Clusters
from pfof_engine.output.background import typical_error
from pfof_engine.parallel import checkpoint

N_RANDOM = 50
MIN_BY_CHANCE = 10
"""Fewer matches than this among all random copies are too few to divide by."""
SIGMAS = 1.5
MIN_VELOCITY = 1000.0
"""In km/s: the redshift tolerance is never below this."""
STATUS_COLOURS = {
    "matched": "#009E73",
    "unmatched": "#D55E00",
    "outside footprint": "#999999",
    "outside z range": "#56B4E9",
}
MASS_LABEL = "lower limit of log₁₀ mass (the list's unit)"
_MASS_STEP = 0.1
_MAX_MASS_LIMITS = 60


class FoundGroups(Protocol):
    """`Groups`, or what `load_groups` reads back from a folder."""

    @property
    def catalog(self) -> Catalog: ...
    @property
    def circles(self) -> Circles: ...
    @property
    def group_id(self) -> Ints: ...


class Rate(NamedTuple):
    """The match of the clusters at or above one mass. Undefined values are NaN."""

    log_mass: float
    n_clusters: int
    n_matched: int
    fraction: float
    fraction_low: float
    fraction_high: float
    """With `fraction_low`, the 68% Wilson interval."""
    chance: float
    significance: float
    """`fraction` over `chance`, counting at least `MIN_BY_CHANCE` random matches."""
    is_lower_limit: bool
    """There were fewer random matches than that, so the significance may be far higher."""


@dataclass(frozen=True, eq=False)
class Match:
    """Each array has an entry for each cluster."""

    groups: FoundGroups
    clusters: Clusters
    in_footprint: Bools
    in_z_range: Bools
    group_id: Ints
    """The richest group that matches; −1 if none does, or if the cluster is not counted."""
    chance: Floats
    """The share of its random copies that match."""
    tolerance: float
    """The largest Δz / (1 + z)."""

    @property
    def counted(self) -> Bools:
        return self.in_footprint & self.in_z_range

    @property
    def status(self) -> np.ndarray:
        cases = [~self.in_footprint, ~self.in_z_range, self.group_id >= 0]
        return np.select(cases, ["outside footprint", "outside z range", "matched"], "unmatched")

    @property
    def overall(self) -> Rate:
        return self._rate(self.counted, np.nan)

    @property
    def by_mass(self) -> list[Rate]:
        """The match against a lower mass limit; empty without masses."""
        mass = np.where(self.counted, self.clusters.log_mass, np.nan)
        if np.isnan(mass).all():
            return []
        low, high = np.floor(np.array([np.nanmin(mass), np.nanmax(mass)]) / _MASS_STEP)
        limits = np.round(np.arange(low, high + 1)[-_MAX_MASS_LIMITS:] * _MASS_STEP, 6)
        return [self._rate(mass >= limit, limit) for limit in limits.tolist()]

    def as_dict(self) -> dict[str, Any]:
        overall = self.overall._asdict()
        del overall["log_mass"]
        return overall | {
            "n_outside_footprint": int((~self.in_footprint).sum()),
            "n_outside_z_range": int((self.in_footprint & ~self.in_z_range).sum()),
            "z_tolerance": self.tolerance,
            "n_random": N_RANDOM,
            "by_mass": [rate._asdict() for rate in self.by_mass],
        }

    def lines(self) -> list[str]:
        rate, counts = self.overall, self.as_dict()
        apart = (
            f"Not counted: {counts['n_outside_footprint']:,} outside the footprint and "
            f"{counts['n_outside_z_range']:,} outside the redshift range."
        )
        if rate.n_clusters == 0:
            return ["No cluster lies within the survey.", apart]
        percent = np.format_float_positional(100 * rate.chance, 2, fractional=False, trim="-")
        luck = f"{percent}% match by chance: a significance of"
        if rate.is_lower_limit:
            copies = N_RANDOM * rate.n_clusters
            luck = f"By chance, {rate.chance * copies:.0f} of {copies:,} do: a significance ≥"
        return [
            f"Matched {rate.n_matched:,} of {rate.n_clusters:,} clusters ({rate.fraction:.1%}), "
            f"within R200 and |Δz| ≤ {self.tolerance:.3g} (1+z). {luck} {rate.significance:.1f}.",
            apart,
        ]

    def _rate(self, chosen: Bools, log_mass: float) -> Rate:
        n, hits = int(chosen.sum()), int((self.group_id[chosen] >= 0).sum())
        if n == 0:
            return Rate(log_mass, 0, 0, np.nan, np.nan, np.nan, np.nan, np.nan, False)
        middle, half = (hits + 0.5) / (n + 1), (hits * (n - hits) / n + 0.25) ** 0.5 / (n + 1)
        chance = float(self.chance[chosen].mean())
        by_chance = round(chance * n * N_RANDOM)
        significance = hits * N_RANDOM / max(by_chance, MIN_BY_CHANCE)
        fractions = hits / n, middle - half, middle + half
        return Rate(log_mass, n, hits, *fractions, chance, significance, by_chance < MIN_BY_CHANCE)


def match_clusters(groups: FoundGroups, clusters: Clusters, seed: int = 0) -> Match:
    """Match clusters to groups whose centre is within R200 and redshift within 1.5 σ (1 + z).

    σ is the sample's median. Chance is measured on copies of the list with positions redrawn inside
    the footprint. Clusters outside it, or outside the sample's redshift range, are not counted.
    """
    catalog, circles = groups.catalog, groups.circles
    tolerance = max(SIGMAS * typical_error(catalog), MIN_VELOCITY / SPEED_OF_LIGHT)
    in_footprint = catalog.footprint.contains(clusters.ra, clusters.dec)
    in_z_range = (clusters.z >= catalog.z.min()) & (clusters.z <= catalog.z.max())
    rows = np.flatnonzero(in_footprint & in_z_range)
    rows = rows[np.lexsort((clusters.ra[rows], clusters.z[rows]))]  # any row order, same draws
    z, chord = clusters.z[rows], 2 * np.sin(np.radians(np.minimum(clusters.r200[rows], 180)) / 2)
    centres = KDTree(directions(circles.ra, circles.dec))

    def richest_match(ra: Floats, dec: Floats) -> Ints:
        checkpoint()
        near = centres.query_ball_point(directions(ra, dec), chord)
        cluster = np.repeat(np.arange(len(z)), [len(found) for found in near])
        group = np.fromiter(chain.from_iterable(near), int)
        close = np.abs(circles.z[group] - z[cluster]) <= tolerance * (1 + z[cluster])
        first = np.full(len(z), centres.n)
        np.minimum.at(first, cluster[close], group[close])  # groups are numbered richest first
        return np.where(first < centres.n, first, -1)

    group_id, chance = np.full(len(clusters), -1), np.full(len(clusters), np.nan)
    group_id[rows] = richest_match(clusters.ra[rows], clusters.dec[rows])
    rng = np.random.default_rng(seed)
    copies = (catalog.footprint.random_points(len(z), rng) for _ in range(N_RANDOM))
    chance[rows] = np.mean([richest_match(*copy) >= 0 for copy in copies], axis=0)
    return Match(groups, clusters, in_footprint, in_z_range, group_id, chance, tolerance)
