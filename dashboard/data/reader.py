"""The forms of the galaxy catalog and its reference. Any change reads the files again."""

from contextlib import suppress
from dataclasses import Field, fields
from pathlib import Path
from typing import Any

import panel as pn

from dashboard.data.forms import NATURAL, WIDE, Form, Status, TableForm, attempt, form_card, grid
from dashboard.data.shelf import Shelf
from dashboard.parts.inputs import Checkbox
from dashboard.state.results import Source
from dashboard.state.session import Session
from pfof_engine import InputError, Recipe, load_recipe
from pfof_engine.reading import (
    GALAXY_ROLES,
    REFERENCE_ROLES,
    ColumnQuestion,
    Question,
    ReadOptions,
    column_names,
)
from pfof_engine.reading.formats import open_table
from pfof_engine.reading.join import joined
from pfof_engine.reading.questions import flag

_IN_TABLE_FORMS = ("columns", "where", "reference", "reference_columns", "reference_where")
_MAIN_ROLES = ("id", "ra", "dec", "z", "z_err", "mag")
_MAIN_OPTIONS = {"sigma_z": "σ/(1+z), --sigma-z", "area": "Area (deg²), --area"}


class Reader:
    def __init__(self, session: Session, shelf: Shelf) -> None:
        self._session, self._shelf, self._task = session, shelf, session.task("slow")
        self._base = Recipe()
        self._awaited: str | None = None  # a recipe whose inputs are still to come
        self._galaxies = TableForm(
            shelf, GALAXY_ROLES, self._read, "--where", "the built-in mock", "mag <= 24 and z < 1.4"
        )
        self._reference = TableForm(
            shelf, REFERENCE_ROLES, self._read, "--reference-where", example="flag > 0", across=3
        )
        self._form = Form(shelf, self._read)
        self._specs = {s.name: s for s in fields(ReadOptions) if s.name not in _IN_TABLE_FORMS}
        self._options = {name: self._widget(spec) for name, spec in self._specs.items()}
        self.status = Status(self._answer)

        roles, options = self._galaxies.roles, self._options
        more = [box for role, box in roles.items() if role not in _MAIN_ROLES]
        others = [box for name, box in options.items() if name not in _MAIN_OPTIONS]
        rest = pn.Column(
            grid(more, 3), grid(others, 2), visible=False, styles={"gap": "6px"}, **WIDE
        )
        toggle = Checkbox(label="More columns and options", margin=0)
        toggle.link(rest, value="visible")
        self._galaxies.details[:] = [
            grid((roles[role] for role in _MAIN_ROLES), 3),
            grid((options[name] for name in _MAIN_OPTIONS), 2),
            *(self._galaxies.where, toggle, rest),
        ]
        self.cards = [
            form_card(name, title, form.file, form.details)
            for name, title, form in (
                ("galaxies", "Galaxies", self._galaxies),
                ("reference", "Reference groups, to tune and score on", self._reference),
            )
        ]
        shelf.param.watch(self._on_arrival, "arrived")
        self._task.param.watch(self._on_task, ["busy", "error"])
        if session.source is not None and isinstance(session.source.origin, Recipe):
            self._fill(session.source.origin)
            self._task.submit(lambda: _names(session.source.origin), self._offer)

    def _widget(self, spec: Field[Any]) -> Any:
        about, label = spec.metadata, _MAIN_OPTIONS.get(spec.name, flag(spec.name))
        look = {"css_classes": [f"option-{spec.name}"], "description": about["help"]}
        if about["path"]:
            blank = None if about["kind"] == "list" else "none"
            return self._form.watched(self._form.file_box(label, blank, **look))
        if about["kind"] == "choice":
            box = pn.widgets.Select(label=label, options=list(about["choices"]), **look, **NATURAL)
        else:
            hint = "NAME, NAME" if about["kind"] == "list" else str(spec.default or "")
            box = pn.widgets.TextInput(label=label, placeholder=hint, **look, **NATURAL)
        return self._form.watched(box)

    def _recipe(self) -> Recipe:
        """Return what the forms say. The rest comes from the recipe that filled them, if any."""
        given = {name: _parsed(self._specs[name], box.value) for name, box in self._options.items()}
        reading = ReadOptions(
            columns=self._galaxies.columns,
            where=self._galaxies.where.value,
            reference=self._reference.path,
            reference_columns=self._reference.columns,
            reference_where=self._reference.where.value,
            **{name: value for name, value in given.items() if value not in ("", None)},
        )
        return self._base.updated(catalog=self._galaxies.path, reading=reading)

    def _fill(self, recipe: Recipe) -> None:
        self._base, reading = recipe, recipe.reading
        self._shelf.put(*recipe.inputs)
        self._galaxies.fill(recipe.catalog, reading.columns, reading.where)
        self._reference.fill(reading.reference, reading.reference_columns, reading.reference_where)
        with self._form.quietly():
            for name, box in self._options.items():
                value = getattr(reading, name)
                if isinstance(value, tuple):
                    box.value = list(value) if isinstance(box.value, list) else ", ".join(value)
                else:
                    box.value = "" if value is None else str(value)

    def _on_arrival(self, event: Any) -> None:
        path = event.new
        if Path(path).suffix == ".toml":
            self._awaited = path
        if self._awaited is not None:
            self._load_recipe(self._awaited)
        elif self._galaxies.path is None:
            self._galaxies.file.value = path
        elif isinstance(recipe := attempt(self._recipe), Recipe) and path in recipe.inputs:
            self._read()

    def _load_recipe(self, path: str) -> None:
        # An uploaded recipe may name any path, so it gets only the visitor's own uploads.
        within = self._shelf.uploads.folder if self._shelf.is_upload(path) else None

        def loaded(recipe: Recipe | InputError) -> None:
            if isinstance(recipe, InputError):
                self.status.refuse(recipe, self._session.policy.redact)
                self._awaited = path if within and "Upload" in str(recipe) else None
            else:
                self._fill(recipe)
                self._read(adopt=True)

        self._task.submit(lambda: attempt(lambda: load_recipe(path, within=within)), loaded)

    def _read(self, adopt: bool = False) -> None:
        self._awaited, recipe = None, attempt(self._recipe)
        if isinstance(recipe, InputError):
            self._task.cancel()
            self.status.refuse(recipe, self._session.policy.redact)
        elif recipe.catalog is None:
            self._task.cancel()
            self.status.say()
            if self._session.source is not None:
                self._session.open(None)
        else:
            self._task.submit(
                lambda: (_names(recipe), attempt(lambda: _source(recipe))),
                lambda result: self._show(*result, adopt=adopt),
            )

    def _show(self, names: list[list[str]], source: Source | InputError, *, adopt: bool) -> None:
        session, before = self._session, self._session.source
        if isinstance(source, InputError):
            self._offer(names)
            self.status.refuse(source, session.policy.redact)
            return
        same = before is not None and (before.name, before.errors) == (source.name, source.errors)
        session.open(source, session.controls.linking if same else None)
        if adopt:
            session.adopt(source.origin)
        self._offer(names)
        self.status.say()

    def _offer(self, names: list[list[str]]) -> None:
        source = self._session.source
        is_open = source and getattr(source.origin, "catalog", None) == self._galaxies.path
        report = source.catalog.report if is_open else None
        self._galaxies.offer(names[0], report.columns if report else {})
        is_joined = report and source.origin.reading.reference == self._reference.path
        joined_on = report.reference.columns if report and report.reference and is_joined else {}
        self._reference.offer(names[1], joined_on)

    def _answer(self, question: Question, answer: str) -> None:
        if isinstance(question, ColumnQuestion):
            form = self._galaxies if question.option == "columns" else self._reference
            form.choose(question.role, answer)
        else:
            self._options[question.option].value = answer

    def _on_task(self, *events: Any) -> None:
        if self._task.busy:
            self.status.say("Reading…")
        elif self._task.error:
            self.status.warn(self._task.error)


def _parsed(spec: Field[Any], value: Any) -> Any:
    """Return a box's content in its option's type. `ReadOptions` refuses what is not a number."""
    kind = spec.metadata["kind"]
    if kind == "number":
        with suppress(ValueError):
            return float(value)
    if kind == "list" and isinstance(value, str):
        return [name.strip() for name in value.split(",") if name.strip()]
    return value.strip() if isinstance(value, str) else value


def _source(recipe: Recipe) -> Source:
    source = Source.read(recipe)
    source.at(source.errors.sigma, 0)  # measured here, off the page's thread
    return source


def _names(recipe: Recipe) -> list[list[str]]:
    """Return the columns of the catalog and of the reference, as far as they can be opened."""
    reading = recipe.reading
    names: list[list[str]] = [[], []]
    with suppress(InputError):
        table = open_table(str(recipe.catalog), reading.hdu, reading.separator)
        names[0] = list(table.names)
        for path in reading.join:
            table = joined(table, open_table(path), reading.columns)
            names[0] = list(table.names)
    with suppress(InputError):
        if reading.reference:
            names[1] = column_names(reading.reference, reading.reference_hdu)
    return names
