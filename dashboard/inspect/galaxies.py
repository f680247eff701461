"""The selected group's galaxies: the close-up on the sky, and the line of sight."""

from typing import Any

import numpy as np
import pandas as pd
import panel as pn
from bokeh.events import Tap
from bokeh.models import ColumnDataSource, FixedTicker, HoverTool, LogColorMapper
from bokeh.palettes import Greys256

from dashboard.inspect.focus import Focus, Glance
from dashboard.inspect.look import (
    INTERLOPER,
    NEUTRAL,
    PART_COLOURS,
    Caption,
    key,
    make_zoomable,
    nearest,
    part_colours,
)
from dashboard.parts.cards import Card
from dashboard.parts.plots import add_colour_bar, new_plot, plain_ticks
from dashboard.parts.theme import colours
from dashboard.parts.view import View
from pfof_engine.inspection.case import follows_link_rule
from pfof_engine.inspection.closeup import project

_SIGNS = {"member": "●", "lost": "○", "interloper": "▲", "uncovered": "■"}
_MARKERS = {"member": "circle", "lost": "circle", "interloper": "triangle", "uncovered": "square"}
_TIPS = [("galaxy", "@id (@role)"), ("z", "@z{0.0000} ± @z_err{0.0000}")]
_FEW = 60
_LINK_SHADES = Greys256[200:20:-1]


def _own(glance: Glance) -> pd.DataFrame:
    galaxies = glance.close_up.galaxies
    return galaxies[galaxies["role"] != "neighbour"]


def _columns(galaxies: pd.DataFrame, *more: str) -> dict[str, Any]:
    """Return galaxies as both plots draw them."""
    role, n = galaxies["role"].to_numpy(), len(galaxies)
    return {
        **{name: galaxies[name].to_numpy() for name in ("z", "z_err", *more)},
        "id": galaxies["id"].astype(str).tolist(),
        "role": role.tolist(),
        "marker": [_MARKERS[name] for name in role],
        "colour": np.where(
            role == "interloper", INTERLOPER, part_colours(galaxies["part"])
        ).tolist(),
        "fill": (role != "lost").astype(np.uint8),
        "size": np.full(n, 7 if n <= _FEW else 5 if n < 250 else 3, np.uint8),
    }


def _source(name: str, *columns: str) -> ColumnDataSource:
    return ColumnDataSource({column: [] for column in columns}, name=name)


def _galaxy_source(name: str, *more: str) -> ColumnDataSource:
    return _source(name, "z", "z_err", "id", "role", "marker", "colour", "fill", "size", *more)


def _draw_galaxies(plot: Any, x: str, y: str, source: ColumnDataSource) -> None:
    style = {"marker": "marker", "color": "colour", "fill_alpha": "fill", "line_width": 1.2}
    dots = plot.scatter(x, y, "size", source=source, **style)
    plot.add_tools(HoverTool(renderers=[dots], tooltips=_TIPS, visible=False, limit=2))


class CloseUpCard:
    def __init__(self, view: View, focus: Focus) -> None:
        self._focus, self._controls = focus, view.controls
        self._plot = plot = new_plot(
            "close-up",
            tools="pan",
            match_aspect=True,
            min_border_left=52,  # room for any ticks, so that new ones do not move the frame
            x_axis_label="east (h⁻¹ Mpc)",
            y_axis_label="north (h⁻¹ Mpc)",
        )
        self._frame = _source("close-up frame", "x", "y")
        self._around = _source("close-up neighbours", "east", "north")
        self._links = _source("close-up links", "x0", "y0", "x1", "y1", "p")
        self._own = _galaxy_source("close-up galaxies", "east", "north")
        self._pair = _source("close-up pair", "x", "y")
        frame = plot.scatter("x", "y", source=self._frame, alpha=0)
        plot.x_range.update(renderers=[frame], range_padding=0, flipped=True)
        plot.y_range.update(renderers=[frame], range_padding=0)
        plot.scatter(
            "east", "north", 3, source=self._around, color=NEUTRAL, alpha=0.3, line_width=0
        )
        self._shade = LogColorMapper(palette=_LINK_SHADES, low=0.01, high=1)
        by_p = {"field": "p", "transform": self._shade}
        plot.segment("x0", "y0", "x1", "y1", source=self._links, color=by_p, alpha=0.8)
        self._ticks = FixedTicker()
        self._bar = add_colour_bar(plot, self._shade, "link P")
        self._bar.update(formatter=plain_ticks(), ticker=self._ticks)
        _draw_galaxies(plot, "east", "north", self._own)
        self._highlights = (
            plot.line("x", "y", source=self._pair, line_width=2, line_dash="3 2"),
            plot.scatter("x", "y", 14, source=self._pair, fill_alpha=0, line_width=1.5),
        )
        plot.xaxis.ticker.desired_num_ticks = plot.yaxis.ticker.desired_num_ticks = 4
        make_zoomable(plot, self._frame)
        plot.on_event(Tap, self._on_tap)
        self._caption = Caption()
        whole = pn.widgets.Button(label="Show all", margin=0)
        whole.on_click(self._show_all)
        self.card = Card("close-up", "Close-up", plot, self._caption.layout, tools=[whole])
        focus.param.watch(self._show_pair, "find_pair")
        focus.param.watch(self._draw, "glance")
        focus.param.watch(self._highlight, ["glance", "pair", "picked"])
        view.follow(self._recolour, "dark")

    def _recolour(self) -> None:
        dark = self._controls.dark
        self._shade.palette = Greys256[80:250] if dark else _LINK_SHADES
        for renderer in self._highlights:
            renderer.glyph.line_color = colours(dark).ink

    def _draw(self, *events: Any) -> None:
        if (glance := self._focus.glance) is None:
            return
        galaxies, links, radius, l_p, note = glance.close_up
        own = _own(glance)
        east, north = (galaxies[name].to_numpy(np.float32) for name in ("east", "north"))
        a, b, p = (links[name].to_numpy() for name in ("a", "b", "probability"))
        self._own.data = _columns(own, "east", "north")
        self._around.data = {"east": east[len(own) :], "north": north[len(own) :]}
        self._links.data = {"x0": east[a], "y0": north[a], "x1": east[b], "y1": north[b], "p": p}
        # A rich group's few far-flung members would squeeze its links out of sight.
        core = 1.2 * np.quantile(np.hypot(own["east"], own["north"]), 0.8) + l_p
        self._show_around(0, 0, min(core, radius) if len(own) > _FEW else radius)
        p_th = min(glance.case.groups.linking.p_th, 0.9)
        top = p.max(initial=min(1, 1.5 * p_th))
        self._bar.visible = len(links) > 0
        self._shade.update(low=p_th, high=top)
        self._ticks.ticks = [float(f"{tick:.2g}") for tick in np.geomspace(p_th, 0.95 * top, 4)]

        counts = own["role"].value_counts()
        tints = {"interloper": INTERLOPER, "uncovered": NEUTRAL}
        tints["lost"] = PART_COLOURS[0] if glance.case.kind == "found" else NEUTRAL
        plural = {"member": "s", "interloper": "s"}
        keys = [
            key(
                sign,
                tints.get(role, PART_COLOURS[0]),
                f"{n:,} {role}{plural.get(role, '') * (n > 1)}",
            )
            for role, sign in _SIGNS.items()
            if (n := int(counts.get(role, 0)))
        ]
        keys.append(key("·", NEUTRAL, "neighbours"))
        length = f"l_p = {l_p:.3g} h⁻¹ Mpc. " * follows_link_rule(glance.case.groups)
        self._caption.show(keys, length + note)

    def _show_around(self, x: float, y: float, radius: float) -> None:
        self._frame.data = {"x": [x - radius, x + radius], "y": [y - radius, y + radius]}

    def _show_all(self, event: Any) -> None:
        if self._focus.glance is not None:
            self._show_around(0, 0, self._focus.glance.close_up.radius)

    def _show_pair(self, event: Any) -> None:
        """Zoom in on the pair; or out, if it belongs to a chain that runs far from the group."""
        x, y = (np.asarray(self._pair.data[name]) for name in "xy")
        if self._focus.glance is None or len(x) == 0:
            return
        view, away = self._focus.glance.close_up, np.hypot(x, y).max()
        if away > view.radius:
            self._show_around(0, 0, 1.1 * away)
        else:
            self._show_around(x.mean(), y.mean(), max(np.ptp(x), np.ptp(y)) / 2 + 2.5 * view.l_p)

    def _highlight(self, *events: Any) -> None:
        focus = self._focus
        rows = [focus.picked] if focus.picked is not None else focus.pair
        x, y = project(focus.glance.case, np.array(rows)) if rows and focus.glance else ([], [])
        self._pair.data = {"x": x, "y": y}

    def _on_tap(self, tap: Tap) -> None:
        """A click takes one of the case's galaxies, else a link, else a neighbour."""
        if (glance := self._focus.glance) is None:
            return
        galaxies, links = glance.close_up[:2]
        rows, place = galaxies["row"].tolist(), galaxies[["east", "north"]].to_numpy().T
        a, b = links["a"].to_numpy(), links["b"].to_numpy()
        galaxy = nearest(self._plot, tap, place[:, : len(_own(glance))])
        link = nearest(self._plot, tap, place[:, a], place[:, b])
        if galaxy is None and link is not None:
            self._focus.choose_pair((rows[a[link]], rows[b[link]]))
        elif galaxy is not None or (galaxy := nearest(self._plot, tap, place)) is not None:
            self._focus.pick_galaxy(rows[galaxy])


class LineOfSightCard:
    def __init__(self, view: View, focus: Focus) -> None:
        self._focus, self._controls, self._rows = focus, view.controls, np.empty(0, int)
        self._plot = plot = new_plot(
            "line-of-sight",
            tools="ypan",
            min_border_left=48,
            x_axis_label="galaxies, in order",
            y_axis_label="redshift",
        )
        self._source = _galaxy_source("line-of-sight galaxies", "x", "low", "high", "true_z")
        plot.segment("x", "low", "x", "high", source=self._source, color="colour", alpha=0.35)
        _draw_galaxies(plot, "x", "z", self._source)
        self._truth = plot.scatter("x", "true_z", "size", marker="dash", source=self._source)
        self._truth.glyph.line_width = 2
        plot.x_range.range_padding = plot.y_range.range_padding = 0.12
        plot.y_range.default_span = 0.01
        plot.xaxis.ticker.update(desired_num_ticks=4, min_interval=1, num_minor_ticks=0)
        make_zoomable(plot, self._source, "height")
        plot.on_event(Tap, self._on_tap)
        self._caption = Caption()
        self.card = Card("line-of-sight", "Line of sight", plot, self._caption.layout)
        focus.param.watch(self._draw, "glance")
        view.follow(self._recolour, "dark")

    def _recolour(self) -> None:
        self._truth.glyph.line_color = colours(self._controls.dark).ink

    def _draw(self, *events: Any) -> None:
        if (glance := self._focus.glance) is None:
            return
        own = _own(glance)
        role, part = own["role"].to_numpy(), own["part"].to_numpy()
        own = own.iloc[
            np.lexsort((own["z"], part, part < 0, role == "interloper", role == "uncovered"))
        ]
        self._rows, columns = own["row"].to_numpy(), _columns(own, "true_z")
        z, z_err = columns["z"], columns["z_err"]
        self._source.data = columns | {
            "x": np.arange(len(z)) + 1.0,
            "low": z - z_err,
            "high": z + z_err,
        }
        keys = [key("●", PART_COLOURS[0], "measured ± σ" if z_err.any() else "measured, exact")]
        keys += [key("▬", "var(--ink)", "true")] * bool(own["true_z"].notna().any())
        self._caption.show(keys, "Marked as in the close-up.")

    def _on_tap(self, tap: Tap) -> None:
        hit = nearest(self._plot, tap, (self._source.data["x"], self._source.data["z"]))
        if hit is not None and self._focus.glance is not None:
            self._focus.pick_galaxy(int(self._rows[hit]))
