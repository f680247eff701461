"""`pfof match`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pfof_engine.cli.options import Overwrite, role_pairs
from pfof_engine.cli.terminal import say
from pfof_engine.output.files import check_room
from pfof_engine.output.folder import match_files


def match(
    folder: Annotated[Path, Argument(metavar="DIR", help="The --out of pfof find or pfof tune.")],
    clusters: Annotated[Path, Argument(metavar="CLUSTERS", help="A table of clusters.")],
    cluster_column: Annotated[
        list[str] | None,
        Option(metavar="ROLE=NAME", help="The column for id, ra, dec, z, r200 or mass."),
    ] = None,
    cluster_where: Annotated[str | None, Option(metavar="EXPR", help="The rows to use.")] = None,
    cluster_hdu: Annotated[
        str | None, Option(metavar="TEXT", help="The table, in a file with several.")
    ] = None,
    r200_unit: Annotated[
        str | None,
        Option(metavar="WORD", help="arcsec, arcmin, deg, or physical Mpc, kpc, Mpc/h or kpc/h."),
    ] = None,
    members: Annotated[
        Path | None, Option(metavar="FILE", help="The clusters' members, to compare with ours.")
    ] = None,
    member_column: Annotated[
        list[str] | None,
        Option(metavar="ROLE=NAME", help="Its column for id, ra, dec or group_id (the cluster)."),
    ] = None,
    member_where: Annotated[str | None, Option(metavar="EXPR", help="Its rows to use.")] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Write here, not into DIR.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Match clusters to the groups of a run: the fraction, and its significance, by mass."""
    from pfof_engine.matching.clusters import read_clusters
    from pfof_engine.matching.match import match_clusters
    from pfof_engine.matching.members import compare_members
    from pfof_engine.matching.saved import load_groups, save_match
    from pfof_engine.output.wording import mass_lines

    groups, out = load_groups(folder), out or folder
    columns = role_pairs("--cluster-column", cluster_column or ())
    listed = read_clusters(
        clusters,
        groups.catalog.cosmology,
        columns,
        cluster_where,
        r200_unit=r200_unit,
        hdu=cluster_hdu,
    )
    inputs = [path for path in (clusters, members) if path]
    check_room([out / name for name in match_files(groups.format)], overwrite, inputs)
    result, compared = match_clusters(groups, listed), None
    if members is not None:
        columns = role_pairs("--member-column", member_column or ())
        compared = compare_members(result, members, columns, member_where)
    save_match(result, out, compared, format=groups.format, overwrite=overwrite)
    say([*listed.report, *result.lines(), *mass_lines(result.by_mass)])
    say([*(compared.lines() if compared else ()), f"Wrote {out}."])
