"""The group and member tables, made in parts by the functions that make them whole."""

import hashlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from astropy.table import Table

from pfof_engine.arrays import Ints
from pfof_engine.catalog.catalog import Catalog
from pfof_engine.geometry.geometry import measure
from pfof_engine.groups.groups import Groups
from pfof_engine.output import tables
from pfof_engine.output.background import Excess, count_inside, cylinders_of, depth_at, sky_share
from pfof_engine.output.files import SUFFIXES
from pfof_engine.output.parts import Kind, common_kinds, kinds_of, write_parts
from pfof_engine.output.regions import ds9_regions
from pfof_engine.parallel import Progress
from pfof_engine.survey.census import Survey
from pfof_engine.survey.cluster import Each
from pfof_engine.survey.store import take


def as_groups(survey: Survey, catalog: Catalog, group: Ints, richness: Ints) -> Groups:
    """Return some galaxies, labelled with their groups, in the form that tables are made from."""
    geometry = measure(catalog, survey.linking.lengths)
    return Groups(geometry, survey.linking, survey.recipe.min_richness, group, group, richness)


def write_tables(
    survey: Survey,
    sample: Catalog,
    batches: Ints,
    folder: Path,
    header: dict[str, Any],
    each: Each,
    progress: Progress,
) -> str:
    """Write both tables and the regions, holding a part at a time. Return the fingerprint."""
    store, format = survey.store, survey.recipe.format
    store.put("sample", sample)
    n_batches = len(batches) - 1
    each("Placing groups", partial(_place, survey, batches), range(n_batches))
    each("Counting", partial(_count, survey, n_batches), range(survey.n_tiles))
    of_groups = each("Group table", partial(_describe, survey, batches), range(max(n_batches, 1)))
    of_members = each("Member table", partial(_list_members, survey), range(survey.n_pieces))
    digest, total = hashlib.sha256(), len(of_groups) + len(of_members)

    def parts(stem: str, kinds: list[Any], done: int) -> Iterator[Table]:
        for k in (k for k, own in enumerate(kinds) if own):
            progress((done + k) / total, "Writing")
            table = store.get(f"{stem}-table-{k}")
            table.meta.update(header)
            if stem == "members":
                digest.update(np.asarray(table["group_id"], "<i4").tobytes())
            else:
                regions.write(store.get(f"regions-{k}"))
            yield table

    with (folder / "groups.reg").open("w", encoding="utf-8") as regions:
        for stem, kinds, done in ("groups", of_groups, 0), ("members", of_members, len(of_groups)):
            path = folder / (stem + SUFFIXES[format])
            write_parts(parts(stem, kinds, done), common_kinds(filter(None, kinds)), path, format)
    return digest.hexdigest()[:16]


def _batch(survey: Survey, batches: Ints, k: int) -> Groups:
    """Return a batch of groups, numbered from 0, in a catalog of their members alone."""
    sample = survey.store.get("sample")
    if len(batches) == 1:  # no group at all: the table still has its columns
        return as_groups(survey, sample, np.full(len(sample), -1, np.int32), np.arange(0))
    rows = survey.store.collect("members", k, survey.n_tiles)
    rows = take(rows, np.argsort(rows["index"]))
    catalog = survey.catalog(rows, known_footprint=sample.footprint)
    group = (rows["group"] - batches[k]).astype(np.int32)
    return as_groups(survey, catalog, group, np.bincount(group))


def _place(survey: Survey, batches: Ints, k: int) -> None:
    """Send each group's cylinder to the tiles that it touches."""
    circles = _batch(survey, batches, k).circles
    cylinders = cylinders_of(circles, depth_at(survey.typical_error, circles.z))
    number = np.arange(len(cylinders))
    rows = {"cylinder": cylinders, "number": number, "batch": np.full_like(number, k)}
    survey.store.deal("cylinders", k, rows, *survey.tiles_within(circles.dec, cylinders[:, 2]))


def _count(survey: Survey, n_batches: int, tile: int) -> None:
    store = survey.store
    asked, own = store.collect("cylinders", tile, n_batches), store.get(f"own-{tile}")
    if not (asked and own and len(own["index"])):
        return store.deal("counts", tile, {}, np.arange(0))
    catalog = survey.catalog(own, area=survey.area / survey.n_tiles)
    counts = {"number": asked["number"], "count": count_inside(catalog, asked["cylinder"])}
    return store.deal("counts", tile, counts, asked["batch"])


def _describe(survey: Survey, batches: Ints, k: int) -> list[Kind]:
    store, groups, first = survey.store, _batch(survey, batches, k), int(batches[k])
    circles, counted = groups.circles, np.zeros(len(groups), np.int32)
    if counts := store.collect("counts", k, survey.n_tiles):
        np.add.at(counted, counts["number"], counts["count"])
    depth = depth_at(survey.typical_error, circles.z)
    order, in_slab = np.argsort(circles.z), np.empty(len(groups), np.int64)  # sorted is faster
    in_slab[order] = store.rank("z", survey.n_pieces, (circles.z + depth)[order], "right")
    in_slab[order] -= store.rank("z", survey.n_pieces, (circles.z - depth)[order], "left")
    excess = Excess(counted, in_slab * sky_share(circles, survey.area))
    context = tables.Context(depth, excess, survey.z_range, survey.magnitude_balance)
    table = tables.group_table(groups, context=context)
    table["group_id"] += first
    if survey.is_scored:
        names = "found_outcome", "pure_for", "n_complete"
        verdicts = (store.array(name)[first : first + len(groups)] for name in names)
        table.add_columns(list(tables.described_table(tables.judged(*verdicts)).itercols()))
    store.put(f"regions-{k}", ds9_regions(groups, first))
    store.put(f"groups-table-{k}", table)
    return kinds_of(table)


def _list_members(survey: Survey, k: int) -> list[Kind] | None:
    if (piece := survey.piece(k)) is None:
        return None
    store, (original, linked), verdict = survey.store, piece, None
    labels = store.collect("labels", k, survey.n_tiles)
    group = np.empty(len(linked), np.int32)
    group[labels["index"] - survey.first_index[k]] = labels["group"]
    if survey.is_scored and linked.truth:
        known, place = store.look_up("real_id", linked.truth.group_id)
        verdict = np.zeros(len(linked), np.int8)
        verdict[known] = store.array("real_outcome")[place]
    groups = as_groups(survey, linked, group, np.arange(0))
    table = tables.member_table(groups, None, original if survey.n_replaced else None, verdict)
    store.put(f"members-table-{k}", table)
    return kinds_of(table)
