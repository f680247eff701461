"""The reliability slider with its trade-off, and the calibration of both probabilities."""

from typing import Any

import panel as pn
from bokeh.models import Slope

from dashboard.methods.contest import Check, Contest, Standing
from dashboard.parts.cards import Card
from dashboard.parts.legend import Caption, key
from dashboard.parts.plots import empty_source, new_plot
from dashboard.parts.pointing import add_hover
from dashboard.parts.spoken import name_sliders_after
from dashboard.parts.text import number
from dashboard.parts.theme import NEUTRAL, PART_COLOURS
from dashboard.parts.view import View

PFOF, REFINED = PART_COLOURS[1], PART_COLOURS[0]

_UNIT_SQUARE: dict[str, Any] = {"x_range": (-0.03, 1.03), "y_range": (-0.03, 1.03)}
_CALIBRATED = {
    "reliability": ("Reliability of groups", "share that match two-way", "groups"),
    "membership": ("Membership of galaxies", "share that belong", "members"),
}


class TradeOffCard:
    def __init__(self, view: View, contest: Contest) -> None:
        self._controls, self._showing = view.controls, False
        plot = new_plot(
            "trade-off",
            x_axis_label="two-way completeness c₂",
            y_axis_label="two-way purity p₂",
            **_UNIT_SQUARE,
        )
        self._curve = empty_source("trade-off curve", "c2", "p2", "cut")
        self._marks = empty_source("trade-off marks", "c2", "p2", "colour", "marker")
        line = plot.line("c2", "p2", source=self._curve, color=REFINED, line_width=2)
        plot.scatter("c2", "p2", 11, marker="marker", color="colour", source=self._marks)
        tips = [("reliability ≥", "@cut{0.00}"), ("p₂", "@p2{0.000}"), ("c₂", "@c2{0.000}")]
        add_hover(plot, line, tips)

        self._slider = pn.widgets.FloatSlider(
            label="Minimum reliability",
            start=0,
            end=1,
            step=0.01,
            format="0.00",
            sizing_mode="stretch_width",
            css_classes=["reliability-cut"],
            margin=(0, 14),
        )
        self._slider.param.watch(self._on_slide, "value")
        self._tuned = pn.widgets.Button(label="Tuned cut", margin=0)
        self._tuned.on_click(lambda event: self._controls.param.update(min_reliability=None))
        keys = [key("━", REFINED, "refined, at every cut"), key("●", REFINED, "at this cut")]
        legend = Caption()
        legend.show([*keys, key("■", PFOF, "PFOF")])
        name_sliders_after(legend.layout)
        self.card = Card(
            "trade-off",
            "Purity or completeness",
            self._slider,
            plot,
            legend.layout,
            tools=[self._tuned],
            tasks=[contest.learning],
        )
        contest.param.watch(self._draw, "standing")

    def _on_slide(self, event: Any) -> None:
        if not self._showing:
            self._controls.min_reliability = round(event.new, 2)

    def _draw(self, event: Any) -> None:
        standing: Standing | None = event.new
        if standing is None:
            return
        if event.old is None or event.old.rivals is not standing.rivals:
            curve = standing.rivals.trade_off
            self._curve.data = {"c2": curve.c2, "p2": curve.p2, "cut": curve.index}
        both = standing.rivals.pfof.scores, standing.refined.scores
        self._marks.data = {
            "c2": [scores.c2 for scores in both],
            "p2": [scores.p2 for scores in both],
            "colour": [PFOF, REFINED],
            "marker": ["square", "circle"],
        }
        chosen, self._showing = self._controls.min_reliability, True
        try:
            self._slider.value = standing.cut if chosen is None else chosen
        finally:
            self._showing = False
        self._tuned.disabled = chosen is None


class CalibrationCard:
    def __init__(self, contest: Contest, name: str) -> None:
        self._name, (title, observed, self._things) = name, _CALIBRATED[name]
        plot = new_plot(
            f"{name}-calibration",
            x_axis_label="stated probability",
            y_axis_label=observed,
            **_UNIT_SQUARE,
        )
        columns = "stated", "observed", "count", "low", "high"
        self._bins = empty_source(f"{name} calibration", *columns)
        plot.varea([0, 1], [-0.05, 0.95], [0.05, 1.05], color=NEUTRAL, alpha=0.2)
        plot.add_layout(Slope(gradient=1, y_intercept=0, line_color=NEUTRAL))
        plot.segment("stated", "low", "stated", "high", source=self._bins, color=REFINED)
        dots = plot.scatter("stated", "observed", 7, source=self._bins, color=REFINED)
        tips = [(self._things, "@count{0,0}"), *((c, f"@{c}{{0.000}}") for c in columns[:2])]
        add_hover(plot, dots, tips)
        self._caption = Caption()
        tasks = [contest.learning, contest.checking]
        self.card = Card(f"{name}-calibration", title, plot, self._caption.layout, tasks=tasks)
        contest.param.watch(self._draw, "check")

    def _draw(self, event: Any) -> None:
        check: Check | None = event.new
        if check is None:
            return
        calibration = getattr(check.calibrations, self._name)
        self._bins.data = {c: values.to_numpy() for c, values in calibration.table().items()}
        self._caption.show(
            [key("●", REFINED, "observed ± 1σ"), key("▬", NEUTRAL, "perfect ± 0.05")],
            f"Mean gap {number(calibration.error)} over {len(calibration.stated):,} "
            f"{'held-out ' * bool(check.held_out)}{self._things}, before the cut.",
        )
