"""Halos above 10¹⁴ h⁻¹ M☉ and the groups found in them, on the sky (the paper's Figure 3)."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from astropy.table import Table

from pfof_engine.arrays import Bools
from pfof_engine.errors import InputError
from pfof_engine.groups.circles import Circles
from pfof_engine.parallel import Progress
from pfof_engine.scoring.maps import ORCA_DETECTION
from pfof_engine.scoring.real_groups import dominant_halos, locate_halos
from pfof_engine.studies import drawing, published
from pfof_engine.studies.options import StudyOptions
from pfof_engine.studies.study import Findings, Study, tuned_run

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LOG_MASS = 14.0


def measure(options: StudyOptions, progress: Progress) -> Iterator[Findings]:
    outcomes, tuned = tuned_run(options, progress)
    groups, truth = outcomes.groups, outcomes.truth
    halos = locate_halos(groups.catalog, truth)
    massive = halos.log_mass >= LOG_MASS
    if not massive.any():
        raise InputError("This mock holds no halo above 10¹⁴ h⁻¹ M☉. Choose a larger area.")

    def per_halo(halo: np.ndarray) -> np.ndarray:
        return np.bincount(halo[halo >= 0], minlength=len(massive))[massive]

    table = _circles(halos.circles, massive)
    table["log_mass"] = halos.log_mass[massive]
    table["members_found"] = per_halo(halos.of_galaxy[groups.group_id >= 0])
    table["detected"] = table["members_found"] >= ORCA_DETECTION
    table["pure_pieces"] = per_halo(outcomes.found.pure_for)
    table["complete"] = outcomes.real.complete[massive]
    table.sort("log_mass", reverse=True)
    notes = [
        f"{table['detected'].sum()} of {len(table)} halos above 10¹⁴ h⁻¹ M☉ in {options.area:g} "
        f"deg² are detected: {ORCA_DETECTION} or more of their galaxies are in found groups. The "
        f"paper detects {published.CLUSTERS[0]} of {published.CLUSTERS[1]} in 7 deg².",
        f"{(table['pure_pieces'] >= 2).sum()} of them are fragmented, and "
        f"{table['complete'].sum()} have most of their members in one found group.",
        tuned,
    ]
    inside = dominant_halos(groups, truth, halos).log_mass >= LOG_MASS
    yield Findings(table, notes, _circles(groups.circles, inside))


def _circles(circles: Circles, rows: Bools) -> Table:
    names = "ra", "dec", "radius", "z", "richness"
    columns = {name: getattr(circles, name)[rows] for name in names}
    return Table(columns, units=dict.fromkeys(names[:3], "deg"))


def draw(figure: Figure, findings: Findings) -> None:
    from matplotlib.collections import PatchCollection
    from matplotlib.patches import Ellipse

    figure.set_size_inches(drawing.WIDTH, 5.0)
    sky, bars = figure.subplots(1, 2, width_ratios=[5, 1])
    halos, found = findings.table, findings.detail
    assert found is not None

    def add(rows: Table, **style: Any) -> PatchCollection:
        shapes = [
            Ellipse((ra, dec), 2 * radius / np.cos(np.radians(dec)), 2 * radius)
            for ra, dec, radius in rows.iterrows("ra", "dec", "radius")
        ]
        circles = PatchCollection(shapes, cmap="turbo", clim=(0, 1.4), **style)
        circles.set_array(rows["z"])
        return sky.add_collection(circles)

    add(found, linewidths=0, alpha=0.8)
    rings = add(halos, facecolors="none", linewidths=0.8)
    missed = halos[~halos["detected"]]
    sky.plot([], [], "o", label=r"Halo above $10^{14}\,h^{-1}M_\odot$", **drawing.paper_points())
    sky.plot([], [], "o", color=drawing.GREY, label="Found group drawn mainly from one")
    sky.plot(missed["ra"], missed["dec"], "x", color=drawing.ink(), label="Not detected")
    sky.autoscale_view()
    sky.invert_xaxis()
    sky.set(aspect="equal", xlabel="Right ascension [deg]", ylabel="Declination [deg]")
    figure.colorbar(rings, ax=sky, label="Redshift", shrink=0.8, pad=0.02)
    drawing.legend_above(figure, sky)

    counts = np.array([(halos["detected"].sum(), len(halos)), published.CLUSTERS])
    shares = bars.bar(
        ["This\nmock", "Paper"], counts[:, 0] / counts[:, 1], color=[drawing.BLUE, drawing.GREY]
    )
    bars.bar_label(shares, [f"{k}\nof {n}" for k, n in counts], padding=2)
    bars.set(ylim=(0, 1.12), ylabel="Fraction of halos detected")


STUDY = Study(
    "Massive halos on the sky",
    "Are the halos above 10¹⁴ h⁻¹ M☉ found, and in how many pieces?",
    measure,
    draw,
)
