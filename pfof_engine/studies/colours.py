"""Recovery and contamination of red and blue members."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from astropy.table import Table

from pfof_engine.parallel import Progress
from pfof_engine.scoring.real_groups import locate_halos
from pfof_engine.studies import drawing, published
from pfof_engine.studies.options import StudyOptions
from pfof_engine.studies.study import Findings, Study, tuned_run
from pfof_engine.tuning.regions import resample, scatter, sky_regions

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Z_RANGE = 0.5, 1.0
_COLOURS = {"red": drawing.ORANGE, "blue": drawing.BLUE}
_RATES = {
    "recovery": ("n_recovered", "n_members"),
    "contamination": ("n_interlopers", "n_in_found"),
}


def measure(options: StudyOptions, progress: Progress) -> Iterator[Findings]:
    """Count as the paper does, among galaxies at true redshifts in `Z_RANGE`.

    Recovery is the share in found groups of the members of the real groups that were found at all.
    Contamination is the share of the found groups' members that are in no real group that counts.
    """
    outcomes, tuned = tuned_run(options, progress)
    catalog, truth = outcomes.groups.catalog, outcomes.truth
    assert truth.z is not None
    halo, found = locate_halos(catalog, truth).of_galaxy, outcomes.groups.group_id >= 0
    member = (halo >= 0) & outcomes.real.counted[halo]
    tallied = {
        "n_recovered": member & found,
        "n_members": np.isin(halo, halo[member & found]),
        "n_interlopers": found & ~member,
        "n_in_found": found,
    }
    region, in_range = sky_regions(catalog), (truth.z > Z_RANGE[0]) & (truth.z < Z_RANGE[1])
    rows = []
    for colour in _COLOURS:
        chosen = in_range & (catalog.extra["red"] == (colour == "red"))
        row: dict[str, Any] = {"sample": "This mock", "colour": colour}
        for rate, names in _RATES.items():
            counts = np.column_stack([np.bincount(region, chosen & tallied[n]) for n in names])
            with np.errstate(invalid="ignore"):
                value, samples = np.divide(*counts.sum(axis=0)), np.divide(*resample(counts).T)
            row |= _columns(rate, counts.sum(axis=0), value, scatter(samples))
        rows.append(row)
    for field, rates in published.BY_COLOUR.items():
        for k, colour in enumerate(_COLOURS):
            rows.append({"sample": f"Paper, {field}", "colour": colour})
            for rate, pairs in rates.items():
                rows[-1] |= _columns(rate, pairs[k], *drawing.binomial(pairs[k]))
    notes = [
        f"{red['sample']}: {red['recovery']:.0%} of red and {blue['recovery']:.0%} of blue members "
        f"are recovered; {red['contamination']:.0%} of red and {blue['contamination']:.0%} of blue "
        "galaxies in found groups are interlopers."
        for red, blue in zip(rows[::2], rows[1::2], strict=True)
    ]
    caution = (
        "The paper's values are for real fields. In the mock both colours have the same photo-z "
        "error, so only their environments differ."
    )
    yield Findings(Table(rows), [*notes, caution, tuned])


def _columns(rate: str, counts: Any, value: Any, error: Any) -> dict[str, Any]:
    tallies = dict(zip(_RATES[rate], map(int, counts), strict=True))
    return tallies | {rate: value, f"{rate}_err": error}


def draw(figure: Figure, findings: Findings) -> None:
    figure.set_size_inches(drawing.WIDTH, 2.9)
    panels, table = figure.subplots(1, 2), findings.table
    for axes, rate in zip(panels, _RATES, strict=True):
        for (colour, fill), shift in zip(_COLOURS.items(), (-0.19, 0.19), strict=True):
            rows = table[table["colour"] == colour]
            place, label = np.arange(len(rows)), f"{colour.capitalize()} galaxies"
            errors: dict[str, Any] = {"yerr": rows[f"{rate}_err"], "ecolor": drawing.ink()}
            bars = axes.bar(place + shift, rows[rate], 0.38, **errors, color=fill, label=label)
            axes.bar_label(bars, fmt="%.2f", padding=2)
        axes.set_xticks(place, rows["sample"])
        axes.set(ylim=(0, 1.1), ylabel=f"{rate.capitalize()} at {Z_RANGE[0]} < z < {Z_RANGE[1]:g}")
    drawing.legend_above(figure, panels[0])


STUDY = Study(
    "Red and blue members",
    "Are blue members recovered as well as red ones, and which colour brings more interlopers?",
    measure,
    draw,
)
