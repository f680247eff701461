"""The selected group on the sky, with its links."""

from typing import Any

import numpy as np
import panel as pn
from bokeh.events import Tap
from bokeh.models import FixedTicker, LogColorMapper
from bokeh.palettes import Greys256

from dashboard.inspect.dots import (
    FEW,
    Patch,
    dot_columns,
    dot_keys,
    dot_source,
    draw_dots,
    own_galaxies,
)
from dashboard.inspect.focus import Focus
from dashboard.parts.cards import Card
from dashboard.parts.legend import Caption
from dashboard.parts.plots import add_colour_bar, empty_source, plain_ticks
from dashboard.parts.pointing import nearest
from dashboard.parts.theme import colours
from dashboard.parts.view import View
from pfof_engine.inspection.case import follows_link_rule
from pfof_engine.inspection.closeup import project

_LINK_SHADES = Greys256[200:20:-1]


class CloseUpCard:
    def __init__(self, view: View, focus: Focus) -> None:
        self._focus, self._controls = focus, view.controls
        self._patch = Patch("close-up")
        self._plot = plot = self._patch.plot
        self._links = empty_source("close-up links", "x0", "y0", "x1", "y1", "p")
        self._own = dot_source("close-up", "east", "north")
        self._pair = empty_source("close-up pair", "x", "y")
        self._shade = LogColorMapper(palette=_LINK_SHADES, low=0.01, high=1)
        by_p = {"field": "p", "transform": self._shade}
        plot.segment("x0", "y0", "x1", "y1", source=self._links, color=by_p, alpha=0.8)
        self._ticks = FixedTicker()
        self._bar = add_colour_bar(plot, self._shade, "link P")
        self._bar.update(formatter=plain_ticks(), ticker=self._ticks)
        draw_dots(plot, "east", "north", self._own)
        self._highlights = (
            plot.line("x", "y", source=self._pair, line_width=2, line_dash="3 2"),
            plot.scatter("x", "y", 14, source=self._pair, fill_alpha=0, line_width=1.5),
        )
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
        own = own_galaxies(glance.close_up)
        east, north = (galaxies[name].to_numpy(np.float32) for name in ("east", "north"))
        a, b, p = (links[name].to_numpy() for name in ("a", "b", "probability"))
        self._own.data = dot_columns(own, "east", "north")
        self._patch.show_neighbours(glance.close_up)
        self._links.data = {"x0": east[a], "y0": north[a], "x1": east[b], "y1": north[b], "p": p}
        # A rich group's few far-flung members would squeeze its links out of sight.
        core = 1.2 * np.quantile(np.hypot(own["east"], own["north"]), 0.8) + l_p
        self._patch.look_at(0, 0, min(core, radius) if len(own) > FEW else radius)
        p_th = min(glance.case.groups.linking.p_th, 0.9)
        top = p.max(initial=min(1, 1.5 * p_th))
        self._bar.visible = len(links) > 0
        self._shade.update(low=p_th, high=top)
        self._ticks.ticks = [float(f"{tick:.2g}") for tick in np.geomspace(p_th, 0.95 * top, 4)]

        length = f"l_p = {l_p:.3g} h⁻¹ Mpc. " * follows_link_rule(glance.case.groups)
        self._caption.show(dot_keys(glance.case, own), length + note)
        counterpart = "real group" if glance.case.kind == "found" else "found piece"
        self.card.retitle("Close-up", f"by {counterpart}" * int(own["part"].max() > 0))

    def _show_all(self, event: Any) -> None:
        if self._focus.glance is not None:
            self._patch.look_at(0, 0, self._focus.glance.close_up.radius)

    def _show_pair(self, event: Any) -> None:
        """Zoom in on the pair; or out, if it belongs to a chain that runs far from the group."""
        x, y = (np.asarray(self._pair.data[name]) for name in "xy")
        if self._focus.glance is None or len(x) == 0:
            return
        view, away = self._focus.glance.close_up, np.hypot(x, y).max()
        if away > view.radius:
            self._patch.look_at(0, 0, 1.1 * away)
        else:
            self._patch.look_at(x.mean(), y.mean(), max(np.ptp(x), np.ptp(y)) / 2 + 2.5 * view.l_p)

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
        galaxy = nearest(self._plot, tap, place[:, : len(own_galaxies(glance.close_up))])
        link = nearest(self._plot, tap, place[:, a], place[:, b])
        if galaxy is None and link is not None:
            self._focus.choose_pair((rows[a[link]], rows[b[link]]))
        elif galaxy is not None or (galaxy := nearest(self._plot, tap, place)) is not None:
            self._focus.pick_galaxy(rows[galaxy])
