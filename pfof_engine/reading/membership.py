"""Real groups: from a catalog's own halo ids, or from a reference joined by id or position."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pfof_engine.arrays import Floats, Ints
from pfof_engine.catalog.footprint import directions
from pfof_engine.catalog.report import ReferenceReport
from pfof_engine.catalog.truth import MIN_FIELD_SHARE, Truth
from pfof_engine.errors import InputError
from pfof_engine.reading.columns import Columns, read_columns
from pfof_engine.reading.formats import open_table
from pfof_engine.reading.join import locate
from pfof_engine.reading.options import ReadOptions
from pfof_engine.reading.questions import ColumnQuestion, Question
from pfof_engine.reading.redshifts import plausible
from pfof_engine.reading.roles import REFERENCE_ROLES, missing
from pfof_engine.reading.source import Column, Source
from pfof_engine.reading.values import labels

UNMATCHED, AMBIGUOUS = -1, -2
MAX_CONFLICT_SHARE = 0.1
MAX_ID_OFFSET = 10.0
"""In arcseconds. Ids that typically pair positions farther apart are not the same kind of id."""


def own_truth(table: Columns, options: ReadOptions) -> Truth | None:
    """Return the truth of a simulated catalog, which covers every galaxy."""
    if "halo_id" not in table:
        return None
    return Truth(
        group_id=_group_ids(table, "halo_id", options.group_zero),
        covered=np.ones(len(table), bool),
        log_mass=table.values.get("log_halo_mass"),
        z=plausible(table["z_true"]) if "z_true" in table else None,
    )


def reference_truth(
    table: Columns, path: str, options: ReadOptions
) -> tuple[Truth, ReferenceReport]:
    """Return the truth that a reference gives the galaxies which it lists."""
    source = open_table(path, options.reference_hdu, hdu_option="reference_hdu")
    given = options.reference_columns
    by_position = options.reference_by == "position" or (
        options.reference_by == "auto"
        and ("id" not in table or ("ra" in given and "id" not in given))
    )
    columns = {**given, "id": ""} if by_position else given
    reference = read_columns(
        source, REFERENCE_ROLES, columns, options.reference_where, prefix="reference_"
    ).require_rows()
    groups = _group_ids(reference, "group_id", options.group_zero)
    unlisted_are_field = options.reference_unlisted == "field"
    if not unlisted_are_field:
        _require_field_galaxies(groups, source.name)

    by_id = options.reference_by == "id" or "id" in reference
    if by_id:
        galaxy = _by_id(table, reference, source)
    else:
        galaxy = _by_position(table, reference, source, options.match_radius)
    rows = np.flatnonzero(galaxy >= 0)
    if len(rows) == 0:
        how = "id" if by_id else f"position within {options.match_radius:g}″ (--match-radius)"
        message = (
            f"No row of {source.name} matches one galaxy by {how}. "
            "Check --reference-column and --reference-by."
        )
        raise ColumnQuestion(message, "reference_columns", source.names if by_id else (), "id")

    group_id = np.full(len(table), -1)
    group_id[galaxy[rows]] = groups[rows]
    listed = np.bincount(galaxy[rows], minlength=len(table)) > 0
    conflicting = np.unique(galaxy[rows][group_id[galaxy[rows]] != groups[rows]])
    if len(conflicting) > max(1, MAX_CONFLICT_SHARE * listed.sum()):
        raise InputError(
            f"{source.name} lists {len(conflicting):,} of {listed.sum():,} matched galaxies more "
            "than once, in different groups. Select the valid rows with --reference-where."
        )
    covered = listed | unlisted_are_field
    covered[conflicting], group_id[conflicting] = False, -1
    z = None
    if "z" in reference:
        z = np.full(len(table), np.nan)
        np.fmin.at(z, galaxy[rows], plausible(reference["z"][rows]))  # the same in any row order
        z[conflicting] = np.nan
    n_matched, n_unmatched = int(listed.sum()) - len(conflicting), int((galaxy == UNMATCHED).sum())
    report = ReferenceReport(
        joined_by="id" if by_id else "position",
        columns=reference.names,
        n_matched=n_matched,
        n_unmatched=n_unmatched,
        n_duplicate=len(reference) - n_matched - n_unmatched,
        n_conflicting=len(conflicting),
    )
    return Truth(group_id=group_id, covered=covered, z=z), report


def _group_ids(table: Columns, role: str, zero_means: str) -> Ints:
    """Return integers, −1 for the field. Ids that are not integers are numbered in sorted order."""
    ids = table[role]
    if ids.dtype.kind == "U":
        zero, field = ids == "0", (ids == "") | np.strings.startswith(ids, "-")
        if np.strings.isdecimal(ids[~field]).all():
            cells = labels(Column(role, pa.array(np.where(field, "-1", ids))))
            ids = cells.to_numpy() if cells.type == pa.int64() else ids
    else:
        zero, field = ids == 0, ids < 0
    if not np.can_cast(ids.dtype, np.int64):
        ids = np.unique(ids, return_inverse=True)[1]
    if zero_means == "auto" and (n_zero := int(zero.sum())) >= 10:
        rival = np.unique(ids[~zero & ~field], return_counts=True)[1].max(initial=1)
        if n_zero > (2 if n_zero > len(ids) / 10 else 10) * rival:
            message = (
                f"{n_zero:,} of {len(ids):,} rows of {table.source} have {table.names[role]} = 0, "
                "which would make one huge group. Use --group-zero field or --group-zero group."
            )
            raise Question(message, "group_zero", ["field", "group"])
    return np.where(field | (zero & (zero_means == "field")), -1, ids.astype(np.int64))


def _require_field_galaxies(groups: Ints, name: str) -> None:
    richness = np.unique(groups[groups >= 0], return_counts=True)[1]
    if len(groups) - richness[richness > 1].sum() < MIN_FIELD_SHARE * len(groups):
        message = (
            f"{name} lists group members only; without field galaxies it cannot measure purity. "
            "If every galaxy that it leaves out is known to be in no group, use "
            "--reference-unlisted field."
        )
        raise Question(message, "reference_unlisted", ["field"])


def _by_id(table: Columns, reference: Columns, source: Source) -> Ints:
    """Return the galaxy of each reference row."""
    if "id" not in table:
        raise InputError(f"{table.source} has no ids to join on. Use --column id=NAME.")
    if "id" not in reference:
        raise missing(source, "id", "reference_columns")
    ids, first, count = np.unique(table["id"], return_index=True, return_counts=True)
    place = locate(_cells(reference["id"]), _cells(ids)).fill_null(-1).to_numpy()
    galaxy = np.where(place < 0, UNMATCHED, np.where(count[place] > 1, AMBIGUOUS, first[place]))
    if "ra" in reference and "dec" in reference:
        rows = np.flatnonzero((galaxy >= 0) & np.isfinite(reference["ra"] + reference["dec"]))
        offset = np.linalg.norm(_points(reference)[rows] - _points(table)[galaxy[rows]], axis=1)
        if len(rows) and np.median(offset) > MAX_ID_OFFSET:
            message = (
                f"Joined on its column {reference.names['id']}, the galaxies of {source.name} lie "
                f"{np.median(offset):,.0f}″ from ours, so these are other ids. Use "
                "--reference-column id=NAME, or --reference-by position."
            )
            raise ColumnQuestion(message, "reference_columns", source.names, "id")
    return galaxy


def _by_position(table: Columns, reference: Columns, source: Source, radius: float) -> Ints:
    """Return the nearest galaxy of each reference row, unless two are equally near."""
    from scipy.spatial import KDTree

    for role in ("ra", "dec"):
        if role not in reference:
            raise missing(source, role, "reference_columns")
    points = np.nan_to_num(_points(reference), nan=0.0)  # the sphere's centre matches nothing
    offset, nearest = KDTree(_points(table)).query(points, 2, distance_upper_bound=radius)
    galaxy = np.where(offset[:, 0] == offset[:, 1], AMBIGUOUS, nearest[:, 0])
    return np.where(np.isinf(offset[:, 0]), UNMATCHED, galaxy)


def _cells(ids: NDArray[Any]) -> pa.Array:
    return pa.array(ids, mask=ids == "" if ids.dtype.kind == "U" else None)


def _points(table: Columns) -> Floats:
    """Return positions on a sphere so large that short distances are in arcseconds."""
    return directions(table["ra"], table["dec"]) * np.degrees(3600)
