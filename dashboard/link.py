"""Keep the view in the page's address, so that a link or a reload brings it back."""

import math
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from numbers import Real
from typing import Any, get_args
from urllib.parse import urlencode

import param
from bokeh.models import CustomJS, Div

from dashboard.state.selection import Kind, Selection
from dashboard.state.session import Session

_WRITE_EVERY_MS = 400  # Safari refuses more than 100 changes of address in 30 s
_MOST_PROBLEMS, _MOST_CHARACTERS = 4, 40
_OF_ONE_CATALOG = ("viewport", "z_slice", "selection")
_WORDS = {"none": None, "true": True, "false": False}


def encode(value: Any) -> str:
    """Return a control's value as text. Numbers keep every digit."""
    if isinstance(value, tuple | list):
        return ",".join(map(encode, value))
    if value is None or isinstance(value, bool):
        return str(value).lower()
    return repr(float(value)).removesuffix(".0") if isinstance(value, Real) else str(value)


def decode(parameter: param.Parameter, text: str) -> Any:
    """Undo `encode`. The parameter itself checks bounds and length when it is set."""
    if isinstance(parameter, param.Selector):
        return {encode(choice): choice for choice in parameter.objects}[text]
    if isinstance(parameter, param.String):
        return text
    if text == "none" or isinstance(parameter, param.Boolean):
        return _WORDS[text.lower()]
    if isinstance(parameter, param.Tuple):
        return tuple(map(_finite, text.split(",")))
    return int(text) if isinstance(parameter, param.Integer) else _finite(text)


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number


def _expected(parameter: param.Parameter) -> str:
    if isinstance(parameter, param.Selector):
        return f"one of {', '.join(map(encode, parameter.objects))}"
    if isinstance(parameter, param.Boolean):
        return "true or false"
    kind = "a whole number" if isinstance(parameter, param.Integer) else "a number"
    if isinstance(parameter, param.Tuple):
        kind = f"{parameter.length}{' rising' * isinstance(parameter, param.Range)} numbers"
    low, high = getattr(parameter, "bounds", None) or (None, None)
    if low is None or high is None:
        return kind
    return f"{kind} {'from' if parameter.inclusive_bounds[0] else 'above'} {low:g} up to {high:g}"


def _short(text: str) -> str:
    return text if len(text) <= _MOST_CHARACTERS else text[:_MOST_CHARACTERS] + "…"


class Link:
    """Applies the address that the page was opened with, then writes what differs from the start.

    Make it before the session starts, and put `model` on the page.
    """

    def __init__(self, session: Session, views: Collection[str]) -> None:
        self._session, self._views, self._source = session, views, session.source
        self._controls = [name for name in session.controls.param if name != "name"]
        self._start, self._due = self._values(), False
        # Panel's own Location would add an entry to the browser's history for each change.
        self.model = Div(margin=0, tags=[""])
        write = "history.replaceState(null, '', location.pathname + cb_obj.tags[0])"
        self.model.js_on_change("tags", CustomJS(code=write))

        request = session.document.session_context.request
        self._restore({k: v[-1].decode(errors="replace") for k, v in request.arguments.items()})
        session.controls.param.watch(self._on_change, self._controls)
        session.param.watch(self._on_change, ["selection", "source"])
        self._first_run = session.param.watch(self._check_selection, "run")

    def _values(self) -> dict[str, str]:
        session = self._session
        values = {name: encode(getattr(session.controls, name)) for name in self._controls}
        catalog = "mock" if session.source is None else "own"
        return values | {
            "selection": encode(session.selection),
            "catalog": "given" if session.source is self._source else catalog,
        }

    def _restore(self, query: Mapping[str, str]) -> None:
        session, query, problems = self._session, dict(query), []
        catalog = query.pop("catalog", None)
        if catalog == "mock":
            session.open(None)
        elif catalog is not None:
            problems.append("its catalog, which has to be opened again under Data")
            query = {name: text for name, text in query.items() if name not in _OF_ONE_CATALOG}
        for name, text in query.items():
            if problem := self._apply(name, text):
                problems.append(f"{_short(name)}={_short(text)} ({problem})")
        if problems:
            more = len(problems) - _MOST_PROBLEMS
            listed = "; ".join(problems[:_MOST_PROBLEMS]) + f"; and {more} more" * (more > 0)
            session.message = f"{session.message} Left out of this link: {listed}.".strip()

    def _apply(self, name: str, text: str) -> str | None:
        """Set one value, or say why not."""
        controls = self._session.controls
        if name == "selection":
            kind, _, galaxy = text.partition(",")
            if kind not in get_args(Kind) or not galaxy.isdecimal() or len(galaxy) > 10:
                return "it takes found or real, a comma, and a galaxy's row"
            self._session.selection = Selection(kind, int(galaxy))  # type: ignore[arg-type]
        elif name not in self._controls:
            near = get_close_matches(_short(name), self._controls, 1)
            return "no such setting" + "".join(f", try {each}" for each in near)
        elif name == "view" and text not in self._views:
            return f"it takes one of {', '.join(self._views)}"
        else:
            try:
                setattr(controls, name, decode(controls.param[name], text))
            except (KeyError, ValueError):
                return f"it takes {_expected(controls.param[name])}"
        return None

    def _check_selection(self, event: Any) -> None:
        session = self._session
        session.param.unwatch(self._first_run)
        if session.selection and session.selection.galaxy >= len(event.new.source.catalog):
            said = f"{session.message} The link's selection is not in this catalog."
            session.param.update(selection=None, message=said.strip())

    def _on_change(self, *events: Any) -> None:
        if not self._due:
            self._due = True
            self._session.courier.send_later(self._write, _WRITE_EVERY_MS)

    def _write(self) -> None:
        self._due = False
        values = self._values()
        changed = {name: text for name, text in values.items() if text != self._start[name]}
        if values["catalog"] == "mock":  # opening it resets the finder, so say all of that
            changed |= {name: values[name] for name in ("b_p", "b_z", "p_th", "sigma", "method")}
        self.model.tags = [f"?{urlencode(changed, safe=',')}" if changed else ""]
