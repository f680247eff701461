"""The selected group's merge tree along b_p."""

from typing import Any

import numpy as np
import panel as pn
from bokeh.events import Tap
from bokeh.models import Range1d, Span

from dashboard.inspect.focus import Focus, Study
from dashboard.parts.cards import Card
from dashboard.parts.legend import Caption, key
from dashboard.parts.plots import empty_source, new_plot
from dashboard.parts.pointing import add_hover, nearest
from dashboard.parts.theme import NEUTRAL, PART_COLOURS, colours, part_colours
from dashboard.parts.view import View
from pfof_engine import Linking
from pfof_engine.inspection import Case
from pfof_engine.inspection.merge_tree import MergeTree

_BAR = 0.08  # of the tree's height, for each real group's intervals
_BRANCH_COLUMNS = "start", "stop", "lane", "next_lane", "richness", "own"
_TIPS = [("b_p", "@start{0.00000} to @stop{0.00000}"), ("richness", "@richness")]


class TreeCard:
    def __init__(self, view: View, focus: Focus) -> None:
        self._focus, self._controls = focus, view.controls
        self._plot = plot = new_plot(
            "merge-tree",
            x_range=Range1d(0, 1),
            y_range=Range1d(1.04, 0),
            x_axis_label="bₚ (mean separations)",
        )
        plot.yaxis.visible = False
        self._branches = empty_source("tree branches", *_BRANCH_COLUMNS, "colour", "width")
        self._bars = empty_source("two-way intervals", "start", "stop", "y", "colour", "real")
        plot.segment(
            "stop", "lane", "stop", "next_lane", source=self._branches, color="colour", alpha=0.7
        )
        branches = plot.segment(
            "start",
            "lane",
            "stop",
            "lane",
            source=self._branches,
            color="colour",
            line_width="width",
        )
        bars = plot.hbar(
            "y", 0.75 * _BAR, "stop", "start", source=self._bars, color="colour", alpha=0.45
        )
        add_hover(plot, branches, _TIPS, limit=1)
        add_hover(plot, bars, [_TIPS[0], ("two-way with", "real group @real")])
        self._now = Span(dimension="height", line_dash="4 3", line_width=1.5, name="tree now")
        plot.add_layout(self._now)
        plot.on_event(Tap, self._on_tap)
        self._match = pn.widgets.Button(label="Go to two-way", margin=0, disabled=True)
        self._match.on_click(self._go_to_match)
        self._caption = Caption(3)
        self.card = Card(
            "merge-tree", "Merge tree", plot, self._caption.layout, tools=[self._match]
        )
        focus.param.watch(self._draw, "study")
        view.follow(self._recolour, "dark")

    def _recolour(self) -> None:
        self._now.line_color = colours(self._controls.dark).ink

    def _nearest_match(self) -> Linking | None:
        study: Study | None = self._focus.study
        if study is None or study.tree is None or not study.case.real:
            return None
        return study.tree.nearest_match(study.case.real[0])

    def _go_to_match(self, event: Any) -> None:
        if setting := self._nearest_match():
            self._focus.apply(setting)

    def _draw(self, *events: Any) -> None:
        if self._focus.study is None or self._focus.study.tree is None:
            return
        self._match.disabled = self._nearest_match() is None
        case, _, tree = self._focus.study
        linking, end, branches, two_way = tree
        data = {name: branches[name].to_numpy(float) for name in _BRANCH_COLUMNS}
        for name in "next_lane", "lane":
            data[name] = 0.05 + 0.95 * (data[name] + 0.5) / (data["lane"].max(initial=0) + 1)
        part = branches["real"].to_numpy() if case.real else np.where(data["own"] > 0, 0, -1)
        width = np.minimum(0.8 + 0.6 * np.log2(data["richness"]), 6)
        self._branches.data = data | {"colour": part_colours(part).tolist(), "width": width}
        bars = [
            (start, min(stop, end), -_BAR * (len(two_way) - k - 0.5), PART_COLOURS[k], str(real))
            for k, (real, intervals) in enumerate(two_way.items())
            for start, stop in intervals
        ]
        self._bars.data = {name: [bar[k] for bar in bars] for k, name in enumerate(self._bars.data)}
        self._plot.x_range.end, self._now.location = 1.03 * end, linking.b_p
        self._plot.y_range.end = -_BAR * len(two_way) - 0.02

        keys = [key("━", PART_COLOURS[k], f"real {real}") for k, real in enumerate(two_way)]
        keys = keys or [key("━", PART_COLOURS[0], "with its members")]
        keys += [key("━", NEUTRAL, "others"), key("┆", "var(--ink)", "now")]
        self._caption.show(keys, self._in_words(case, tree))

    @staticmethod
    def _in_words(case: Case, tree: MergeTree) -> str:
        if not case.real:
            return "Thicker is richer. Click a branch for the link that ends it."
        spans = [
            f"{start:.4g} ≤ b_p < {stop:.4g}"
            if np.isfinite(stop)
            else f"b_p ≥ {start:.4g} in this range"
            for start, stop in tree.two_way[case.real[0]]
        ]
        if not spans:
            return f"Real group {case.real[0]} is never a two-way match up to b_p = {tree.end:.3g}."
        more = f" and {len(spans) - 2} more" * (len(spans) > 2)
        return f"Bars: two-way. Real group {case.real[0]}: {', '.join(spans[:2])}{more}."

    def _on_tap(self, tap: Tap) -> None:
        if self._focus.study is None or self._focus.study.tree is None:
            return
        data, branches = self._branches.data, self._focus.study.tree.branches
        hit = nearest(self._plot, tap, (data["start"], data["lane"]), (data["stop"], data["lane"]))
        if hit is not None and branches["i"].iloc[hit] >= 0:
            self._focus.choose_pair((int(branches["i"].iloc[hit]), int(branches["j"].iloc[hit])))
