"""A user's verdicts on groups. Group numbers change with the setting, so marks carry members."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pfof_engine.arrays import Floats, Ints
from pfof_engine.catalog.catalog import Catalog
from pfof_engine.errors import InputError
from pfof_engine.groups.groups import Groups
from pfof_engine.inspection.case import Case, Kind, by_share, follows_link_rule
from pfof_engine.linking.parameters import Linking

VERDICTS = "good", "fragmented", "overmerged", "spurious"
MAX_REMARK = 2000


@dataclass(frozen=True, eq=False)
class Mark:
    verdict: str
    remark: str
    kind: Kind
    id: int
    """The group's number or id when it was marked."""
    linking: Linking
    min_richness: int
    method: str
    sigma_z: float
    """The members' median redshift error over 1 + z."""
    centre: tuple[float, float, float]
    """RA and Dec in degrees, and redshift."""
    member_ids: tuple[str, ...]
    member_rows: Ints
    """Rows of the input, which no selection changes."""
    member_ra: Floats

    def rows_in(self, catalog: Catalog) -> Ints:
        """Return the members that `catalog` holds, as its rows; none if it is another field."""
        rows = np.flatnonzero(np.isin(catalog.row, self.member_rows))
        return rows[np.isin(catalog.ra[rows], self.member_ra)]

    def is_of(self, case: Case) -> bool:
        """Tell whether a group has exactly the marked members, whatever its number and setting."""
        ra = case.groups.catalog.ra[np.sort(case.members)]
        return case.kind == self.kind and np.array_equal(ra, self.member_ra)

    def follow(self, groups: Groups) -> tuple[int, int]:
        """Return the found group that now holds most of the members (or −1), and how many."""
        holders, shares = by_share(groups.group_id[self.rows_in(groups.catalog)])
        return (int(holders[0]), int(shares[0])) if len(holders) else (-1, 0)


def mark_group(case: Case, verdict: str, remark: str = "") -> Mark:
    """Record one of `VERDICTS` on a group, with its members and the setting that made it."""
    if verdict not in VERDICTS:
        raise InputError(f"There is no verdict {verdict!r}; choose from {', '.join(VERDICTS)}.")
    if len(remark) > MAX_REMARK:
        raise InputError(f"A remark may have {MAX_REMARK:,} characters, not {len(remark):,}.")
    groups, catalog, rows = case.groups, case.groups.catalog, np.sort(case.members)
    other_method = type(groups).__name__.removesuffix("Groups").lower()
    return Mark(
        verdict,
        remark,
        case.kind,
        case.id,
        groups.linking,
        groups.min_richness,
        "pfof" if follows_link_rule(groups) else other_method,
        float(np.median(catalog.z_err[rows] / (1 + catalog.z[rows]))),
        (float(case.circle.ra), float(case.circle.dec), float(case.circle.z)),
        tuple(map(str, catalog.id[rows])),
        catalog.row[rows],
        catalog.ra[rows],
    )


def marks_table(marks: Iterable[Mark]) -> pd.DataFrame:
    """Return a row for each mark. `members` is a JSON list of the galaxies' ids, as text."""
    return pd.DataFrame(
        {
            "verdict": mark.verdict,
            "remark": mark.remark,
            "kind": mark.kind,
            "group_id": mark.id,
            **dict(zip(("ra", "dec", "z"), mark.centre, strict=True)),
            "richness": len(mark.member_ids),
            "method": mark.method,
            **mark.linking.named,
            "min_richness": mark.min_richness,
            "sigma_z": mark.sigma_z,
            "members": json.dumps(mark.member_ids, ensure_ascii=False),
        }
        for mark in marks
    )
