"""The galaxies of a case, on the sky and along the line of sight, and where they went."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from pfof_engine.arrays import Floats, Ints
from pfof_engine.geometry.sphere import offsets, separation
from pfof_engine.inspection.case import Case, by_share, follows_link_rule
from pfof_engine.inspection.cutout import cone, links_among
from pfof_engine.inspection.dendrogram import build
from pfof_engine.linking.links import Links

ROLES = "member", "interloper", "lost", "uncovered", "neighbour"
"""In both the found and the real group; in the found one only; in the real one only; in the found
one but not in the reference; in neither. Without truth there are only members and neighbours."""

MAX_GALAXIES, MAX_NEIGHBOURS, MAX_LINKS = 4000, 800, 1500
_MAX_STREAMS = 6
_WIDEST = 8  # times the group's own size


class CloseUp(NamedTuple):
    galaxies: pd.DataFrame
    """`row`, `id`, `role`, `east` and `north` (h⁻¹ Mpc at the group's distance), `z`, `z_err`,
    `true_z`, `found` and `real` (−1 for none), and `part`: the place of a member's or lost member's
    counterpart in `case.real` (for a found group) or `case.found` (for a real one), else −1."""
    links: pd.DataFrame
    """`a` and `b`, which are places in `galaxies`; `probability`; `critical_b_p`."""
    radius: float
    """A distance from the centre that takes in the case, in h⁻¹ Mpc."""
    l_p: float
    """The linking length of a typical member, in h⁻¹ Mpc."""
    note: str
    """What was left out, if anything."""


def close_up(case: Case, max_galaxies: int = MAX_GALAXIES, max_links: int = MAX_LINKS) -> CloseUp:
    """Return the galaxies of a case, their links, and the neighbours nearest in redshift.

    Past the limits, the galaxies nearest the centre are kept; and the links that hold the group
    together along b_p, then an even sample of the rest. Another method's groups have no links.
    """
    groups, catalog, circle = case.groups, case.groups.catalog, case.circle
    geometry, centre = groups.geometry, (float(circle.ra), float(circle.dec))
    angle = separation(catalog.ra[case.rows], catalog.dec[case.rows], *centre)
    distance = float(geometry.distances.transverse(circle.z))
    l_p = groups.linking.b_p * float(np.median(geometry.separation[case.members]))
    # A counterpart may span the field, and must not shrink the group itself to a dot.
    widest = _WIDEST * (math.radians(circle.radius) + l_p / distance)
    nearest = np.argsort(angle)[: min(max_galaxies, np.sum(angle <= widest))]
    own = np.sort(case.rows[nearest])
    radius = 1.08 * float(angle[nearest[-1]]) * distance + 0.6 * l_p

    around = np.setdiff1d(cone(geometry, *centre, 1.8 * radius / distance)[0], case.rows, True)
    around = around[np.argsort(np.abs(catalog.z[around] - circle.z))[:MAX_NEIGHBOURS]]
    rows = np.concatenate([own, around])
    east, north = project(case, rows)
    truth = case.outcomes and case.outcomes.truth
    galaxies = {
        "row": rows,
        "id": catalog.id[rows],
        "east": east,
        "north": north,
        "z": catalog.z[rows],
        "z_err": catalog.z_err[rows],
        "true_z": truth.z[rows] if truth and truth.z is not None else np.nan,
        **_membership(case, rows),
    }

    links = Links(own[:0], own[:0], np.empty(0), np.empty(0))
    if follows_link_rule(groups):
        links = links_among(geometry, own, groups.linking)
    drawn = _thinned(links, len(own), max_links)
    notes = [f"the central {len(own):,} of {len(case.rows):,} galaxies"] * (len(own) < len(angle))
    notes += [f"{len(drawn):,} of {len(links.i):,} links"] * (len(drawn) < len(links.i))
    columns = "a", "b", "critical_b_p", "probability"
    return CloseUp(
        pd.DataFrame(galaxies),
        pd.DataFrame({name: values[drawn] for name, values in zip(columns, links, strict=True)}),
        radius,
        l_p,
        f"Drawn: {' and '.join(notes)}." if notes else "",
    )


def project(case: Case, rows: Ints) -> tuple[Floats, Floats]:
    """Return how far galaxies lie east and north of a group, in h⁻¹ Mpc at its distance."""
    catalog, circle = case.groups.catalog, case.circle
    per_degree = math.radians(case.groups.geometry.distances.transverse(circle.z))
    east, north = offsets(catalog.ra[rows], catalog.dec[rows], float(circle.ra), float(circle.dec))
    return east * per_degree, north * per_degree


def _membership(case: Case, rows: Ints) -> dict[str, np.ndarray]:
    found = case.groups.group_id[rows]
    real, covered = np.full(len(rows), -1), np.ones(len(rows), bool)
    in_found = in_real = np.isin(found, case.found)
    part = np.where(in_found, 0, -1)
    if case.outcomes is not None:
        covered = case.outcomes.truth.covered[rows]
        real = np.where(covered, np.maximum(case.outcomes.truth.group_id[rows], -1), -1)
        in_real = np.isin(real, case.real)
        label, counterparts = (real, case.real) if case.kind == "found" else (found, case.found)
        part = np.where(in_real, pd.Index(counterparts, int).get_indexer(label), -1)
    choices = [in_found & in_real, in_found & covered, in_real, in_found]
    role = np.select(choices, ROLES[:-1], ROLES[-1])
    return {"role": role, "found": found, "real": real, "part": part}


def _thinned(links: Links, n: int, limit: int) -> Ints:
    if len(links.i) <= limit:
        return np.arange(len(links.i))
    ends = build("b_p", np.arange(n), links, math.inf).link[n:]
    key = np.minimum(links.i, links.j).astype(np.int64) * n + np.maximum(links.i, links.j)
    spanning = np.isin(key, ends[:, 0] * n + ends[:, 1])
    rest = np.flatnonzero(~spanning)
    sample = np.linspace(0, len(rest), max(limit - len(ends), 0), endpoint=False).astype(int)
    return np.concatenate([rest[sample], np.flatnonzero(spanning)])


def member_flow(case: Case) -> pd.DataFrame:
    """Count the case's covered galaxies by their real and their found group.

    The columns are `source` and `target` (names), `real` and `found` (ids; −1 for a catch-all such
    as "no group") and `count`. Groups with few of these galaxies are pooled.
    """
    truth = case.judged.truth
    rows = case.rows[truth.covered[case.rows]]
    real, found = truth.group_id[rows], case.groups.group_id[rows]
    # A halo with one covered galaxy is no group, so that galaxy is in the field.
    ids = np.append(truth.groups.id, -1)
    real = np.where(ids[np.searchsorted(ids[:-1], real)] == real, real, -1)
    columns: dict[str, np.ndarray] = {}
    for side, end, label, own, outside in (
        ("real", "source", real, case.real, "field"),
        ("found", "target", found, case.found, "no group"),
    ):
        labels, counts = by_share(label)
        named = list(dict.fromkeys([*own, *labels[counts >= max(2, len(rows) / 25)].tolist()]))[
            :_MAX_STREAMS
        ]
        names = [*(f"{side} {k}" for k in named), "other groups", outside]
        place = pd.Index(named, int).get_indexer(label)
        columns[side] = np.where(place >= 0, label, -1)
        place = np.where(place >= 0, place, len(named) + (label < 0))
        columns[end] = pd.Categorical.from_codes(place, names)
    flow = pd.DataFrame(columns).groupby(["source", "target", "real", "found"], observed=True)
    return flow.size().reset_index(name="count")
