"""A group's galaxies, marked by their role and coloured by their counterpart."""

from typing import Any

import numpy as np
import pandas as pd
from bokeh.models import ColumnDataSource, CustomJS

from dashboard.parts.legend import key
from dashboard.parts.plots import empty_source, new_plot
from dashboard.parts.pointing import add_hover, make_zoomable
from dashboard.parts.theme import INTERLOPER, NEUTRAL, PART_COLOURS, part_colours
from pfof_engine.inspection import Case
from pfof_engine.inspection.closeup import CloseUp
from pfof_engine.inspection.thresholds import counted

FEW = 60
_SIGNS = {"member": "●", "lost": "○", "interloper": "▲", "uncovered": "■"}
_MARKERS = {"member": "circle", "lost": "circle", "interloper": "triangle", "uncovered": "square"}
_COLUMNS = "z", "z_err", "id", "role", "marker", "colour", "fill", "size"
_REFIT = "if (plot.y_range.have_updated_interactively) plot.reset.emit()"
_TIPS = [("galaxy", "@id (@role)"), ("z", "@z{0.0000} ± @z_err{0.0000}")]


def own_galaxies(seen: CloseUp) -> pd.DataFrame:
    """Return all but the neighbours, which follow them in `seen.galaxies`."""
    return seen.galaxies[seen.galaxies["role"] != "neighbour"]


def dot_columns(galaxies: pd.DataFrame, *more: str) -> dict[str, Any]:
    role, n = galaxies["role"].to_numpy(), len(galaxies)
    colour = np.where(role == "interloper", INTERLOPER, part_colours(galaxies["part"]))
    return {
        **{name: galaxies[name].to_numpy() for name in ("z", "z_err", *more)},
        "id": galaxies["id"].astype(str).tolist(),
        "role": role.tolist(),
        "marker": [_MARKERS[name] for name in role],
        "colour": colour.tolist(),
        "fill": (role != "lost").astype(np.uint8),
        "size": np.full(n, 7 if n <= FEW else 5 if n < 250 else 3, np.uint8),
    }


def dot_source(name: str, *more: str) -> ColumnDataSource:
    return empty_source(f"{name} galaxies", *_COLUMNS, *more)


def draw_dots(plot: Any, x: str, y: str, source: ColumnDataSource, *tips: tuple[str, str]) -> None:
    style = {"marker": "marker", "color": "colour", "fill_alpha": "fill", "line_width": 1.2}
    add_hover(plot, plot.scatter(x, y, "size", source=source, **style), [*_TIPS, *tips], limit=2)


def dot_keys(case: Case, own: pd.DataFrame) -> list[str]:
    """Return the legend of a `Patch`, with the number of galaxies in each role."""
    counts = own["role"].value_counts()
    tints = {"member": PART_COLOURS[0], "interloper": INTERLOPER, "uncovered": NEUTRAL}
    tints["lost"] = PART_COLOURS[0] if case.kind == "found" else NEUTRAL
    words = {"lost": "{:,} lost".format, "uncovered": "{:,} not in the reference".format}
    keys = [
        key(sign, tints[role], words[role](n) if role in words else counted(n, role))
        for role, sign in _SIGNS.items()
        if (n := int(counts.get(role, 0)))
    ]
    return [*keys, key("·", NEUTRAL, "neighbours")]


class Patch:
    """The sky around a group, at true aspect, with its neighbours. Draw the group on `plot`."""

    def __init__(self, name: str) -> None:
        self.plot = plot = new_plot(
            name,
            tools="pan",
            match_aspect=True,
            min_border_left=52,  # room for any ticks, so that new ones do not move the frame
            x_axis_label="east (h⁻¹ Mpc)",
            y_axis_label="north (h⁻¹ Mpc)",
        )
        self._corners = empty_source(f"{name} frame", "x", "y")
        self._around = empty_source(f"{name} neighbours", "east", "north")
        self.look_at(0, 0, 1)
        frame = plot.scatter("x", "y", source=self._corners, alpha=0)
        plot.x_range.update(renderers=[frame], range_padding=0, flipped=True)
        plot.y_range.update(renderers=[frame], range_padding=0)
        plot.scatter(
            "east", "north", 3, source=self._around, color=NEUTRAL, alpha=0.3, line_width=0
        )
        plot.xaxis.ticker.desired_num_ticks = plot.yaxis.ticker.desired_num_ticks = 4
        make_zoomable(plot)
        self._corners.js_on_change("data", CustomJS(args={"plot": plot}, code=_REFIT))

    def show_neighbours(self, seen: CloseUp) -> None:
        around = seen.galaxies[seen.galaxies["role"] == "neighbour"]
        self._around.data = {name: around[name].to_numpy(np.float32) for name in self._around.data}

    def look_at(self, x: float, y: float, radius: float) -> None:
        self._corners.data = {"x": [x - radius, x + radius], "y": [y - radius, y + radius]}
