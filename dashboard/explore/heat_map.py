"""A score over b_p × b_z, at the current P_th and σ."""

from dataclasses import replace
from typing import Any

import numpy as np
import panel as pn
from bokeh.events import Tap
from bokeh.models import FixedTicker, LinearColorMapper, Range1d
from contourpy import contour_generator
from matplotlib.ticker import MaxNLocator

from dashboard.parts.cards import NO_TRUTH, Card
from dashboard.parts.inputs import bound
from dashboard.parts.legend import Caption, key
from dashboard.parts.plots import add_colour_bar, empty_source, new_plot, plain_ticks
from dashboard.parts.pointing import add_hover
from dashboard.parts.text import SCORE_LABELS, number, plain
from dashboard.parts.theme import SCORE_PALETTE
from dashboard.parts.view import View
from pfof_engine import Linking, Sweep
from pfof_engine.arrays import Floats

_LOWER_IS_BETTER = ("g1", "g1_tilde")
_TICKS = [digit * 10.0**power for power in range(-7, 5) for digit in (1, 2, 5)]
_CURRENT = "#e4322b"
_KEYS = [
    key("●", _CURRENT, "current"),
    key("☆", "var(--ink)", "optimum"),
    key("×", "var(--ink)", "too few groups"),
]


def _outer_edges(axis: Floats) -> tuple[float, float]:
    half_step = np.sqrt(axis[1] / axis[0])
    return axis[0] / half_step, axis[-1] * half_step


def _contours(grid: Sweep, values: Floats) -> dict[str, Any]:
    finite = values[np.isfinite(values)]
    levels = MaxNLocator(7).tick_values(finite.min(), finite.max()) if len(finite) else []
    tracer = contour_generator(
        np.log(grid.b_p), np.log(grid.b_z), values.T, line_type="ChunkCombinedNan"
    )
    lines = [line for level in levels for line in tracer.lines(level)[0] if line is not None]
    x, y = np.exp(
        np.concatenate([np.vstack([line, [np.nan] * 2]) for line in lines] or [np.empty((0, 2))])
    ).T
    return {"b_p": x.astype(np.float32), "b_z": y.astype(np.float32)}


class HeatMap:
    def __init__(self, view: View) -> None:
        self._session, self._controls = view.session, view.controls
        self._sweeping, self._tuning = view.session.task("slow"), view.session.task("long")
        self._asked: tuple[Any, ...] = ()
        self._grid: Sweep | None = None

        self._cells = empty_source("heat cells", "image", "x", "y", "dw", "dh")
        self._lines, self._barred, self._best, self._current = (
            empty_source(f"heat {name}", "b_p", "b_z")
            for name in ("contours", "barred", "optimum", "current")
        )
        self._mapper = LinearColorMapper(
            palette=SCORE_PALETTE, low=0, high=1, nan_color="#88888830"
        )
        self._plot = self._build_plot()
        self._verdict, legend = Caption(1), Caption(1, "key")
        legend.show(_KEYS, "Click a cell to go there.")

        choices = {label: name for name, label in SCORE_LABELS.items()}
        score = bound(pn.widgets.Select, self._controls, "heat_score", options=choices, width=64)
        self._jump = pn.widgets.Button(
            label="Go to optimum", margin=0, on_click=self._go_to_optimum
        )
        self._tune = pn.widgets.Button(
            label="Tune all three", margin=0, color="primary", on_click=self._toggle_tuning
        )
        self._tune.disabled = not view.session.policy.studies
        self._card = Card(
            "heat-map",
            "Heat map",
            self._plot,
            self._verdict.layout,
            legend.layout,
            tools=[score, self._jump, self._tune],
            tasks=[view.session.finding, self._sweeping],
            styles={"flex": "4 1 0"},
        )
        self.layout = self._card.layout
        self._tuning.param.watch(self._show_tuning, ["busy", "progress", "error"])
        self._sweeping.param.watch(self._show_failure, "error")
        view.follow(self._follow_run, "run")
        view.follow(self._draw, "heat_score")

    def _build_plot(self) -> Any:
        plot = new_plot(
            "heat-map",
            x_axis_type="log",
            y_axis_type="log",
            x_range=Range1d(0.01, 0.16),
            y_range=Range1d(0.1, 10),
            x_axis_label="b_p (mean separations)",
            y_axis_label="b_z (mean separations)",
        )
        for axis in plot.axis:
            axis.update(ticker=FixedTicker(ticks=_TICKS), formatter=plain_ticks())
        cells = plot.image(
            "image", "x", "y", "dw", "dh", source=self._cells, color_mapper=self._mapper
        )
        plot.line("b_p", "b_z", source=self._lines, color="white", alpha=0.55)
        plot.scatter(
            "b_p", "b_z", source=self._barred, marker="x", size=5, color="white", alpha=0.6
        )
        plot.scatter(
            "b_p",
            "b_z",
            source=self._best,
            marker="star",
            size=18,
            color="white",
            line_color="black",
        )
        plot.scatter(
            "b_p", "b_z", source=self._current, size=10, color=_CURRENT, line_color="white"
        )
        tips = [
            ("b_p", "@b_p{0.0000}"),
            ("b_z", "@b_z{0.000}"),
            ("score", "@image{0.000}"),
            ("groups", "@n{0,0}"),
        ]
        add_hover(plot, cells, tips)
        self._bar = add_colour_bar(plot, self._mapper, " ")
        plot.on_event(Tap, self._on_tap)
        return plot

    def _follow_run(self) -> None:
        run = self._session.run
        linking, field, limits = run.linking, run.field, run.limits
        if self._asked[:2] != (field, limits):
            self._tuning.cancel()
        if (asked := (field, limits, linking.p_th)) != self._asked:
            self._asked = asked
            self._card.hint("" if run.outcomes else NO_TRUTH)
            if run.outcomes:
                self._sweeping.submit(lambda: field.heat_map(linking.p_th, limits), self._receive)
            else:
                self._sweeping.cancel()
        self._mark_current()

    def _receive(self, grid: Sweep) -> None:
        self._grid = grid
        self._draw()
        self._mark_current()

    def _mark_current(self) -> None:
        """Mark the setting in use: off the map, on its edge."""
        linking, plot = self._session.run.linking, self._plot
        x = min(max(linking.b_p, plot.x_range.start), plot.x_range.end)
        y = min(max(linking.b_z, plot.y_range.start), plot.y_range.end)
        in_use = not self._session.run.is_refined
        self._current.data = {"b_p": [x] * in_use, "b_z": [y] * in_use}

    def _draw(self) -> None:
        grid, name = self._grid, self._controls.heat_score
        if grid is None:
            return
        values = getattr(grid, name)[:, :, 0]
        (left, right), (bottom, top) = _outer_edges(grid.b_p), _outer_edges(grid.b_z)
        b_p, b_z = np.meshgrid(grid.b_p, grid.b_z)
        layers = {"image": values.T, "b_p": b_p, "b_z": b_z, "n": grid.n_found[:, :, 0].T}
        self._cells.data = {k: [np.ascontiguousarray(v, np.float32)] for k, v in layers.items()} | {
            "x": [left], "y": [bottom], "dw": [right - left], "dh": [top - bottom]
        }  # fmt: skip
        self._plot.x_range.update(start=left, end=right)
        self._plot.y_range.update(start=bottom, end=top)
        finite = values[np.isfinite(values)]
        self._mapper.update(
            palette=SCORE_PALETTE[::-1] if name in _LOWER_IS_BETTER else SCORE_PALETTE,
            low=float(finite.min(initial=0.99)),
            high=float(finite.max(initial=0.01)),
        )
        self._card.retitle(f"PFOF's {SCORE_LABELS[name]}")
        self._bar.title = f"{SCORE_LABELS[name]} (yellow is best)"
        self._lines.data = _contours(grid, values)
        barred = ~grid.eligible[:, :, 0].T
        self._barred.data = {"b_p": b_p[barred], "b_z": b_z[barred]}

        best = grid.optimum()
        self._jump.disabled = best is None
        self._best.data = {
            "b_p": [best.linking.b_p] if best else [],
            "b_z": [best.linking.b_z] if best else [],
        }
        verdict = "No cell has enough groups to be an optimum."
        if best:
            held = ", held by the false-minimum rule" if best.on_boundary else ""
            verdict = (
                f"Best cell: g̃₁ = {number(best.scores.g1_tilde)} at b_p = {best.linking.b_p:.3g}, "
                f"b_z = {best.linking.b_z:.3g}{held}."
            )
        self._verdict.show([plain(verdict)])

    def _show_failure(self, event: Any) -> None:
        self._card.hint(event.new)

    def _on_tap(self, event: Tap) -> None:
        grid, x_range, y_range = self._grid, self._plot.x_range, self._plot.y_range
        if grid and x_range.start < event.x < x_range.end and y_range.start < event.y < y_range.end:
            row, column = (
                int(np.argmin(abs(np.log(axis / at))))
                for axis, at in ((grid.b_p, event.x), (grid.b_z, event.y))
            )
            self._move_to(grid.linking((row, column, 0)))

    def _go_to_optimum(self, event: Any) -> None:
        if best := self._grid and self._grid.optimum():
            self._move_to(best.linking)

    def _move_to(self, linking: Linking) -> None:
        self._controls.set_linking(replace(linking, p_th=self._controls.p_th))

    def _toggle_tuning(self, event: Any) -> None:
        from pfof_engine.tuning.tune import tune

        if self._tuning.running:
            self._tuning.cancel()
            return
        catalog, limits = self._session.run.field.catalog, self._session.run.limits
        self._tuning.submit(
            lambda: tune(catalog, **vars(limits), progress=self._tuning.report), self._tuned
        )

    def _show_tuning(self, *events: Any) -> None:
        task = self._tuning
        self._tune.label = f"Cancel ({task.progress[0]:.0%})" if task.busy else "Tune all three"
        if task.error:
            self._session.message = task.error

    def _tuned(self, tuning: Any) -> None:
        self._session.go_to(tuning)
        self._session.param.update(
            tuning=tuning, message=f"{tuning.lines()[0]} More under Studies."
        )
