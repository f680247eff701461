"""Matching a list of clusters: the forms, the rates against mass, and the rings on the sky."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import panel as pn
import param
from bokeh.models import ColumnDataSource, HoverTool

from dashboard.data.axes import BLUE, GREY, from_zero, labelled_plot, set_range
from dashboard.data.forms import NATURAL, Form, Status, TableForm, attempt, form_card
from dashboard.data.shelf import Shelf
from dashboard.parts.cards import Card, fade_while_stale
from dashboard.parts.text import text_block
from dashboard.parts.view import View
from dashboard.sky.sky_map import SkyMap
from pfof_engine import InputError, match_clusters, read_clusters
from pfof_engine.matching.clusters import R200_UNITS, Clusters
from pfof_engine.matching.match import MASS_LABEL, STATUS_COLOURS, Match, Rate
from pfof_engine.matching.members import MEMBER_ROLES, MemberComparison, compare_members
from pfof_engine.reading import CLUSTER_ROLES, ColumnQuestion, Question, column_names

_RING_COLUMNS = ("x", "y", "width", "height", "id", "z", "status", "colour")
_MAX_RINGS = 2000
_NO_LIST = "Add a table of clusters with ra, dec, z and r200 under Catalog, then choose it here."


class Matched(NamedTuple):
    match: Match
    members: MemberComparison | None


Matcher = Callable[[Any], Matched]
"""Matches the forms' clusters, as they were when it was made, to any groups."""


class ClusterPanel(param.Parameterized):
    match = param.Parameter(None, doc="The `Match` of the current run, or None.")

    def __init__(self, view: View, shelf: Shelf) -> None:
        super().__init__()
        self._session, self._task = view.session, view.session.task("slow")
        self._clusters = TableForm(shelf, CLUSTER_ROLES, self._update, example="flag == 1")
        self._members = TableForm(shelf, MEMBER_ROLES, self._update, example="p_mem > 0.5")
        units = {"(auto)": "", **{unit: unit for unit in R200_UNITS}}
        self._unit = pn.widgets.Select(label="Unit of r200", options=units, **NATURAL)
        self._clusters.details.append(Form(shelf, self._update).watched(self._unit))
        self._status = Status(self._answer)
        self._rates = ColumnDataSource({name: [] for name in Rate._fields}, name="match rates")
        look = {"tasks": [self._task, view.session.finding]}
        self._fraction, self._ratio = self._fraction_plot(), self._ratio_plot()
        self._plots = [
            Card("fraction", "Matched fraction", self._fraction, **look),
            Card("significance", "Significance: matched over chance", self._ratio, **look),
        ]
        self.forms = [
            form_card(name, title, form.file, form.details)
            for name, title, form in (
                ("clusters", "Clusters", self._clusters),
                ("members", "Their members, to compare", self._members),
            )
        ]
        self.result = form_card("match", "Match", self._status.layout)
        fade_while_stale(self.result, [self._task])
        self.plots = [card.layout for card in self._plots]
        self._task.param.watch(self._on_error, "error")
        shelf.param.watch(lambda event: self._update(), "arrived")
        view.follow(self._update, "run")

    def matcher(self) -> Matcher | None:
        if self._clusters.path is None:
            return None
        path, choices = self._clusters.path, (self._clusters.columns, self._clusters.where.value)
        listed = self._members.path, self._members.columns, self._members.where.value
        unit = self._unit.value or None

        def work(groups: Any) -> Matched:
            clusters = read_clusters(path, groups.catalog.cosmology, *choices, r200_unit=unit)
            match = match_clusters(groups, clusters)
            return Matched(match, compare_members(match, *listed) if listed[0] else None)

        return work

    def _fraction_plot(self) -> Any:
        plot = labelled_plot("matched-fraction", MASS_LABEL, "fraction of clusters")
        set_range(plot.y_range, 0, 1.25)
        band = {"color": BLUE, "alpha": 0.2, "legend_label": "listed, ±1σ"}
        plot.varea("log_mass", "fraction_low", "fraction_high", source=self._rates, **band)
        self._curve(plot, "fraction", color=BLUE, legend_label="listed, ±1σ")
        self._curve(plot, "chance", color=GREY, legend_label="random")
        plot.legend.update(location="top_left", padding=2, margin=4, orientation="horizontal")
        plot.yaxis.bounds = 0, 1
        return plot

    def _ratio_plot(self) -> Any:
        plot = labelled_plot("significance", MASS_LABEL, "significance")
        self._curve(plot, "significance", color=BLUE)
        plot.hspan(y=[1], line_color=GREY, line_dash="dashed")
        return plot

    def _curve(self, plot: Any, name: str, **look: Any) -> None:
        plot.line("log_mass", name, source=self._rates, line_width=2, **look)
        dots = plot.scatter("log_mass", name, source=self._rates, size=5, **look)
        tips = [("matched", "@n_matched of @n_clusters"), (name, f"@{name}{{0.00}}")]
        plot.add_tools(HoverTool(renderers=[dots], tooltips=tips, visible=False))

    def _update(self) -> None:
        work, run = self.matcher(), self._session.run
        if work is None or run is None:
            self._task.cancel()
            self._status.say(_NO_LIST)
            self._draw(None)
            return
        paths = self._clusters.path, self._members.path
        self._task.submit(
            lambda: ([_names(path) for path in paths], attempt(lambda: work(run.groups))),
            lambda result: self._show(*result),
        )

    def _show(self, names: list[list[str]], result: Matched | InputError) -> None:
        match, members = (None, None) if isinstance(result, InputError) else result
        self._clusters.offer(names[0], match.clusters.columns if match else {})
        self._members.offer(names[1], members.columns if members else {})
        if isinstance(result, InputError):
            self._status.refuse(result, self._session.policy.redact)
        else:
            compared = members.lines() if members else []
            report = [line for line in result.match.clusters.report if "Dropped" in line]
            self._status.say(*result.match.lines(), *report, *compared, style="")
        self._draw(match)

    def _draw(self, match: Match | None) -> None:
        rates = match.by_mass if match else []
        columns = np.array(rates, float).reshape(-1, len(Rate._fields)).T
        self._rates.data = dict(zip(Rate._fields, map(np.ascontiguousarray, columns), strict=True))
        from_zero(self._ratio.y_range, [1, *self._rates.data["significance"]])
        for plot in (self._fraction, self._ratio) if rates else ():
            set_range(plot.x_range, rates[0].log_mass - 0.05, rates[-1].log_mass + 0.05)
        hint = "This needs the masses of clusters within the survey." if match else "No match yet."
        for card in self._plots:
            card.hint("" if rates else hint)
        self.match = match

    def _on_error(self, event: Any) -> None:
        if event.new:
            self._status.warn(event.new)

    def _answer(self, question: Question, answer: str) -> None:
        if isinstance(question, ColumnQuestion):
            form = self._clusters if question.option == "cluster_columns" else self._members
            form.choose(question.role, answer)
        elif question.option == "r200_unit":
            self._unit.value = answer
        else:
            self._status.warn("Save that table as a file of its own, or use pfof match.")


class ClusterSkyMap(SkyMap):
    """The sky map, with a dashed ring at each cluster's R200."""

    def __init__(self, view: View, panel: ClusterPanel) -> None:
        super().__init__(view)
        self._panel, plot = panel, self._frame.plot
        self._rings = ColumnDataSource({name: [] for name in _RING_COLUMNS}, name="cluster rings")
        look = {"line_color": "colour", "fill_alpha": 0, "line_width": 2, "line_dash": [4, 2]}
        rings = plot.ellipse(*_RING_COLUMNS[:4], source=self._rings, **look)
        tips = [("cluster", "@id"), ("z", "@z{0.000}"), ("status", "@status")]
        plot.add_tools(HoverTool(renderers=[rings], tooltips=tips, visible=False))
        self._key = text_block(margin=(0, 10, 4, 10), styles={"min-height": "1.3em"})
        self.layout.append(self._key)
        panel.param.watch(lambda event: self._draw_view(), "match")

    def _draw_groups(self) -> None:
        super()._draw_groups()
        match: Match | None = self._panel.match
        if match is None:
            self._rings.data, self._key.text = {name: [] for name in _RING_COLUMNS}, ""
            return
        clusters: Clusters = match.clusters
        chart, (low, high) = self._survey.chart, self._controls.z_slice or (0, np.inf)
        x, y = chart.place(clusters.ra, clusters.dec)
        seen = self._window.holds(x, y, clusters.r200) & (clusters.z >= low) & (clusters.z <= high)
        rows = np.flatnonzero(seen)
        rows = rows[np.argsort(-clusters.r200[rows])[:_MAX_RINGS]]
        status, height = match.status[rows].tolist(), 2 * clusters.r200[rows]
        self._rings.data = {
            "x": x[rows],
            "y": y[rows],
            "width": height / chart.squeeze(y[rows]),
            "height": height,
            "id": [str(name) for name in clusters.id[rows]],
            "z": clusters.z[rows],
            "status": status,
            "colour": [STATUS_COLOURS[word] for word in status],
        }
        key = ", ".join(
            f"<span style='border-bottom:2px dashed {colour}'>{status.count(word)} {word}</span>"
            for word, colour in STATUS_COLOURS.items()
            if word in status
        )
        self._key.text = f"<div class=small>R200: {key or 'none in view'}</div>"


def _names(path: str | None) -> list[str]:
    with suppress(InputError):
        return column_names(path) if path else []
    return []
