"""The paper's experiments: their options, and their results as they arrive."""

import io
from typing import Any, NamedTuple

import numpy as np
import panel as pn
import param

from dashboard.parts.text import number, plain
from dashboard.state.session import Session
from dashboard.studies import sheet
from pfof_engine.studies import STUDIES, StudyOptions, StudyResult, run_study
from pfof_engine.studies.options import AREA_LIMITS, SIGMA_LIMITS

_PAPER = StudyOptions()
_BOXES = {
    "area": ("Area [deg²]", 0.5),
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
_UNFINISHED = "This is the result so far. Files can be downloaded once a run has ended."


class _Options(param.Parameterized):
    """No larger than the paper's: the page may share its server. `pfof study` goes further."""

    area = param.Number(_PAPER.area, bounds=(AREA_LIMITS[0], _PAPER.area))
    sigma_z = param.Number(_PAPER.sigma_z, bounds=SIGMA_LIMITS)
    realizations = param.Integer(_PAPER.realizations, bounds=(1, _PAPER.realizations))
    seed = param.Integer(_PAPER.seed, bounds=(0, 999_999))
    concentration = param.Number(_PAPER.concentration, bounds=(0.5, 40))


class _Shown(NamedTuple):
    html: str
    files: dict[str, bytes]
    """Empty until the study has ended."""


class Experiments:
    """One study runs at a time. Each keeps its options and its last result."""

    def __init__(self, session: Session) -> None:
        self._running, self._drawing = session.task("long"), session.task("slow")
        self._name = next(iter(STUDIES))
        self._chosen = {name: vars(study.defaults) for name, study in STUDIES.items()}
        self._results: dict[str, _Shown] = {}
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

    def choose(self, name: str) -> None:
        self._chosen[self._name] = {option: getattr(self._options, option) for option in _BOXES}
        self._name, study = name, STUDIES[name]
        self._options.param.update(**self._chosen[name])
        self._heading.text = f"<h3>{study.title}</h3><p class=muted>{plain(study.question)}</p>"
        for option, box in self._boxes.items():
            box.visible = option in study.options
        for ending, download in self._downloads.items():
            download.param.update(filename=f"{name}{ending}", label=download.label)
        self._show()

    def _show(self) -> None:
        shown = self._results.get(self._name, _Shown(sheet.paragraphs([_EMPTY], "muted"), {}))
        self._body.text = shown.html
        for download in self._downloads.values():
            download.disabled = not shown.files

    def _file(self, ending: str) -> io.BytesIO:
        return io.BytesIO(self._results[self._name].files[f"{self._name}{ending}"])

    def _start(self) -> None:
        name, task = self._name, self._running
        options = {option: getattr(self._options, option) for option in STUDIES[name].options}

        def keep(shown: _Shown) -> None:
            self._results[name] = shown
            self._show()

        def report(done: float, step: str) -> None:
            task.report(done, f"{STUDIES[name].title}. {step}")

        def preview(result: StudyResult) -> None:
            # Drawn on a task of its own, which skips to the latest result if it falls behind.
            task.publish(lambda: self._drawing.submit(lambda: _present(result, {}), keep))

        def work() -> _Shown:
            result = run_study(name, progress=report, on_partial=preview, **options)
            return _present(result, result.files())

        def done(shown: _Shown) -> None:
            self._drawing.cancel()
            keep(shown)

        task.submit(work, done)


def _present(result: StudyResult, files: dict[str, bytes]) -> _Shown:
    table, words = result.table, sheet.paragraphs(result.findings.notes)
    if files:
        words += f"<p class='small muted'>To repeat it: <code>{result.command}</code></p>"
    else:
        words += sheet.paragraphs([_UNFINISHED], "small warning")
    if len(table) > _MAX_ROWS:
        rest = f"The table below shows {_MAX_ROWS} of {len(table)} rows; its file has them all."
        words += sheet.paragraphs([rest], "small muted")
    header = [f"{c.name} [{c.unit}]" if c.unit else c.name for c in table.itercols()]
    rows = ([*map(_cell, row)] for row in table[:_MAX_ROWS].iterrows())
    png = files.get(f"{result.name}.png") or result.image(dpi=sheet.PREVIEW_DPI)
    about = STUDIES[result.name].title
    return _Shown(sheet.sheet_html(png, about, words, sheet.table_html(header, rows)), files)


def _cell(value: Any) -> str:
    if not isinstance(value, np.floating):
        return str(value)
    return number(float(value), ".3g" if abs(value) < 1 else ".6g")
