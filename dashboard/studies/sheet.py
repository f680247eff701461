"""What both panels are made of: a picture, sentences, a table, and a button that starts work."""

from base64 import b64encode
from collections.abc import Callable, Iterable, Sequence
from html import escape
from typing import Any

import panel as pn
import param

from dashboard.parts.inputs import bound
from dashboard.parts.text import plain, text_block
from dashboard.parts.theme import colours
from dashboard.state.tasks import Task
from pfof_engine.studies.drawing import Look

PREVIEW_DPI = 170
FLUID = {"sizing_mode": "stretch_width", "styles": {"min-width": "0"}}
"""Left to itself, Panel makes a layout as wide as all its widgets in one line."""

_CSS = """
.sheet { display: flex; flex-wrap: wrap; gap: 12px 20px; align-items: flex-start; }
.sheet { contain: inline-size; } /* a wide table scrolls, and does not widen the card */
.picture { flex: 3 1 30em; min-width: 0; text-align: center; }
img { max-width: 100%; max-height: 60vh; }
.words { flex: 2 1 18em; min-width: 0; line-height: 1.45; }
p { margin: 0 0 0.7em; }
code { overflow-wrap: anywhere; user-select: all; }
.rows { flex: 1 1 100%; min-width: 0; max-height: 24em; overflow: auto; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; white-space: nowrap; }
th, td { padding: 2px 9px; text-align: right; border-bottom: 1px solid var(--rule); }
th { position: sticky; top: 0; background: var(--card); }
progress { width: 100%; accent-color: var(--accent); }
"""


def figure_look(dark: bool) -> Look:
    """Return the colours of a figure on the page. Its files are always black on white."""
    return Look(colours(dark).ink, colours(dark).card)


def html_block(margin: tuple[int, ...] = (4, 12), **options: Any) -> Any:
    return text_block(css=_CSS, margin=margin, **options)


def paragraphs(lines: Iterable[str], style: str = "") -> str:
    return "".join(f"<p class='{style}'>{plain(line)}</p>" for line in lines)


def table_html(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(tag: str, cells: Sequence[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    body = "".join(line("td", row) for row in rows)
    return f"<div class=rows tabindex=0><table>{line('th', header)}{body}</table></div>"


def sheet_html(png: bytes | None, about: str, words: str, table: str = "") -> str:
    """Return a picture with the HTML `words` beside it, and the HTML `table` below."""
    picture = ""
    if png:
        source = f"data:image/png;base64,{b64encode(png).decode()}"
        picture = f'<div class=picture><img src="{source}" alt="{escape(about)}"></div>'
    return f"<div class=sheet>{picture}<div class=words>{words}</div>{table}</div>"


def number_box(owner: param.Parameterized, name: str, label: str, step: float) -> Any:
    parameter = owner.param[name]
    kind = pn.widgets.IntInput if isinstance(parameter, param.Integer) else pn.widgets.FloatInput
    start, end = parameter.bounds
    limits = {"start": start, "end": end, "step": step}
    return bound(kind, owner, name, label=label, width=150, css_classes=[name], **limits)


class Starter:
    """A button that starts a task's work and then cancels it, and a line that follows the work."""

    def __init__(self, task: Task, label: str, start: Callable[[], None]) -> None:
        self._task, self._label, self._start = task, label, start
        self.button = pn.widgets.Button(
            label=label, color="primary", width=110, margin=0, align="end", on_click=self._toggle
        )
        self.status = html_block(css_classes=["status"], min_height=38)
        task.param.watch(self._show, ["busy", "progress", "error"])

    def _toggle(self, event: Any) -> None:
        if self._task.running:
            self._task.cancel()
        else:
            self._start()

    def _show(self, *events: Any) -> None:
        task = self._task
        done, step = task.progress
        self.button.label = "Cancel" if task.busy else self._label
        self.status.text = (
            f"<progress value={done:.3f} aria-label=Progress></progress>"
            f"<div class='small muted'>{plain(step or 'Starting')}</div>"
            if task.busy
            else f"<div class=warning role=status>{plain(task.error)}</div>"
        )


def card(name: str, heading: Any, tools: Sequence[Any], *body: Any) -> pn.Column:
    bar = pn.Row(*tools, css_classes=["wrap"], margin=(2, 12), **FLUID)
    return pn.Column(heading, bar, *body, css_classes=["card", name], **FLUID)
