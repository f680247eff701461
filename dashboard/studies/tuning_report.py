"""The report on a tuning of the catalog on show, on all of its truth or on a simulated subset."""

from functools import partial
from typing import Any

import panel as pn
import param

from dashboard.parts.cards import NO_TRUTH
from dashboard.parts.inputs import Checkbox, bound
from dashboard.parts.text import SCORE_LABELS, plain
from dashboard.parts.view import View
from dashboard.state.results import Run
from dashboard.studies import sheet
from pfof_engine import Tuning, draw_subset, tune
from pfof_engine.studies.drawing import render
from pfof_engine.studies.tuning_map import draw_tuning
from pfof_engine.tuning.result import FLAGS

TITLE = "Tuning report"
_EMPTY = "Press Tune to search all three parameters. No starting guess is needed."


class _Reference(param.Parameterized):
    partial = param.Boolean(False)
    rate = param.Number(0.5, bounds=(0.01, 1))
    mag_limit = param.Number(22.5, bounds=(16, 27))
    subset_area = param.Number(1.0, bounds=(0.01, 7))


class TuningReport:
    def __init__(self, view: View) -> None:
        self._session = session = view.session
        self._tuning, self._drawing = session.task("long"), session.task("slow")
        self._shown: Tuning | None = None
        self._scope = ""
        self._made_for: Run | None = None
        self._reference = reference = _Reference()
        self._starter = sheet.Starter(self._tuning, "Tune", self._start)
        self._use = pn.widgets.Button(
            label="Explore this setting", margin=0, align="end", on_click=self._explore
        )
        label = "Score on a spectroscopic subset"
        self._partial = bound(Checkbox, reference, "partial", label=label, align="end")
        self._boxes = [
            sheet.number_box(reference, "rate", "Sampling rate", 0.1),
            sheet.number_box(reference, "mag_limit", "Faintest i (mag)", 0.5),
            sheet.number_box(reference, "subset_area", "Subset's area (deg²)", 0.5),
        ]
        self._heading, self._body = sheet.html_block(margin=(10, 12, 0, 12)), sheet.html_block()
        tools = [self._starter.button, self._use, self._partial, *self._boxes]
        self.layout = sheet.card(
            "tuning-report", self._heading, tools, self._starter.status, self._body
        )
        reference.param.watch(lambda event: self._follow_run(), "partial")
        view.follow(self._follow_run, "run")
        view.follow(lambda: self._show(session.tuning), "tuning")
        view.follow(self._draw, "dark")

    def _follow_run(self) -> None:
        run = self._session.run
        if self._made_for is not None and not _same_problem(self._made_for, run):
            self._tuning.cancel()
            self._show(self._session.tuning)
        self._heading.text = f"<h3>{TITLE}</h3>" + sheet.paragraphs(
            [f"{run.source.name}: {len(run.field.catalog):,} galaxies at σ = {run.field.sigma:g}."],
            "muted",
        )
        self._starter.button.disabled = run.outcomes is None
        self._partial.visible = run.source.is_mock
        for box in self._boxes:
            box.visible = run.source.is_mock and self._reference.partial

    def _start(self) -> None:
        run = self._made_for = self._session.run
        wanted = self._reference
        subset = wanted.rate, wanted.mag_limit, wanted.subset_area
        on_subset = wanted.partial and run.source.is_mock

        def work() -> Tuning:
            catalog = draw_subset(run.field.catalog, *subset) if on_subset else run.field.catalog
            return tune(catalog, **vars(run.limits), progress=self._tuning.report)

        def done(tuning: Tuning) -> None:
            if not _same_problem(run, self._session.run):
                return
            if on_subset:  # other views take the session's tuning to be that of the whole truth
                scope = "Scored on {:.0%} of the galaxies to i = {:g}, in up to {:g} deg²."
                self._show(tuning, scope.format(*subset))
            else:
                self._session.tuning = tuning

        self._tuning.submit(work, done)

    def _show(self, tuning: Tuning | None, scope: str = "") -> None:
        self._shown, self._scope, self._made_for = tuning, scope, self._session.run
        self._use.disabled = tuning is None or tuning.linking is None
        self._draw()

    def _draw(self) -> None:
        self._drawing.cancel()
        if (tuning := self._shown) is None:
            hint = NO_TRUTH if self._session.run.outcomes is None else _EMPTY
            self._body.text = f"<p class=muted>{plain(hint)}</p>"
            return
        words = sheet.paragraphs([self._scope], "muted") + "".join(
            sheet.paragraphs([line], "warning" if line in FLAGS.values() else "")
            for line in tuning.lines()
        )

        def show(png: bytes | None) -> None:
            about = "g̃1 over b_p and b_z, with the optimum marked"
            self._body.text = sheet.sheet_html(png, about, words, _score_table(tuning))

        show(None)
        if tuning.survey is not None:
            draw, look = (
                partial(draw_tuning, tuning),
                sheet.figure_look(self._session.controls.dark),
            )
            self._drawing.submit(lambda: render(draw, "png", sheet.PREVIEW_DPI, look), show)

    def _explore(self, event: Any) -> None:
        if self._shown is not None and self._shown.linking is not None:
            self._session.go_to(self._shown)
            self._session.controls.view = "Explore"


def _same_problem(one: Run, other: Run) -> bool:
    return one.field is other.field and one.limits == other.limits


def _score_table(tuning: Tuning) -> str:
    estimates = {"Where it was tuned": tuning.tuned, "On held-out regions": tuning.held_out}
    rows = [[name, *map(e.text, SCORE_LABELS)] for name, e in estimates.items() if e is not None]
    return sheet.table_html(["", *SCORE_LABELS.values()], rows) if rows else ""
