"""Plots and layouts that the lessons share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import panel as pn
from bokeh.models import FixedTicker, Legend, Range1d, Span

from dashboard.learn.lesson import B_P_AXIS
from dashboard.parts.plots import empty_source, new_plot, plain_ticks
from dashboard.parts.theme import RED
from pfof_engine.arrays import Floats


def stack(*parts: tuple[Any, int]) -> pn.Column:
    """Put cards above each other, each with its share of the height."""
    for card, share in parts:
        card.styles = {"flex": f"{share} 1 0", "min-height": f"{6 * share}em", "min-width": "0"}
    return pn.Column(
        *(card for card, _ in parts), sizing_mode="stretch_both", styles={"gap": "8px"}
    )


def add_legend(plot: Any, items: Sequence[tuple[str, list[Any]]], columns: int = 2) -> None:
    """Put a legend under the plot. A glyph needs a row, if only of NaN, to appear in it."""
    compact = {"margin": 0, "padding": 3, "spacing": 4, "label_height": 12, "glyph_height": 14}
    spaced = [(f"{label}\u2003", glyphs) for label, glyphs in items]  # `spacing` also parts rows
    plot.add_layout(Legend(items=spaced, ncols=columns, location="center", **compact), "below")


def square_plot(name: str, x_label: str, y_label: str, half: tuple[float, float]) -> Any:
    """Return a plot with equal scales that shows ± `half` in x and y, whatever is drawn."""
    plot = new_plot(name, x_axis_label=x_label, y_axis_label=y_label, match_aspect=True)
    corners = plot.scatter([-half[0], half[0]], [-half[1], half[1]], alpha=0)
    for axis in plot.x_range, plot.y_range:
        axis.update(renderers=[corners], range_padding=0)
    return plot


class CurvesAlongSky:
    """Some quantities from 0 to 1 against b_p, with a line at the slider."""

    def __init__(self, name: str, y_label: str, curves: dict[str, str]) -> None:
        self.plot = plot = new_plot(
            name,
            x_axis_type="log",
            x_range=Range1d(B_P_AXIS[0] / 1.05, B_P_AXIS[-1] * 1.05),
            y_range=Range1d(-0.03, 1.03),
            x_axis_label="b_p (mean separations)",
            y_axis_label=y_label,
        )
        ticks = FixedTicker(ticks=[0.005, 0.01, 0.02, 0.05, 0.1, 0.2])
        plot.xaxis.update(ticker=ticks, formatter=plain_ticks())
        self._labels = list(curves)
        self._source = empty_source(name + " curves", "b_p", *curves)
        items = [
            (label, [plot.line("b_p", label, source=self._source, color=colour, line_width=2.5)])
            for label, colour in curves.items()
        ]
        self._now = Span(dimension="height", line_color=RED, line_dash="dashed", line_width=1.5)
        plot.add_layout(self._now)
        key = plot.line([np.nan], [np.nan], color=RED, line_dash="dashed", line_width=1.5)
        add_legend(plot, [*items, ("current b_p", [key])])

    def show(self, b_p: float, *curves: Floats) -> None:
        columns = zip(self._labels, curves, strict=True)
        self._source.data = {"b_p": B_P_AXIS} | {label: c.ravel() for label, c in columns}
        self._now.location = b_p
