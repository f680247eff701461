"""The Download step: its form makes a recipe of the run on the screen."""

from collections.abc import Iterable
from html import escape
from io import BytesIO
from itertools import groupby
from pathlib import Path
from typing import Any

import panel as pn

from dashboard.data.clusters import ClusterPanel
from dashboard.data.forms import NATURAL, WIDE, Status, attempt, form_card, paragraphs
from dashboard.data.order import Order, Parcel
from dashboard.data.shelf import Shelf
from dashboard.parts.inputs import Checkbox
from dashboard.parts.text import text_block
from dashboard.parts.view import View
from dashboard.state.results import Run
from pfof_engine import InputError, Recipe
from pfof_engine.output.files import SUFFIXES
from pfof_engine.output.recipe import parse_edges

_SPECTRA = {
    "the catalog's z_spec": "catalog",
    "those and the reference's z": "reference",
    "none": "none",
}
_CSS = "pre { margin: 4px 0 8px; overflow-x: auto; contain: inline-size; font-size: 0.92em; }"
_IDLE = "Make the files to see what they hold. They follow the sliders; tune under Explore first."


class Delivery:
    def __init__(self, view: View, clusters: ClusterPanel, shelf: Shelf) -> None:
        self._session, self._clusters, self._shelf = view.session, clusters, shelf
        self._task = view.session.task("long" if view.session.policy.studies else "slow")
        self._status = Status()
        select = pn.widgets.Select
        self._format = select(label="Format", options=list(SUFFIXES), **NATURAL)
        self._spec_z = select(label="Spectra that replace photo-z", options=_SPECTRA, **NATURAL)
        self._bins = pn.widgets.TextInput(
            label="Score in redshift bins", placeholder="edges, such as 0,0.4,0.8,1.2", **WIDE
        )
        self._folder = pn.widgets.TextInput(
            label="Folder on this computer", placeholder="none: download a ZIP file", **WIDE
        )
        self._overwrite = Checkbox(label="Replace an earlier result there", margin=0)
        self._make = pn.widgets.Button(color="primary", on_click=self._on_make, **WIDE)
        self._repeat = pn.widgets.Button(
            label="Repeat the recipe as it was", on_click=self._on_repeat, **WIDE
        )
        self._download = pn.widgets.FileDownload(
            filename="groups.zip", color="primary", visible=False, **WIDE
        )
        local = [self._folder, self._overwrite] if view.session.policy.server_paths else []
        form = [self._format, self._spec_z, self._bins, *local, self._make, self._repeat]
        self.form = form_card(
            "deliver", "Group catalog", *form, self._status.layout, self._download
        )

        self._lines, self._recipe = text_block(css=_CSS), text_block(css=_CSS)
        self.cards = [
            form_card("outcome", "Result", self._lines),
            form_card("recipe", "recipe.toml", self._recipe),
        ]
        for box in (self._format, self._spec_z, self._bins):
            box.param.watch(lambda event: self._clear(), "value")
        self._task.param.watch(self._on_task, ["busy", "progress", "error"])
        self._on_task()
        view.follow(self._take_settings, "source")
        view.follow(self._clear, "run")

    @property
    def _origin(self) -> Recipe:
        origin = self._session.source and self._session.source.origin
        return origin if isinstance(origin, Recipe) else Recipe()

    def _take_settings(self) -> None:
        origin = self._origin
        self._repeat.visible = origin.expected is not None
        if origin.expected is not None or (origin.format, origin.spec_z) != ("fits", "catalog"):
            self._format.value, self._spec_z.value = origin.format, origin.spec_z
        self._bins.value = ",".join(f"{edge:g}" for edge in origin.z_bins) or self._bins.value

    def _clear(self) -> None:
        self._task.cancel()
        self._download.param.update(visible=False, file=None, data=None)
        self._status.say()
        self._lines.text = paragraphs([_IDLE], "muted")
        self.cards[1].visible = False

    def _on_task(self, *events: Any) -> None:
        task = self._task
        self._make.label = f"Cancel ({task.progress[1] or '…'})" if task.busy else "Make the files"
        if task.error and not task.busy:
            self._status.warn(task.error)

    def _on_make(self, event: Any) -> None:
        if self._task.running:
            self._task.cancel()
        elif self._session.run is None or self._session.finding.running:
            self._status.warn("Wait for the groups to be found.")
        else:
            self._start(attempt(lambda: self._on_screen(self._session.run)))

    def _on_repeat(self, event: Any) -> None:
        self._start(self._origin)

    def _on_screen(self, run: Run) -> Recipe:
        """Return the recipe of the run on the screen; for the mock, one without a catalog."""
        source, groups, recipe = run.source, run.groups, self._origin
        if not source.is_mock and run.field.sigma != source.errors.sigma:
            if recipe.reading.sigma_z in (None, 0):
                raise InputError(
                    "The σ slider has changed this catalog's redshifts or errors, which a recipe "
                    f"cannot repeat. Set σ back to {source.errors.sigma:g}."
                )
            recipe = recipe.updated(sigma_z=run.field.sigma)
        finder: dict[str, Any] = {"method": "pfof", "parameters": groups.linking.named}
        if hasattr(groups, "model"):
            model, cut = groups.model.as_dict(), groups.min_reliability  # type: ignore[attr-defined]
            finder = {"method": "refined", "model": model, "min_reliability": cut}
        return recipe.updated(
            **finder,
            **vars(run.limits),
            format=self._format.value,
            spec_z=self._spec_z.value,
            z_bins=parse_edges(self._bins.value),
            expected=None,
        )

    def _start(self, recipe: Recipe | InputError) -> None:
        self._clear()
        session, typed = self._session, self._folder.value.strip()
        folder = Path(typed).expanduser() if typed and session.policy.server_paths else None
        if isinstance(recipe, InputError):
            self._status.warn(str(recipe))
        elif folder and (not recipe.inputs or any(map(self._shelf.is_upload, recipe.inputs))):
            self._status.warn(
                "A recipe in a folder cannot point to uploads or the mock. Open the files by "
                "their paths, or leave the folder blank to download."
            )
        else:
            order = Order(recipe, session.run, session.tuning, self._clusters.matcher())
            overwrite = self._overwrite.value
            self._task.submit(lambda: order.fill(folder, overwrite, self._task.report), self._show)

    def _show(self, parcel: Parcel) -> None:
        self._lines.text, self._recipe.text = _report(parcel.lines), _verbatim([parcel.recipe])
        self.cards[1].visible = True
        if parcel.archive is None:
            self._status.say(f"Wrote {self._folder.value}.", style="")
        else:
            label = f"Download groups.zip ({len(parcel.archive) / 1e6:.1f} MB)"
            self._download.param.update(file=BytesIO(parcel.archive), label=label, visible=True)
            self._status.say("To repeat the run, put its input files beside recipe.toml.")


def _report(lines: list[str]) -> str:
    """Let sentences wrap, but not the rows of a table, whose cells are aligned by spaces."""
    blocks = groupby(lines, key=lambda line: "  " in line)
    return "".join((_verbatim if is_table else paragraphs)(block) for is_table, block in blocks)


def _verbatim(lines: Iterable[str]) -> str:
    return "<pre tabindex=0>{}</pre>".format(escape("\n".join(lines)))
