"""Bokeh plots in the page's style."""

from typing import Any

import panel as pn
from bokeh.models import (
    ColorBar,
    ColorMapper,
    ColumnDataSource,
    CustomJSTickFormatter,
    DataRange1d,
    Range1d,
    SaveTool,
)
from bokeh.plotting import figure

_OURS = "pfof"


class _PlotPane(pn.pane.Bokeh):
    """Panel picks this for our plots, which outlive their tab. Its own strips their callbacks."""

    priority = 0.9

    @classmethod
    def applies(cls, candidate: Any) -> bool:
        return isinstance(candidate, figure) and _OURS in candidate.tags

    def _get_model(self, *arguments: Any, **options: Any) -> Any:
        # In the browser, an automatic range never forgets what its plot held on an earlier showing.
        plot = self.object
        for side, blank in getattr(self, "_blank_ranges", {}).items():
            setattr(plot, side, DataRange1d(**blank))
        ranges = {side: getattr(plot, side) for side in ("x_range", "y_range")}
        self._blank_ranges = {
            side: axis.properties_with_values(include_defaults=False)
            for side, axis in ranges.items()
            if isinstance(axis, DataRange1d)
        }
        return super()._get_model(*arguments, **options)

    def _cleanup(self, root: Any = None) -> None:
        self._models.pop(root and root.ref["id"], None)


def new_plot(name: str, **options: Any) -> figure:
    """Return a plot that fills its card and can be saved as `name`.png."""
    defaults = {"tools": "", "sizing_mode": "stretch_both", "min_border": 6, "min_height": 120}
    plot = figure(name=name, tags=[_OURS], **defaults | options)
    plot.add_tools(SaveTool(filename=name))
    plot.toolbar.update(logo=None, autohide=True)
    plot.update(toolbar_location="above", toolbar_inner=True)
    for axis in plot.axis:
        axis.update(axis_label_standoff=2, major_tick_in=0, major_tick_out=4, minor_tick_out=2)
    return plot


def empty_source(name: str, *columns: str) -> ColumnDataSource:
    return ColumnDataSource({column: [] for column in columns}, name=name)


def set_range(axis: Range1d, start: float, end: float) -> None:
    """Move an axis, and the place to which its plot is reset."""
    axis.update(start=start, end=end, reset_start=start, reset_end=end)


def add_colour_bar(plot: figure, mapper: ColorMapper, title: str, side: str = "right") -> ColorBar:
    thickness = {"width": 10} if side == "right" else {"height": 8}
    bar = ColorBar(color_mapper=mapper, title=title, padding=4, title_standoff=2, **thickness)
    plot.add_layout(bar, side)
    return bar


def plain_ticks() -> CustomJSTickFormatter:
    """Label a logarithmic axis 0.01, 0.1, 1 and not in powers of ten."""
    return CustomJSTickFormatter(code="return String(Number(tick.toPrecision(3)))")
