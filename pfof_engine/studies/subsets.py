"""Tuning on a spectroscopic subset against tuning on everything (the paper's Figures 7 and 8)."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from astropy.table import Table, vstack

from pfof_engine.catalog.catalog import Catalog
from pfof_engine.groups.finder import find_groups
from pfof_engine.linking.parameters import Linking
from pfof_engine.parallel import Progress
from pfof_engine.scoring.outcomes import score_groups
from pfof_engine.studies import drawing
from pfof_engine.studies.options import StudyOptions
from pfof_engine.studies.study import Findings, Study, photo_z_mock, step_of, useful_setting
from pfof_engine.tuning.subset import draw_subset
from pfof_engine.tuning.sweep import Sweep, sweep
from pfof_engine.tuning.tune import tune

if TYPE_CHECKING:
    from matplotlib.figure import Figure

P_TH, RATE = 0.001, 0.5
_MAP_SIZE = 36


class Case(NamedTuple):
    full_depth: float
    subset_depth: float
    subset_area: float
    paper: str


CASES = {
    "A": Case(24.1, 22.5, 2.0, "two minima; the shorter is right"),
    "B": Case(22.5, 22.5, 2.0, "the minima agree"),
    "C": Case(24.1, 24.1, 1.0, "the minima agree"),
}


def measure(options: StudyOptions, progress: Progress) -> Iterator[Findings]:
    rows, maps, notes = [], [], []
    for k, (name, case) in enumerate(CASES.items()):
        steps = [step_of(progress, 2 * k + j, 2 * len(CASES), f"Case {name}") for j in (0, 1)]
        full = photo_z_mock(options, steps[0], mag_limit=case.full_depth)
        area = min(case.subset_area, options.area)
        subset = draw_subset(full, RATE, case.subset_depth, area, options.seed)
        on_full = tune(full, p_th=P_TH, progress=steps[0])
        on_subset = tune(subset, p_th=P_TH, progress=steps[1])
        best, taken = useful_setting(on_full), useful_setting(on_subset)
        assert on_full.scores and on_full.survey and on_subset.scores
        applied = _g1_tilde(full, taken)
        other = {"b_p_other": np.nan, "b_z_other": np.nan, "loss_other": np.nan}
        if on_subset.other_minima:
            rival = on_subset.other_minima[0].linking
            values = rival.b_p, rival.b_z, _g1_tilde(full, rival) - on_full.scores.g1_tilde
            other = dict(zip(other, values, strict=True))
        loss, n_minima = applied - on_full.scores.g1_tilde, 1 + len(on_subset.other_minima)
        rows.append(
            {"case": name, **case._asdict(), "subset_area": area}
            | {"subset_groups": on_subset.scores.n_real, "subset_minima": n_minima}
            | {"b_p_full": best.b_p, "b_z_full": best.b_z}
            | {"b_p_subset": taken.b_p, "b_z_subset": taken.b_z}
            | {"g1_tilde_full": on_full.scores.g1_tilde, "g1_tilde_applied": applied, "loss": loss}
            | other
        )
        maps += [
            _map(name, "full", full, on_full.survey),
            _map(name, "subset", subset, on_full.survey),
        ]
        notes.append(
            f"Case {name} (half of i ≤ {case.subset_depth} in {area:g} deg², for a sample to "
            f"i ≤ {case.full_depth}): the subset's optimum changes the full sample's g̃1 by "
            f"{loss:+.3f}. The subset has {n_minima} {'minimum' if n_minima == 1 else 'minima'}. "
            f"In the paper: {case.paper}."
        )
        table = Table(rows, units={"subset_area": "deg2"})
        table["paper"] = table.columns.pop("paper")
        yield Findings(table, [*notes], vstack(maps))


def _g1_tilde(catalog: Catalog, linking: Linking) -> float:
    return score_groups(find_groups(catalog, linking.b_p, linking.b_z, P_TH), catalog).g1_tilde


def _map(case: str, scored_on: str, catalog: Catalog, like: Sweep) -> Table:
    b_p, b_z = (np.geomspace(axis[0], axis[-1], _MAP_SIZE) for axis in (like.b_p, like.b_z))
    plane = sweep(catalog, b_p, b_z, P_TH)
    table = Table({"b_p": b_p.repeat(_MAP_SIZE), "b_z": np.tile(b_z, _MAP_SIZE)})
    table["g1_tilde"], table["eligible"] = plane.g1_tilde.ravel(), plane.eligible.ravel()
    table["case"], table["scored_on"] = case, scored_on
    return table


def draw(figure: Figure, findings: Findings) -> None:
    figure.set_size_inches(drawing.WIDTH, 4.9)
    panels, maps = figure.subplots(2, len(CASES)), findings.detail
    assert maps is not None
    for axes in panels[:, len(findings.table) :].flat:
        axes.set_axis_off()
    for row, column in zip(findings.table, panels.T, strict=False):
        titles = {
            "full": f"{row['case']}: full sample, $i$ ≤ {row['full_depth']}\n"
            f"loss from the subset's optimum {row['loss']:+.3f}",
            "subset": f"Half of $i$ ≤ {row['subset_depth']} in {row['subset_area']:g} deg²\n"
            f"paper: {row['paper']}",
        }
        for axes, (scored_on, title) in zip(column, titles.items(), strict=True):
            cells = maps[(maps["case"] == row["case"]) & (maps["scored_on"] == scored_on)]
            b_p, b_z, *values = (
                np.reshape(cells[name], (_MAP_SIZE, _MAP_SIZE))
                for name in ("b_p", "b_z", "g1_tilde", "eligible")
            )
            figure.colorbar(drawing.draw_plane(axes, b_p[:, 0], b_z[0], *values), pad=0.02)
            drawing.mark(
                axes, row["b_p_full"], row["b_z_full"], "*", "white", "Full sample's optimum"
            )
            taken = row["b_p_subset"], row["b_z_subset"]
            drawing.mark(axes, *taken, "o", drawing.ORANGE, "Subset's optimum")
            other = row["b_p_other"], row["b_z_other"]
            drawing.mark(axes, *other, "D", drawing.PURPLE, "Its other minimum, if any")
            axes.set_title(title, size="small")
    drawing.legend_above(figure, panels[0, 0])
    figure.supxlabel(
        rf"Colour: {drawing.LABELS['g1_tilde']} at $P_{{th}}$ = {P_TH}, {drawing.FADED}. "
        f"{drawing.CONTOURS}.",
        size="small",
    )


STUDY = Study(
    "Tuning on a subset",
    "Does a small or shallow spectroscopic reference lead to the setting that suits the full "
    "sample, and what is lost if it does not?",
    measure,
    draw,
)
