"""Scores in bins of redshift and of richness, with their counts."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from astropy.table import Table

from pfof_engine.parallel import Progress
from pfof_engine.scoring.real_groups import locate_halos
from pfof_engine.scoring.scores import RichnessLimits, score_fields
from pfof_engine.studies import drawing, published
from pfof_engine.studies.options import StudyOptions
from pfof_engine.studies.study import Findings, Study, tuned_run
from pfof_engine.tuning import regions

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Z_EDGES = (0, 0.2, 0.4, 0.6, 0.8, 1.0, 1.2)
RICHNESS_EDGES = (4, 5, 6, 8, 12, 20, 50)
"""Lower edges. The last bin of each is open."""

_NAMES = {
    "redshift": [*(f"{a:g}–{b:g}" for a, b in pairwise(Z_EDGES)), f"≥ {Z_EDGES[-1]}"],
    "richness": [
        *(f"{a}" if b == a + 1 else f"{a}–{b - 1}" for a, b in pairwise(RICHNESS_EDGES)),
        f"≥ {RICHNESS_EDGES[-1]}",
    ],
}


def measure(options: StudyOptions, progress: Progress) -> Iterator[Findings]:
    """A found group is binned by its own redshift and richness, a real group by its true ones."""
    outcomes, tuned = tuned_run(options, progress)
    catalog, n = outcomes.groups.catalog, regions.N_REGIONS
    circles = outcomes.groups.circles, locate_halos(catalog, outcomes.truth).circles
    places = regions.group_regions(outcomes, regions.sky_regions(catalog))
    rows = []
    for by, field, edges in (("redshift", "z", Z_EDGES), ("richness", "richness", RICHNESS_EDGES)):
        found, real = (
            np.digitize(getattr(groups, field), edges[1:]) * n + region
            for groups, region in zip(circles, places, strict=True)
        )
        binned = regions.count_in_bins(outcomes, found, real, len(edges) * n)
        for name, counts in zip(_NAMES[by], np.split(binned, len(edges)), strict=True):
            scores = score_fields(counts.sum(axis=0), RichnessLimits())
            errors = regions.score_errors(counts)
            row: dict[str, Any] = {"by": by, "bin": name}
            for score, *tallies in (("p1", "n_pure", "n_found"), ("c1", "n_complete", "n_real")):
                row |= {key: scores[key] for key in (*tallies, score)}
                row[f"{score}_err"] = errors[score]
            rows.append(row | {key: scores[key] for key in ("p2", "c2", "g1_tilde")})
    table = Table(rows)
    notes = [_span(table[table["by"] == by], by) for by in _NAMES]
    paper = "The paper bins only its real fields, by redshift; two with σ ≈ 0.05 are drawn."
    yield Findings(table, [*notes, paper, tuned])


def _span(rows: Table, by: str) -> str:
    filled = rows[(rows["n_found"] > 0) & (rows["n_real"] > 0)]
    first, last = filled[0], filled[-1]
    return (
        f"From {by} {first['bin']} to {last['bin']}, p1 goes from {first['p1']:.2f} to "
        f"{last['p1']:.2f} and c1 from {first['c1']:.2f} to {last['c1']:.2f}."
    )


def draw(figure: Figure, findings: Findings) -> None:
    figure.set_size_inches(drawing.WIDTH, 5.2)
    panels = figure.subplots(3, 2, sharex="col", sharey="row", height_ratios=[3, 3, 2])
    for (by, names), column in zip(_NAMES.items(), panels.T, strict=True):
        rows = findings.table[findings.table["by"] == by]
        place = np.arange(len(rows))
        for axes, score in zip(column, ("p1", "c1"), strict=False):
            curve = place, rows[score], rows[f"{score}_err"]
            axes.errorbar(*curve, color=drawing.BLUE, label="This mock", **drawing.POINTS)
            axes.set_ylim(0, 1.05)
        column[2].bar(place - 0.2, rows["n_found"], 0.4, color=drawing.BLUE, label="Found")
        column[2].bar(place + 0.2, rows["n_real"], 0.4, color=drawing.GREY, label="Real")
        column[2].set_xticks(place, names, size="small")
        column[2].set(xlabel=by.capitalize(), yscale="log")
    for axes, score in zip(panels[:, 0], ("p1", "c1"), strict=False):
        axes.set_ylabel(drawing.LABELS[score])
        fields = zip(published.BY_REDSHIFT.items(), "s^", (-0.14, 0.14), strict=True)
        for (field, counts), marker, shift in fields:
            rate, error = drawing.binomial(counts[score])
            style = {"label": f"{published.PAPER}, {field}", "elinewidth": 0.5, "markersize": 4}
            axes.errorbar(
                np.arange(len(rate)) + shift,
                rate,
                error,
                marker=marker,
                **style,
                **drawing.paper_points(),
            )
    panels[2, 0].set_ylabel("Groups")
    panels[2, 1].set_ylim(top=3 * panels[2, 1].get_ylim()[1])  # room for the legend
    panels[2, 1].legend(ncols=2, loc="upper right")
    drawing.legend_above(figure, panels[0, 0])


STUDY = Study(
    "Scores by redshift and richness",
    "Which groups can be trusted: the near or the far, the poor or the rich?",
    measure,
    draw,
)
