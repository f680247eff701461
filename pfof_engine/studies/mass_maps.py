"""Six measures by halo mass and redshift (the paper's Figures 4 to 6)."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from astropy.table import Table

from pfof_engine.parallel import Progress
from pfof_engine.scoring.maps import MAP_KINDS, MIN_GROUPS, mass_redshift_map
from pfof_engine.scoring.real_groups import locate_halos
from pfof_engine.studies import drawing, published
from pfof_engine.studies.options import PAPER_SIGMA, StudyOptions
from pfof_engine.studies.study import Findings, Study, tuned_run

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_RICH = 10


def measure(options: StudyOptions, progress: Progress) -> Iterator[Findings]:
    outcomes, tuned = tuned_run(options, progress)
    halos = locate_halos(outcomes.groups.catalog, outcomes.truth)
    maps = {kind: mass_redshift_map(outcomes, kind, halos) for kind in MAP_KINDS}
    z, log_mass = (np.round((edges[1:] + edges[:-1]) / 2, 6) for edges in maps["p1"][:2])
    grid = Table({"log_mass": log_mass.repeat(len(z)), "z": np.tile(z, len(log_mass))})
    for kind, one in maps.items():
        grid[kind] = one.value.ravel()
    grid["n_found_pooled"], grid["n_real_pooled"] = (maps[k].n_groups.ravel() for k in ("p1", "c1"))

    richness, pure_for = outcomes.truth.groups.richness, outcomes.found.pure_for
    in_rich = (pure_for >= 0) & (richness[pure_for] >= _RICH)
    share = outcomes.groups.richness[in_rich].sum() / max(richness[richness >= _RICH].sum(), 1)
    p1, c1 = published.BY_SIGMA[PAPER_SIGMA]
    grid.meta["overall"] = {
        "p1": f"all groups {outcomes.scores.p1:.2f}; paper {p1:.2f}",
        "c1": f"all groups {outcomes.scores.c1:.2f}; paper {c1:.2f}",
        "recovered_richness": f"N ≥ {_RICH}: {share:.2f}; paper ≳ {published.RECOVERED_RICHNESS}",
    }
    notes = [
        f"Pure found groups recover {share:.0%} of the richness of real groups of {_RICH} or more; "
        f"the paper has at least {published.RECOVERED_RICHNESS:.0%}.",
        f"Each cell is pooled over its 3×3 neighbourhood, and blank below {MIN_GROUPS} groups.",
        tuned,
    ]
    filled = np.maximum(grid["n_found_pooled"], grid["n_real_pooled"]) >= MIN_GROUPS
    table = grid[filled]
    table.meta.clear()
    yield Findings(table, notes, grid)


def draw(figure: Figure, findings: Findings) -> None:
    figure.set_size_inches(drawing.WIDTH, 4.6)
    panels, grid = figure.subplots(2, 3, sharex=True, sharey=True), findings.detail
    assert grid is not None
    z, log_mass = np.unique(grid["z"]), np.unique(grid["log_mass"])
    for axes, (kind, title) in zip(panels.T.flat, MAP_KINDS.items(), strict=True):
        values = np.reshape(grid[kind], (len(log_mass), len(z)))
        top = np.nanmax(values, initial=5)
        scale = {"norm": "log", "vmin": 4, "vmax": top, "cmap": "plasma"}
        if kind != "real_richness":
            scale = {"vmin": 0, "vmax": 1}
        mesh = axes.pcolormesh(z, log_mass, values, rasterized=True, **scale)
        bar = figure.colorbar(
            mesh, pad=0.02, extend="max" if kind == "recovered_richness" else None
        )
        if kind == "real_richness":
            drawing.plain_log_ticks(bar.long_axis)
        overall = grid.meta["overall"].get(kind)
        axes.set_title("\n".join(filter(None, [drawing.LABELS.get(kind, title), overall])))
    shown = findings.table["log_mass"] if len(findings.table) else log_mass
    panels[0, 0].set_ylim(shown.min() - 0.2, shown.max() + 0.2)
    figure.supxlabel("Redshift", size="medium")
    figure.supylabel(r"Halo mass $\log_{10}(M_{200m}\,/\,h^{-1}M_\odot)$", size="medium")


STUDY = Study(
    "Maps by halo mass and redshift",
    "Where in mass and redshift is the catalog pure and complete, and how much does the answer "
    "depend on the definitions?",
    measure,
    draw,
)
