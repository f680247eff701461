"""`pfof mock`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from pfof_engine.cli.options import Overwrite
from pfof_engine.cli.terminal import say
from pfof_engine.output.files import check_room, format_of, save_table
from pfof_engine.reading.questions import as_flags


def mock(
    out: Annotated[
        Path, Option(metavar="FILE", help="Ends in .fits, .parquet, .ecsv, .csv or .vot.")
    ],
    area: Annotated[float, Option(metavar="DEG2", help="The sky area in deg².")] = 1.0,
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same mock.")] = 0,
    sigma_z: Annotated[float, Option(metavar="S", help="Photo-z errors of S (1+z).")] = 0.0,
    mag_limit: Annotated[float | None, Option(help="The faintest i; 24.1 by default.")] = None,
    abs_mag_limit: Annotated[float | None, Option(help="Or the faintest M_i − 5 log h.")] = None,
    z_max: Annotated[float | None, Option(help="The highest redshift; 1.4 by default.")] = None,
    concentration: Annotated[
        float | None, Option(help="The satellites' concentration over their halo's.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a mock light cone whose real groups are known."""
    format = format_of(out)
    check_room([out], overwrite)
    from pfof_engine.mock import MockSettings, make_mock, mock_table, simulate_photo_z
    from pfof_engine.reading.delimited import HEADER_COLUMN

    optional = {
        "mag_limit": mag_limit,
        "abs_mag_limit": abs_mag_limit,
        "z_max": z_max,
        "concentration": concentration,
    }
    with as_flags(["area", "seed", *optional]):
        settings = MockSettings(area, seed, **{k: v for k, v in optional.items() if v is not None})
    catalog = simulate_photo_z(make_mock(settings), sigma_z, seed)
    table = mock_table(catalog)
    if format == "csv":  # which has no header; comment lines would trip pandas and astropy
        for entry, value in table.meta.items():
            table[HEADER_COLUMN + entry.lower()] = value
    save_table(table, out, overwrite=overwrite)
    say([f"Wrote {len(catalog):,} galaxies in {area:g} deg² to {out}."])
