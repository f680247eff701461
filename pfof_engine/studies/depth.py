"""Optimal scores of a shallow, a deep and a volume-limited sample."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from astropy.table import Table

from pfof_engine.parallel import Progress
from pfof_engine.studies import drawing, published
from pfof_engine.studies.options import StudyOptions
from pfof_engine.studies.study import Findings, Study, photo_z_mock, step_of, useful_setting
from pfof_engine.tuning.tune import tune

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SAMPLES = {
    "i ≤ 24.1": {"mag_limit": 24.1},
    "i ≤ 25.8": {"mag_limit": 25.8},
    "M_i ≤ −19": {"abs_mag_limit": -19.0},
}


def measure(options: StudyOptions, progress: Progress) -> Iterator[Findings]:
    rows, notes = [], []
    for k, (sample, selection) in enumerate(SAMPLES.items()):
        step = step_of(progress, k, len(SAMPLES), sample)
        catalog = photo_z_mock(options, step, **selection)
        tuning = tune(catalog, progress=step)
        setting = useful_setting(tuning).named
        assert tuning.tuned is not None
        scores, errors = tuning.tuned
        row: dict[str, Any] = {
            "sample": sample,
            "n_galaxies": len(catalog),
            "n_real": scores.n_real,
        }
        for name in ("p1", "c1", "g1_tilde"):
            row |= {name: getattr(scores, name), f"{name}_err": errors[name]}
        p1, c1 = published.BY_DEPTH[sample]
        rows.append(row | {"p1_paper": p1, "c1_paper": c1} | setting)
        notes.append(
            f"{sample}: p1 / c1 = {scores.p1:.2f} / {scores.c1:.2f}; "
            f"the paper has {p1:.2f} / {c1:.2f} at σ = 0.06."
        )
        yield Findings(Table(rows), [*notes])


def draw(figure: Figure, findings: Findings) -> None:
    figure.set_size_inches(drawing.WIDTH, 2.9)
    panels, table = figure.subplots(1, 2), findings.table
    place = np.arange(len(table))
    names = [sample.replace("M_i", "$M_i$").replace("i ≤", "$i$ ≤") for sample in SAMPLES]
    for axes, name in zip(panels, ("p1", "c1"), strict=True):
        ours = place - 0.19, table[name], 0.38
        errors: dict[str, Any] = {"yerr": table[f"{name}_err"], "ecolor": drawing.ink()}
        paper = place + 0.19, table[f"{name}_paper"], 0.38
        for bars in (
            axes.bar(*ours, **errors, color=drawing.BLUE, label="This mock"),
            axes.bar(*paper, color=drawing.GREY, label=f"{published.PAPER}, σ = 0.06"),
        ):
            axes.bar_label(bars, fmt="%.2f", padding=2)
        axes.set_xticks(range(len(SAMPLES)), names)
        axes.set(xlim=(-0.6, 2.6), ylim=(0, 1.05), xlabel="Sample", ylabel=drawing.LABELS[name])
    drawing.legend_above(figure, panels[0])


STUDY = Study(
    "Depth of the sample",
    "Do fainter galaxies help or hurt, and what does a cut in absolute magnitude change?",
    measure,
    draw,
)
