"""Go to a position or a cluster, and see its group."""

from typing import Any, NamedTuple

import numpy as np
import panel as pn
from bokeh.models import HoverTool, LinearColorMapper
from bokeh.palettes import RdBu11
from bokeh.transform import transform

from dashboard.data.axes import labelled_plot
from dashboard.data.clusters import ClusterPanel
from dashboard.data.forms import WIDE, Status, form_card
from dashboard.parts.cards import Card
from dashboard.parts.legend import Caption, key
from dashboard.parts.plots import add_colour_bar, empty_source, plain_ticks, set_range
from dashboard.parts.theme import NEUTRAL, ORANGE, colours
from dashboard.parts.view import View
from dashboard.state.results import Run
from dashboard.state.selection import Selection
from pfof_engine import InputError
from pfof_engine.matching.match import STATUS_COLOURS, Match
from pfof_engine.matching.nearby import Neighbourhood, group_at, neighbourhood, parse_position

_GALAXY = ("east", "north", "id", "z", "delta_z")
_KEYS = {
    "members": key("●", NEUTRAL, "members, coloured by redshift"),
    "spectroscopic": key("□", ORANGE, "with a spectrum"),
    "brightest": key("☆", "var(--ink)", "the brightest"),
    "others": key("•", NEUTRAL, "other galaxies"),
    "megaparsec": key("―", "var(--ink)", "1 h⁻¹ Mpc, comoving"),
    "r200": key("╌", STATUS_COLOURS["matched"], "R200"),
}
_MAX_LISTED = 2000
_TURN = np.linspace(0, 2 * np.pi, 121)
_EMPTY = "No galaxy of the catalog lies near this position. The sky map shows where they are."
_NOWHERE = "Type a position, choose a cluster, or click a group on a sky map."


class _Place(NamedTuple):
    ra: float
    dec: float
    z: float
    group_id: int | None
    r200: float | None = None
    """In arcminutes."""


class GoTo:
    def __init__(self, view: View, clusters: ClusterPanel) -> None:
        self._session, self._clusters = view.session, clusters
        self._task = view.session.task("slow")
        self._position = pn.widgets.TextInput(
            label="RA and Dec",
            placeholder="150.1 2.2, or 10:00:24 +02:12:00",
            css_classes=["position"],
            **WIDE,
        )
        self._cluster = pn.widgets.Select(
            label="Or a cluster", value=-1, css_classes=["cluster"], **WIDE
        )
        self._status = Status()
        self._own_selection: Selection | None = None
        self._sources = {name: empty_source(f"go-to {name}", *_GALAXY) for name in _KEYS}
        self.form = form_card("go-to", "Go to", self._position, self._cluster, self._status.layout)
        self._pixels, self._reach = {"inner_width": 700, "inner_height": 700}, 1.0
        self._plot, self._caption = self._new_plot(), Caption()
        body = self._plot, self._caption.layout
        self._card = Card("close-up", "Close-up", *body, tasks=[view.session.finding])
        self.close_up = self._card.layout
        self._position.param.watch(self._on_position, "value")
        self._cluster.param.watch(self._on_cluster, "value")
        clusters.param.watch(self._list_clusters, "match")
        self._list_clusters()
        view.follow(self._on_selection, "selection")
        view.follow(self._update, "run", "dark")

    def _new_plot(self) -> Any:
        sources, self._delta_z = self._sources, LinearColorMapper(palette=RdBu11)
        tools = "pan,wheel_zoom,reset"
        plot = labelled_plot("close-up", "east (arcmin)", "north (arcmin)", tools=tools)
        for side in ("inner_width", "inner_height"):
            plot.on_change(side, self._on_size)

        def mark(name: str, **look: Any) -> Any:
            return plot.scatter("east", "north", source=sources[name], **look)

        def ring(name: str, **look: Any) -> Any:
            return plot.line("east", "north", source=sources[name], **look)

        fill, hollow = transform("delta_z", self._delta_z), {"fill_alpha": 0, "line_width": 1.5}
        others = mark("others", size=3.5, color=NEUTRAL, alpha=0.6, line_width=0)
        members = mark("members", size=9, fill_color=fill, line_color=NEUTRAL)
        mark("spectroscopic", marker="square", size=13, color=ORANGE, **hollow)
        self._star = mark("brightest", marker="star", size=26, **hollow)
        self._circle = ring("megaparsec", line_width=1.5)
        ring("r200", line_dash="dashed", color=STATUS_COLOURS["matched"], line_width=2)
        bar = add_colour_bar(plot, self._delta_z, "member's z − z of the centre")
        bar.formatter = plain_ticks()
        tips = [("galaxy", "@id"), ("z", "@z{0.0000}")]
        plot.add_tools(HoverTool(renderers=[others, members], tooltips=tips, visible=False))
        return plot

    def _on_size(self, side: str, old: int, new: int) -> None:
        self._pixels[side] = max(new, 50)
        self._frame()

    def _frame(self) -> None:
        """Show the reach all round, with true aspect and east to the left."""
        sides = np.array(list(self._pixels.values()))
        across, up = (self._reach * sides / sides.min()).tolist()
        set_range(self._plot.x_range, across, -across)
        set_range(self._plot.y_range, -up, up)

    def _list_clusters(self, *events: Any) -> None:
        match: Match | None = self._clusters.match
        options = {"choose…" if match else "none: match a list under Clusters": -1}
        if match is not None:
            clusters, status = match.clusters, match.status
            for k in np.lexsort((-clusters.log_mass, ~match.counted))[:_MAX_LISTED].tolist():
                options[f"{clusters.id[k]}: z = {clusters.z[k]:.3f}, {status[k]}"] = k
        self._cluster.param.update(options=options, disabled=match is None)
        if events:
            self._update()

    def _on_position(self, event: Any) -> None:
        if event.new:
            self._cluster.value = -1
            self._update(select=True)

    def _on_cluster(self, event: Any) -> None:
        if event.new not in (-1, None):
            self._position.value = ""
            self._update(select=True)

    def _on_selection(self) -> None:
        if self._session.selection not in (None, self._own_selection):
            self._position.value, self._cluster.value = "", -1
        self._update()

    def _place(self, run: Run) -> _Place | None:
        circles, match, k = run.groups.circles, self._clusters.match, self._cluster.value
        if match is not None and k not in (-1, None):
            listed, group = match.clusters, int(match.group_id[k])
            found = group if group >= 0 and match.groups is run.groups else None
            return _Place(listed.ra[k], listed.dec[k], listed.z[k], found, 60 * listed.r200[k])
        if self._position.value:
            ra, dec = parse_position(self._position.value)
            near = group_at(run.groups, ra, dec)
            z = np.median(run.field.catalog.z[::7]) if near is None else circles.z[near]
            return _Place(ra, dec, float(z), near)
        chosen = self._session.selection
        index = chosen and Selection("found", chosen.galaxy).index(run)
        if index is None:
            return None
        return _Place(circles.ra[index], circles.dec[index], circles.z[index], index)

    def _update(self, select: bool = False) -> None:
        run = self._session.run
        try:
            place = run and self._place(run)
        except InputError as error:
            self._status.warn(str(error))
            return
        if place is None:
            self._task.cancel()
            self._status.say()
            self._card.hint(_NOWHERE)
            return
        self._task.submit(
            lambda: neighbourhood(run.groups, *place[:4]), lambda near: self._draw(run, place, near)
        )
        if select and place.group_id is not None:
            self._own_selection = Selection.of(run, "found", place.group_id)
            self._session.selection = self._own_selection

    def _draw(self, run: Run, place: _Place, near: Neighbourhood) -> None:
        catalog, z = run.field.catalog, run.field.catalog.z[near.rows]
        ids = np.array([str(name) for name in catalog.id[near.rows]], object)  # 64 bits, as text
        galaxies = dict(zip(_GALAXY, (near.east, near.north, ids, z, z - place.z), strict=True))
        kinds = {"others": ~near.member, "members": near.member}
        kinds |= {"spectroscopic": near.spectroscopic & near.member, "brightest": near.brightest}
        for name, chosen in kinds.items():
            self._sources[name].data = {k: v[chosen].tolist() for k, v in galaxies.items()}
        for name, radius in ("megaparsec", near.megaparsec), ("r200", place.r200):
            turn = _TURN if radius else _TURN[:0]
            ring = (radius or 0) * np.exp(1j * turn)
            self._sources[name].data = {"east": ring.real.copy(), "north": ring.imag.copy()}
        self._caption.show(
            _KEYS[k] for k, drawn in self._sources.items() if len(drawn.data["east"])
        )
        self._reach = max(near.reach, 1.1 * (place.r200 or 0))
        self._frame()
        self._delta_z.update(low=-near.depth, high=near.depth)
        ink = colours(self._session.controls.dark).ink
        self._star.glyph.line_color = self._circle.glyph.line_color = ink
        self._card.hint("" if len(z) else _EMPTY)
        self._status.say(*_describe(run, place, near), style="")


def _describe(run: Run, place: _Place, near: Neighbourhood) -> list[str]:
    centre = f"Centred on RA {place.ra:.5f}°, Dec {place.dec:+.5f}°, z = {place.z:.4f}."
    if place.group_id is None:
        stand_in = ["That z is the catalog's median, to set the scale."] * (place.r200 is None)
        return ["No group is here at the present setting.", centre, *stand_in]
    circles, k, catalog = run.groups.circles, place.group_id, run.field.catalog
    brightest = [
        f"The brightest member is {catalog.id[row]}, at magnitude {catalog.mag[row]:.2f}."
        for row in near.rows[near.brightest]
        if catalog.mag is not None
    ]
    return [
        f"Group {k}: {circles.richness[k]:,} members, {near.spectroscopic[near.member].sum():,} of "
        f"them with spectra, at z = {circles.z[k]:.4f} ± {circles.z_err[k]:.4f}.",
        *(brightest or ["Choose a mag column under Catalog to see the brightest member."]),
        centre,
    ]
