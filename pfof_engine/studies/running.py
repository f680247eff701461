"""Run a study by name, and save what it found."""

from __future__ import annotations

import io
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pfof_engine.errors import InputError
from pfof_engine.output.files import check_room, staged
from pfof_engine.parallel import Progress, checkpoint, no_progress
from pfof_engine.studies import (
    accuracy,
    bins,
    clusters,
    colours,
    depth,
    drawing,
    mass_maps,
    subsets,
)
from pfof_engine.studies.options import StudyOptions
from pfof_engine.studies.study import Findings, Study

if TYPE_CHECKING:
    from astropy.table import Table
    from matplotlib.figure import Figure

STUDIES: dict[str, Study] = {
    "accuracy": accuracy.STUDY,
    "clusters": clusters.STUDY,
    "maps": mass_maps.STUDY,
    "depth": depth.STUDY,
    "subset": subsets.STUDY,
    "bins": bins.STUDY,
    "colours": colours.STUDY,
}
_ENDINGS = (".ecsv", "-detail.ecsv", ".pdf", ".svg", ".png", ".txt")


@dataclass(frozen=True, repr=False)
class StudyResult:
    name: str
    options: StudyOptions
    findings: Findings

    @property
    def table(self) -> Table:
        return self.findings.table

    @property
    def settings(self) -> dict[str, Any]:
        """The options that this study uses."""
        return {name: getattr(self.options, name) for name in STUDIES[self.name].options}

    @property
    def command(self) -> str:
        """The command that repeats it."""
        given = (f"--{name.replace('_', '-')} {value}" for name, value in self.settings.items())
        return f"pfof study {self.name} {' '.join(given)} --out {self.name}"

    def __repr__(self) -> str:
        return "\n".join([STUDIES[self.name].title, *self.findings.notes])

    def figure(self) -> Figure:
        """Return a new matplotlib figure, which pyplot does not know of."""
        return drawing.make_figure(self._draw)

    def image(
        self, format: str = "png", dpi: int = 200, look: drawing.Look = drawing.PRINT
    ) -> bytes:
        """Return the figure as a PNG, PDF or SVG file."""
        return drawing.render(self._draw, format, dpi, look)

    def files(self) -> dict[str, bytes]:
        """Return the tables, the figure in each format and the notes, by file name."""
        files = {".txt": f"{self}\n\n{self.command}\n".encode()}
        for ending, table in {".ecsv": self.table, "-detail.ecsv": self.findings.detail}.items():
            if table is not None:
                table, text = table.copy(copy_data=False), io.StringIO()
                table.meta = {**table.meta, "command": self.command}
                table.write(text, format="ascii.ecsv")
                files[ending] = text.getvalue().encode()
        for format in ("pdf", "svg", "png"):
            checkpoint()
            files[f".{format}"] = self.image(format)
        return {f"{self.name}{ending}": content for ending, content in files.items()}

    def save(self, folder: str | Path, *, overwrite: bool = False) -> list[Path]:
        """Write `files` into `folder`: all of them, or none."""
        targets = study_files(self.name, folder)
        check_room(targets, overwrite)
        with staged(targets[0].parent, targets) as new:
            for name, content in self.files().items():
                (new / name).write_bytes(content)
        return [path for path in targets if path.exists()]

    def _draw(self, figure: Figure) -> None:
        STUDIES[self.name].draw(figure, self.findings)


def study_files(name: str, folder: str | Path) -> list[Path]:
    """Return every file that a study may write."""
    return [Path(folder).expanduser() / f"{name}{ending}" for ending in _ENDINGS]


def study_options(name: str, **changes: Any) -> StudyOptions:
    """Return a study's defaults with `changes`, refusing those that it would ignore."""
    if name not in STUDIES:
        raise InputError(f"There is no study {name!r}; choose from {', '.join(STUDIES)}.")
    study = STUDIES[name]
    changes = {option: value for option, value in changes.items() if value is not None}
    for option in changes.keys() - study.options:
        raise InputError(f"The study {name} takes {', '.join(study.options)}, and not {option}.")
    return replace(study.defaults, **changes)


def run_study(
    name: str,
    *,
    progress: Progress = no_progress,
    on_partial: Callable[[StudyResult], None] | None = None,
    **options: Any,
) -> StudyResult:
    """Repeat one of the mock experiments of Jian et al. (2014), by its name in `STUDIES`.

    `options` are fields of `StudyOptions`. `on_partial` is given the result so far as it grows.
    Run it within `pfof_engine.parallel.cancellable` to be able to call it off.

    >>> len(run_study("bins", area=0.2, sigma_z=0.01).table)
    14
    """
    chosen = study_options(name, **options)

    def report(done: float, step: str) -> None:
        checkpoint()
        progress(done, step)

    for findings in STUDIES[name].measure(chosen, report):
        result = StudyResult(name, chosen, findings)
        if on_partial is not None:
            on_partial(result)
    progress(1, "Drawing the figure")
    return result
