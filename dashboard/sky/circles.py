"""The groups of the sky map: discs for found ones and rings for real ones."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
from bokeh.models import CustomJSHover, LinearColorMapper
from bokeh.transform import transform

from dashboard.parts.plots import empty_source
from dashboard.parts.pointing import add_hover
from dashboard.parts.theme import OUTCOME_COLOURS
from dashboard.sky.chart import Chart, Window
from dashboard.state.results import Run
from dashboard.state.selection import Kind
from pfof_engine.arrays import Ints
from pfof_engine.groups.circles import Circles
from pfof_engine.scoring.outcomes import Outcome

MAX_CIRCLES = 100
"""Of each kind: the richest in view. More would hide each other."""
_MIN_PIXELS = {"found": 3.0, "real": 5.0}
_COLUMNS = (
    "x",
    "y",
    "width",
    "height",
    "z",
    "outcome",
    "richness",
    "radius",
    "index",
    "id",
    "log_mass",
)


class Filter(NamedTuple):
    z_slice: tuple[float, float] | None
    outcomes: Collection[Outcome] | None


def circles_of(run: Run, kind: Kind) -> tuple[Circles, Ints] | None:
    """Return all circles of a kind and their outcomes; None for real groups without truth."""
    outcomes, halos = run.outcomes, run.source.halos
    if kind == "found":
        unjudged = np.full(len(run.groups), Outcome.UNJUDGED, np.int8)
        return run.groups.circles, outcomes.found.outcome if outcomes else unjudged
    return (halos.circles, outcomes.real.outcome) if halos and outcomes else None


class CircleLayer:
    def __init__(self, plot: Any, kind: Kind, redshifts: LinearColorMapper) -> None:
        self.kind = kind
        self._source = empty_source(f"{kind} circles", *_COLUMNS)
        palette = [OUTCOME_COLOURS[outcome] for outcome in Outcome]
        by_outcome = LinearColorMapper(palette=palette, low=-0.5, high=len(palette) - 0.5)
        self._colours = transform("outcome", by_outcome), transform("z", redshifts)
        style = (
            {"fill_alpha": 0.7, "line_alpha": 0}
            if kind == "found"
            else {"fill_alpha": 0, "line_width": 1.7}
        )
        self._circles = plot.ellipse("x", "y", "width", "height", source=self._source, **style)

        self.colour(by_redshift=True)

        words = CustomJSHover(
            args={"words": [o.label for o in Outcome]}, code="return words[value]"
        )
        tips = [
            (f"{kind} group", "@id"),
            ("members", "@richness{0}"),
            ("z", "@z{0.000}"),
            ("radius", "@radius{0.00} h⁻¹ Mpc"),
            *([("log M (h⁻¹ M☉)", "@log_mass{0.0}")] if kind == "real" else []),
            ("outcome", "@outcome{custom}"),
        ]
        add_hover(plot, self._circles, tips, formatters={"@outcome": words})

    def colour(self, by_redshift: bool) -> None:
        colour = self._colours[by_redshift]
        self._circles.glyph.update(fill_color=colour, line_color=colour)

    def draw(self, run: Run, chart: Chart, window: Window, wanted: Filter) -> tuple[int, int]:
        """Draw the richest groups in view; return how many are drawn, and how many are in view."""
        known = circles_of(run, self.kind)
        if known is None:
            self._source.data = {name: [] for name in _COLUMNS}
            return 0, 0
        circles, outcome = known
        x, y = chart.place(circles.ra, circles.dec)
        keep = (circles.richness >= run.limits.min_richness) & window.holds(x, y, circles.radius)
        if wanted.z_slice is not None:
            keep &= (circles.z >= wanted.z_slice[0]) & (circles.z <= wanted.z_slice[1])
        if wanted.outcomes is not None:
            keep &= np.isin(outcome, list(wanted.outcomes))
        in_view = np.flatnonzero(keep)
        shown = in_view[np.argsort(-circles.richness[in_view], kind="stable")[:MAX_CIRCLES]]

        z, radius = circles.z[shown], circles.radius[shown]
        height = 2 * np.maximum(radius, _MIN_PIXELS[self.kind] * window.pixel)
        halos = run.source.halos if self.kind == "real" else None
        ids = run.outcomes.truth.groups.id[shown] if halos and run.outcomes else shown
        self._source.data = {
            "x": x[shown],
            "y": y[shown],
            "width": height / chart.squeeze(y[shown]),
            "height": height,
            "z": z,
            "outcome": outcome[shown],
            "richness": circles.richness[shown].astype(np.int32),
            "radius": np.radians(radius) * run.field.geometry.distances.transverse(z),
            "index": shown.astype(np.int32),
            "id": ids.astype(str).tolist(),
            "log_mass": halos.log_mass[shown] if halos else np.full(len(shown), np.nan),
        }
        return len(shown), len(in_view)

    def hit(self, x: float, y: float, slack: float) -> tuple[float, int] | None:
        """Return the size and index of the smallest drawn circle at a point, within `slack` deg."""
        data = {name: np.asarray(column) for name, column in self._source.data.items()}
        if len(data["x"]) == 0:
            return None
        apart = np.hypot((data["x"] - x) * data["height"] / data["width"], data["y"] - y)
        size = np.where(apart <= data["height"] / 2 + slack, data["height"], np.inf)
        k = np.argmin(size)
        return (float(size[k]), int(data["index"][k])) if np.isfinite(size[k]) else None
