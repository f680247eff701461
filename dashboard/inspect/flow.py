"""Members flowing from real groups to found ones."""

from typing import Any

import numpy as np
import pandas as pd
from bokeh.events import Tap
from bokeh.models import ColumnDataSource

from dashboard.inspect.focus import Focus
from dashboard.inspect.table import select_group
from dashboard.parts.cards import Card
from dashboard.parts.legend import Caption
from dashboard.parts.plots import empty_source, new_plot
from dashboard.parts.pointing import add_hover, nearest
from dashboard.parts.theme import INTERLOPER, colours, part_colours
from dashboard.parts.view import View

_X = np.linspace(0, 1, 17)
_EASED = _X**2 * (3 - 2 * _X)
_N_PATCHES = 100  # more than `member_flow` has rows
_GAP = 0.075  # of the height: room for a label above each node


def _stack(flow: pd.DataFrame, end: str, other: str, unit: float) -> pd.Series:
    """Return how far down each stream starts at one of its ends."""
    ordered = flow.sort_values([end, other])
    gaps = (~ordered[end].duplicated()).cumsum() * _GAP
    return ((ordered["count"].cumsum() - ordered["count"]) * unit + gaps).sort_index()


def _padded(streams: dict[str, list[Any]]) -> dict[str, list[Any]]:
    """Keep the number of patches fixed: Bokeh fails if it paints while their number grows."""
    blank = {"xs": [-1], "ys": [-1], "colour": "grey", "tip": ""}
    n_spare = _N_PATCHES - len(streams.get("xs", ()))
    return {name: streams.get(name, []) + [value] * n_spare for name, value in blank.items()}


class FlowCard:
    def __init__(self, view: View, focus: Focus) -> None:
        self._focus, self._session = focus, view.session
        self._plot = plot = new_plot("flow", x_range=(-0.03, 1.03), y_range=(1.01, 0))
        plot.axis.visible, plot.outline_line_alpha = False, 0
        self._streams = ColumnDataSource(_padded({}), name="flow streams")
        self._nodes = empty_source("flow nodes", "x", "top", "bottom", "text", "align")
        self._groups: list[tuple[Any, int]] = []
        streams = plot.patches(
            "xs", "ys", source=self._streams, color="colour", alpha=0.6, line_width=0.5
        )
        add_hover(plot, streams, [("galaxies", "@tip")])
        self._bars = plot.segment("x", "top", "x", "bottom", source=self._nodes, line_width=4)
        self._labels = plot.text(
            "x", "top", "text", source=self._nodes, text_align="align", text_font_size="11px"
        )
        plot.on_event(Tap, self._on_tap)
        hint = Caption()
        hint.show([], "Real (left) to found (right). Click a bar.")
        self.card = Card("flow", "Members", plot, hint.layout)
        focus.param.watch(self._draw, "glance")
        view.follow(self._recolour, "dark")

    def _recolour(self) -> None:
        look = colours(self._session.controls.dark)
        self._bars.glyph.line_color = self._labels.glyph.text_color = look.ink
        self._labels.glyph.update(background_fill_color=look.card, background_fill_alpha=0.75)

    def _draw(self, *events: Any) -> None:
        glance = self._focus.glance
        if glance is None or glance.flow is None:
            return
        case, flow = glance.case, glance.flow
        n_nodes = max(flow["source"].nunique(), flow["target"].nunique())
        unit = (1 - _GAP * n_nodes) / max(flow["count"].sum(), 1)
        left, right = _stack(flow, "source", "target", unit), _stack(flow, "target", "source", unit)
        edges = left.to_numpy()[:, None] + np.outer(right - left, _EASED)
        side, parts = ("real", case.real) if case.kind == "found" else ("found", case.found)
        part = pd.Index(parts, int).get_indexer(flow[side])
        is_interloper = ~flow["real"].isin(case.real)
        streams = {
            "xs": [[*_X, *_X[::-1]]] * len(flow),
            "ys": np.hstack([edges, edges[:, ::-1] + flow[["count"]].to_numpy() * unit]).tolist(),
            "colour": np.where(is_interloper, INTERLOPER, part_colours(part)).tolist(),
            "tip": [
                f"{n:,}: {a} → {b}" for a, b, n in flow[["source", "target", "count"]].to_numpy()
            ],
        }
        self._streams.data = _padded(streams)
        nodes, self._groups = [], []
        for x, end, kind, tops in (0, "source", "real", left), (1, "target", "found", right):
            for name in flow[end].unique():
                own = (flow[end] == name).to_numpy()
                top, count = tops[own].min(), flow["count"][own].sum()
                text = (
                    f"{name.removeprefix(kind + ' ').replace('other groups', 'others')} ({count:,})"
                )
                nodes.append((x, top, top + count * unit, text, "right" if x else "left"))
                self._groups.append((kind, int(flow[kind][own].iloc[0])))
        self._nodes.data = {name: [n[k] for n in nodes] for k, name in enumerate(self._nodes.data)}

    def _on_tap(self, tap: Tap) -> None:
        nodes, glance = self._nodes.data, self._focus.glance
        hit = nearest(self._plot, tap, (nodes["x"], nodes["top"]), (nodes["x"], nodes["bottom"]))
        is_current = glance is not None and glance.case.groups is self._session.run.groups
        if is_current and hit is not None and self._groups[hit][1] >= 0:
            select_group(self._session, *self._groups[hit])
