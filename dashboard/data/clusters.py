"""Matching a list of clusters: the forms, and the rates against mass."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import panel as pn
import param
from bokeh.models import HoverTool

from dashboard.data.axes import from_zero, labelled_plot
from dashboard.data.forms import NATURAL, Form, Status, TableForm, attempt, form_card
from dashboard.data.shelf import Shelf
from dashboard.parts.cards import Card, fade_while_stale
from dashboard.parts.plots import empty_source, set_range
from dashboard.parts.theme import BLUE, NEUTRAL
from dashboard.parts.view import View
from pfof_engine import InputError, match_clusters, read_clusters
from pfof_engine.matching.clusters import R200_UNITS
from pfof_engine.matching.match import MASS_LABEL, Match, Rate
from pfof_engine.matching.members import MEMBER_ROLES, MemberComparison, compare_members
from pfof_engine.reading import CLUSTER_ROLES, ColumnQuestion, Question, column_names

_LEGEND = {
    "location": "top_left",
    "orientation": "horizontal",
    "padding": 2,
    "margin": 4,
    "spacing": 12,
}
_NO_MASSES = "This needs clusters within the survey, and their masses: choose the mass column."
_NO_MATCH = "This is drawn once a list of clusters is matched: see Match, above."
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
        self._clusters = TableForm(
            shelf, CLUSTER_ROLES, self._update, "--cluster-where", example="flag == 1"
        )
        self._members = TableForm(
            shelf, MEMBER_ROLES, self._update, "--member-where", example="p_mem > 0.5"
        )
        units = {"(auto)": "", **{unit: unit for unit in R200_UNITS}}
        self._unit = pn.widgets.Select(label="Unit of r200, --r200-unit", options=units, **NATURAL)
        self._clusters.details.append(Form(shelf, self._update).watched(self._unit))
        self._status = Status(self._answer)
        self._rates = empty_source("match rates", *Rate._fields)
        self._limits = empty_source("match limits", "log_mass", "significance")
        tasks = [self._task, view.session.finding]
        self._fraction, self._ratio = self._fraction_plot(), self._ratio_plot()
        self._plots = [
            Card("fraction", "Matched fraction", self._fraction, tasks=tasks),
            Card("significance", "Significance: matched over chance", self._ratio, tasks=tasks),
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
        self._curve(plot, "chance", color=NEUTRAL, legend_label="random")
        plot.legend.update(**_LEGEND)
        plot.yaxis.bounds = 0, 1
        return plot

    def _ratio_plot(self) -> Any:
        plot = labelled_plot("significance", MASS_LABEL, "significance")
        self._curve(plot, "significance", color=BLUE)
        limit = {"marker": "triangle", "size": 12, "color": BLUE, "legend_label": "lower limit"}
        plot.scatter("log_mass", "significance", source=self._limits, **limit)
        plot.line([0, 99], 1, color=NEUTRAL, line_dash="dashed", legend_label="as by chance")
        plot.legend.update(**_LEGEND)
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
        limits = [rate for rate in rates if rate.is_lower_limit]
        self._limits.data = {k: [getattr(rate, k) for rate in limits] for k in self._limits.data}
        from_zero(self._ratio.y_range, 1.25 * np.append(self._rates.data["significance"], 1))
        for plot in (self._fraction, self._ratio) if rates else ():
            set_range(plot.x_range, rates[0].log_mass - 0.05, rates[-1].log_mass + 0.05)
        hint = _NO_MASSES if match else _NO_MATCH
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


def _names(path: str | None) -> list[str]:
    with suppress(InputError):
        return column_names(path) if path else []
    return []
