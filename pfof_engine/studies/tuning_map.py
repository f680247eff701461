"""The picture of a tuning: its survey of g̃1, with the minima and the near-optimal region."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from pfof_engine.studies import drawing
from pfof_engine.tuning.result import Tuning

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def draw_tuning(tuning: Tuning, figure: Figure) -> None:
    """Fill `figure`, given a tuning that has a `survey`."""
    plane, best, near = tuning.survey, tuning.linking, tuning.near_optimal
    assert plane is not None
    figure.set_size_inches(4.6, 3.9)
    axes = figure.subplots()
    cells = plane.g1_tilde[..., 0], plane.eligible[..., 0]
    mesh = drawing.draw_plane(axes, plane.b_p, plane.b_z, *cells)
    figure.colorbar(mesh, label=f"{drawing.LABELS['g1_tilde']} (lower is better)", pad=0.02)
    axes.set_title(
        f"$P_{{th}}$ = {plane.p_th[0]:g}; {drawing.FADED}\n{drawing.CONTOURS}",
        size="small",
    )
    if best is None or near is None:
        return
    outline = np.take(near.b_p, [0, 1, 1, 0, 0]), np.take(near.b_z, [0, 0, 1, 1, 0])
    axes.plot(*outline, color=drawing.ORANGE, linewidth=1.2, label="Near-optimal range")
    drawing.mark(axes, best.b_p, best.b_z, "*", "white", "Optimum")
    if tuning.other_minima:
        b_p, b_z = np.transpose([(o.linking.b_p, o.linking.b_z) for o in tuning.other_minima])
        drawing.mark(axes, b_p, b_z, "D", drawing.PURPLE, "Other minimum")
    drawing.legend_above(figure, axes)
