"""Plots with set ranges."""

from typing import Any

import numpy as np
from bokeh.models import Range1d
from numpy.typing import ArrayLike

from dashboard.parts.plots import new_plot, set_range


def labelled_plot(name: str, x_label: str, y_label: str, **options: Any) -> Any:
    ranges = {"x_range": Range1d(0, 1), "y_range": Range1d(0.1, 1)}
    return new_plot(name, x_axis_label=x_label, y_axis_label=y_label, **ranges, **options)


def from_zero(axis: Range1d, values: ArrayLike) -> None:
    set_range(axis, 0, 1.05 * float(np.fmax.reduce(values, initial=0.0)) or 1)
