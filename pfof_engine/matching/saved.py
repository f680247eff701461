"""Read a run's folder back, and add the files of a match to it."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from astropy import cosmology
from astropy.table import Table

from pfof_engine.arrays import Ints
from pfof_engine.catalog.catalog import Catalog
from pfof_engine.errors import InputError
from pfof_engine.geometry.sphere import separation
from pfof_engine.groups.circles import Circles
from pfof_engine.matching.match import Match
from pfof_engine.matching.members import MemberComparison
from pfof_engine.output.files import SUFFIXES, Format, check_room, staged, write_table
from pfof_engine.output.folder import FOOTPRINT, json_text, match_files, read_summary
from pfof_engine.output.recipe_file import software
from pfof_engine.output.tables import described_table
from pfof_engine.reading import Role, read_columns, read_footprint, values
from pfof_engine.reading.formats import open_table


class SavedGroups(NamedTuple):
    """As much of `Groups` as a match needs. The catalog has its photometric redshifts."""

    catalog: Catalog
    circles: Circles
    group_id: Ints
    format: Format


def load_groups(folder: str | Path) -> SavedGroups:
    """Read what `pfof find` or `pfof tune` wrote."""
    folder = Path(folder).expanduser()
    summary = read_summary(folder)
    if summary is None:
        raise InputError(f"{folder} holds no result. Give the --out of pfof find or pfof tune.")
    suffix = SUFFIXES[summary["format"]]
    members = _read(folder / f"members{suffix}", "id", "group_id", "ra", "dec", "z", "z_err")
    groups: dict[str, Any] = dict.fromkeys(Circles._fields, np.empty(0))
    if summary["n_groups"]:
        groups = _read(folder / f"groups{suffix}", *Circles._fields)
    group_id, used = members.pop("group_id").astype(int), summary["cosmology"]
    if not np.array_equal(np.bincount(group_id[group_id >= 0]), groups["richness"]):
        raise InputError(f"The groups and members in {folder} disagree: one has been edited.")
    catalog = Catalog.from_arrays(
        **members,
        area=summary["area"],
        known_footprint=read_footprint(folder / FOOTPRINT),
        cosmology=getattr(cosmology, used["name"])
        if used["name"] in cosmology.available
        else cosmology.FlatLambdaCDM(100 * used["h"], used["omega_m"]),
    )
    groups["richness"] = groups["richness"].astype(int)
    return SavedGroups(catalog, Circles(**groups), group_id, summary["format"])


def _read(path: Path, *names: str) -> dict[str, Any]:
    source = open_table(path)
    roles = [Role(name, values.identifiers if name == "id" else values.numbers) for name in names]
    columns = dict(zip(names, names, strict=True))
    if "photo_z" in source.names:
        columns |= {"z": "photo_z", "z_err": "photo_z_err"}
    return dict(read_columns(source, roles, columns).values)


def match_table(match: Match, members: MemberComparison | None = None) -> Table:
    """Return a row for each cluster, with its richest matching group."""
    clusters = match.clusters
    group = Circles._make(np.append(column, 0)[match.group_id] for column in match.groups.circles)
    blank = np.where(match.group_id >= 0, 0, np.nan)
    offset = np.degrees(separation(clusters.ra, clusters.dec, group.ra, group.dec))
    entries = [
        ("id", clusters.id, None, "Cluster identifier, as in the list"),
        ("ra", clusters.ra, "deg", "Right ascension"),
        ("dec", clusters.dec, "deg", "Declination"),
        ("z", clusters.z, None, "Redshift"),
        ("r200", clusters.r200, "deg", "R200 as an angle"),
        ("log_mass", clusters.log_mass, None, "log10 of the mass, in the list's unit"),
        ("status", match.status, None, "Matched, unmatched, or why it is not counted"),
        ("group_id", match.group_id, None, "The richest matching group, or -1"),
        ("richness", group.richness, None, "That group's number of members"),
        ("offset", offset + blank, "deg", "Angle to that group's centre"),
        ("delta_z", group.z - clusters.z + blank, None, "That group's z less the cluster's"),
        ("chance", match.chance, None, "Share of random copies that match"),
    ]
    if members is not None:
        entries += [
            ("n_listed", members.n_listed, None, "Listed members that are in the sample"),
            ("n_shared", members.n_shared, None, "Those that are in the group"),
            ("dispersion_listed", members.dispersion_listed, None, "Their scatter in z/(1+z)"),
            ("dispersion_ours", members.dispersion_ours, None, "The group's scatter in z/(1+z)"),
        ]
    table = described_table(entries)
    table.meta.update(CREATOR=software(), Z_TOL=match.tolerance)
    return table


def save_match(
    match: Match,
    folder: str | Path,
    members: MemberComparison | None = None,
    *,
    format: Format = "fits",
    overwrite: bool = False,
) -> None:
    """Write the table of clusters, match.json and the figure, all or none."""
    from pfof_engine.matching.figure import match_figure

    folder = Path(folder).expanduser()
    table, summary, figure = names = match_files(format)
    check_room([folder / name for name in names], overwrite)
    content = match.as_dict() | {"reading": match.clusters.report}
    if members is not None:
        content["members"] = members.as_dict()
    with staged(folder) as stage:
        write_table(match_table(match, members), stage / table, format)
        (stage / summary).write_text(json_text(content), "utf-8")
        match_figure(match).savefig(stage / figure, dpi=150)
