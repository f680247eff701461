"""The paper's experiments: their options, and their results as they arrive."""

import io
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import panel as pn
import param

from dashboard.parts.text import number, plain
from dashboard.parts.view import View
from dashboard.studies import sheet
from pfof_engine.studies import STUDIES, StudyOptions, StudyResult, run_study
from pfof_engine.studies.options import AREA_LIMITS, SIGMA_LIMITS

_PAPER = StudyOptions()
_BOXES = {
    "area": ("Area (deg²)", 0.5),
    "sigma_z": ("Photo-z error σ", 0.01),
    "realizations": ("Realizations", 5),
    "seed": ("Seed", 1),
    "concentration": ("Satellite concentration", 1),
}
_DOWNLOADS = {"PDF": ".pdf", "SVG": ".svg", "PNG": ".png", "Table": ".ecsv"}
_MAX_ROWS = 150
_EMPTY = (
    "Press Run. The study makes its own mock, with the paper's settings unless you change them."
)
_DRAWING = "Drawing the figure…"
_UNFINISHED = "This is the result so far. Files can be downloaded once a run has ended."


class _Options(param.Parameterized):
    """No larger than the paper's: the page may share its server. `pfof study` goes further."""

    area = param.Number(_PAPER.area, bounds=(AREA_LIMITS[0], _PAPER.area))
    sigma_z = param.Number(_PAPER.sigma_z, bounds=SIGMA_LIMITS)
    realizations = param.Integer(_PAPER.realizations, bounds=(1, _PAPER.realizations))
    seed = param.Integer(_PAPER.seed, bounds=(0, 999_999))
    concentration = param.Number(_PAPER.concentration, bounds=(0.5, 40))


@dataclass
class _Outcome:
    result: StudyResult
    files: dict[str, bytes]
    """Empty until the study has ended."""
    pages: dict[bool, str] = field(default_factory=dict)
    """Its HTML, by whether the theme is dark, once that has been drawn."""


class Experiments:
    """One study runs at a time. Each keeps its options and its last result."""

    def __init__(self, view: View) -> None:
        self._controls = view.controls
        self._running, self._drawing = view.session.task("long"), view.session.task("slow")
        self._name = next(iter(STUDIES))
        self._chosen = {name: vars(study.defaults) for name, study in STUDIES.items()}
        self._results: dict[str, _Outcome] = {}
        self._options = _Options(**self._chosen[self._name])
        self._boxes = {k: sheet.number_box(self._options, k, *box) for k, box in _BOXES.items()}
        self._starter = sheet.Starter(self._running, "Run", self._start)
        self._downloads = {
            ending: pn.widgets.FileDownload(
                callback=lambda ending=ending: self._file(ending),
                filename=f"study{ending}",
                label=label,
                width=64,
                margin=0,
                align="end",
            )
            for label, ending in _DOWNLOADS.items()
        }
        self._heading, self._body = sheet.html_block(margin=(10, 12, 0, 12)), sheet.html_block()
        tools = [self._starter.button, *self._boxes.values(), *self._downloads.values()]
        self.layout = sheet.card("study", self._heading, tools, self._starter.status, self._body)
        view.follow(self._show, "dark")

    def choose(self, name: str) -> None:
        self._chosen[self._name] = {option: getattr(self._options, option) for option in _BOXES}
        self._name, study = name, STUDIES[name]
        self._options.param.update(**self._chosen[name])
        self._heading.text = f"<h3>{study.title}</h3><p class=muted>{plain(study.question)}</p>"
        for option, box in self._boxes.items():
            box.visible = option in study.options
        for ending, download in self._downloads.items():
            download.param.update(filename=f"{name}{ending}", label=download.label)
        self._body.text = sheet.paragraphs([_DRAWING if name in self._results else _EMPTY], "muted")
        self._show()

    def _show(self) -> None:
        """Show the chosen study's latest outcome, drawing it first if need be."""
        outcome, dark = self._results.get(self._name), self._controls.dark
        for download in self._downloads.values():
            download.disabled = outcome is None or not outcome.files
        if outcome is None:
            return
        if dark in outcome.pages:
            self._body.text = outcome.pages[dark]
        elif not self._drawing.running:  # else `_drawn` comes back here, for the latest by then
            self._drawing.submit(
                lambda: _present(outcome, dark), partial(self._drawn, outcome, dark)
            )

    def _drawn(self, outcome: _Outcome, dark: bool, html: str) -> None:
        outcome.pages[dark] = html
        if outcome.result.name == self._name:
            self._body.text = html
        self._show()

    def _file(self, ending: str) -> io.BytesIO:
        return io.BytesIO(self._results[self._name].files[f"{self._name}{ending}"])

    def _start(self) -> None:
        name, task = self._name, self._running
        options = {option: getattr(self._options, option) for option in STUDIES[name].options}

        def keep(outcome: _Outcome) -> None:
            self._results[name] = outcome
            self._show()

        def report(done: float, step: str) -> None:
            task.report(done, f"{STUDIES[name].title}. {step}")

        def preview(result: StudyResult) -> None:
            task.publish(lambda: keep(_Outcome(result, {})))

        def work() -> _Outcome:
            result = run_study(name, progress=report, on_partial=preview, **options)
            return _Outcome(result, result.files())

        task.submit(work, keep)


def _present(outcome: _Outcome, dark: bool) -> str:
    result = outcome.result
    table, words = result.table, sheet.paragraphs(result.findings.notes)
    if outcome.files:
        words += f"<p class='small muted'>To repeat it: <code>{result.command}</code></p>"
    else:
        words += sheet.paragraphs([_UNFINISHED], "small warning")
    if len(table) > _MAX_ROWS:
        rest = f"The table below shows {_MAX_ROWS} of {len(table)} rows; its file has them all."
        words += sheet.paragraphs([rest], "small muted")
    header = [f"{c.name} ({c.unit:unicode})" if c.unit else c.name for c in table.itercols()]
    rows = ([*map(_cell, row)] for row in table[:_MAX_ROWS].iterrows())
    png = result.image("png", sheet.PREVIEW_DPI, sheet.figure_look(dark))
    about = STUDIES[result.name].title
    return sheet.sheet_html(png, about, words, sheet.table_html(header, rows))


def _cell(value: Any) -> str:
    if not isinstance(value, np.floating):
        return str(value)
    return number(float(value), ".3g" if abs(value) < 1 else ".6g")
