"""Plots with set ranges."""

from typing import Any

import numpy as np
from bokeh.models import Range1d
from numpy.typing import ArrayLike

from dashboard.parts.plots import new_plot

BLUE, ORANGE, GREY = "#2b8cce", "#E69F00", "#7d8794"


def labelled_plot(name: str, x_label: str, y_label: str, **options: Any) -> Any:
    ranges = {"x_range": Range1d(0, 1), "y_range": Range1d(0.1, 1)}
    return new_plot(name, x_axis_label=x_label, y_axis_label=y_label, **ranges, **options)


def set_range(axis: Range1d, start: float, end: float) -> None:
    axis.update(start=start, end=end, reset_start=start, reset_end=end)


def from_zero(axis: Range1d, values: ArrayLike) -> None:
    set_range(axis, 0, 1.05 * float(np.fmax.reduce(values, initial=0.0)) or 1)
