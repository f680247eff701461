"""`pfof study`."""

from typing import Annotated

from typer import Argument, Option

from pfof_engine.cli.options import OutFolder, Overwrite
from pfof_engine.cli.terminal import progress_bar, say
from pfof_engine.output.files import check_room
from pfof_engine.reading.questions import as_flags


def study(
    name: Annotated[
        str,
        Argument(
            metavar="NAME",
            help="accuracy (scores against photo-z error), clusters (massive halos on the sky), "
            "maps (by mass and redshift), depth, subset (tuning on a spectroscopic subset), "
            "bins (by redshift and richness) or colours (red and blue members).",
        ),
    ],
    out: OutFolder,
    area: Annotated[
        float | None, Option(metavar="DEG2", help="The mock's area: 7, or 1 for accuracy.")
    ] = None,
    seed: Annotated[
        int | None, Option(metavar="N", help="The mock's seed; 100 by default.")
    ] = None,
    sigma_z: Annotated[
        float | None, Option(metavar="S", help="Photo-z errors of S (1+z); 0.06 by default.")
    ] = None,
    realizations: Annotated[
        int | None, Option(metavar="N", help="For accuracy; 50 by default.")
    ] = None,
    concentration: Annotated[
        float | None, Option(metavar="X", help="The satellites' concentration over their halo's.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Repeat one of the paper's mock experiments, and write its table and figure."""
    from pfof_engine.studies.running import run_study, study_files

    check_room(study_files(name, out), overwrite)
    with progress_bar() as progress, as_flags(["seed", "concentration"]):
        result = run_study(
            name,
            progress=progress,
            area=area,
            seed=seed,
            sigma_z=sigma_z,
            realizations=realizations,
            concentration=concentration,
        )
    written = result.save(out, overwrite=overwrite)
    say([*result.findings.notes, f"Wrote {', '.join(path.name for path in written)} to {out}."])
