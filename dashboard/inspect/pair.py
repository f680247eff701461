"""The pair view: the paper's Figure 1, for any two galaxies."""

from html import escape
from typing import Any

import numpy as np
import panel as pn

from dashboard.inspect.focus import Focus
from dashboard.parts.cards import Card
from dashboard.parts.legend import Caption, key
from dashboard.parts.plots import empty_source, new_plot, set_range
from dashboard.parts.text import plain
from dashboard.parts.theme import INTERLOPER, NEUTRAL, PART_COLOURS
from pfof_engine.inspection import view_pair
from pfof_engine.inspection.case import follows_link_rule
from pfof_engine.inspection.pair import Density, PairView

_FIRST, _SECOND, _WINDOW = PART_COLOURS[:3]
_INVITATION = "Click a link, or any two galaxies, in the close-up."


def _curves(densities: list[Density], tints: list[str]) -> tuple[dict[str, Any], float]:
    """Return lines, with an exact value as a spike, and the height of the tallest."""
    top = max((d.density.max() for d in densities if not d.is_exact), default=1.0)
    xs = [np.repeat(d.z, 2) if d.is_exact else d.z for d in densities]
    ys = [np.array([0, top]) if d.is_exact else d.density for d in densities]
    return {"xs": xs, "ys": ys, "colour": tints}, float(top)


def _test(name: str, passed: bool, words: str) -> str:
    sign, colour = ("✓", _WINDOW) if passed else ("✗", INTERLOPER)
    verdict = f"<b style='color:{colour}'>{sign} {name} {'passes' if passed else 'fails'}</b>"
    return f"<div>{verdict}: {plain(words)}</div>"


class _Panel:
    """Curves, and the window as a band."""

    def __init__(self, name: str, x_label: str, y_label: str) -> None:
        self.plot = plot = new_plot(
            name,
            x_range=(0, 1),
            y_range=(0, 1),
            x_axis_label=x_label,
            y_axis_label=y_label,
            min_height=90,
        )
        self.curves = empty_source(f"{name} curves", "xs", "ys", "colour")
        self.band = empty_source(f"{name} window", "left", "right", "top")
        plot.quad(
            "left",
            "right",
            "top",
            0,
            source=self.band,
            color=_WINDOW,
            fill_alpha=0.15,
            line_alpha=0.5,
        )
        plot.multi_line("xs", "ys", source=self.curves, color="colour", line_width=2)
        plot.xaxis.ticker.desired_num_ticks = plot.yaxis.ticker.desired_num_ticks = 3

    def show(
        self, densities: list[Density], tints: list[str], centre: float, window: float
    ) -> None:
        self.curves.data, top = _curves(densities, tints)
        self.band.data = {"left": [centre - window], "right": [centre + window], "top": [top]}
        x = np.concatenate([*self.curves.data["xs"], [centre - window, centre + window]])
        margin = 0.05 * np.ptp(x)
        set_range(self.plot.x_range, x.min() - margin, x.max() + margin)
        set_range(self.plot.y_range, 0, 1.05 * top)


class PairPlot:
    """Draws any `PairView`. It needs no session: put `layout` anywhere, and call `show`."""

    def __init__(self, name: str = "pair") -> None:
        self._each = _Panel(name, "redshift", "p(z)")
        self._gap = _Panel(f"{name} difference", "z₂ − z₁", "p(z₂ − z₁)")
        self._area = empty_source(f"{name} area", "x", "y")
        self._gap.plot.varea("x", 0, "y", source=self._area, color=_WINDOW, alpha=0.9)
        self._text = Caption(4, "tests")
        plots = pn.Row(self._each.plot, self._gap.plot, sizing_mode="stretch_both")
        self.layout = pn.Column(plots, self._text.layout, sizing_mode="stretch_both")

    def show(self, pair: PairView) -> None:
        self._each.show(list(pair.densities), [_FIRST, _SECOND], pair.z[0], pair.window)
        self._gap.show([pair.difference], [NEUTRAL], 0, pair.window)
        x = np.linspace(-pair.window, pair.window, 0 if pair.difference.is_exact else 101)
        self._area.data = {"x": x, "y": np.interp(x, *pair.difference, left=0, right=0)}
        keys = [
            f"{key('━', tint, f'z{digit} = {z:.4f}')} <span class=muted>(id {escape(name)})</span>"
            for tint, digit, z, name in zip((_FIRST, _SECOND), "₁₂", pair.z, pair.ids, strict=True)
        ]
        window = key("▮", _WINDOW, f"window ±{pair.window:.3g}; P is the filled area")
        sky = _test("Sky", pair.passes_on_sky, pair.sky_test)
        depth = _test("Line of sight", pair.passes_in_redshift, pair.redshift_test)
        self._text.show([f"{' '.join(keys)}<div>{window}</div>{sky}{depth}"])

    def clear(self, hint: str) -> None:
        for source in self._area, *(s for p in (self._each, self._gap) for s in (p.curves, p.band)):
            source.data = {name: [] for name in source.data}
        self._text.show([], hint)


class PairCard:
    def __init__(self, focus: Focus) -> None:
        self._focus, self._plot = focus, PairPlot()
        self.card = Card("pair", "Pair", self._plot.layout)
        focus.param.watch(self._draw, ["glance", "study", "pair", "picked"])

    def _draw(self, *events: Any) -> None:
        focus, title = self._focus, "Pair"
        if focus.glance is None or not follows_link_rule(focus.glance.case.groups):
            self.card.retitle(title)
            return
        # Until the next group's deciding link is known, the last pair stays.
        if focus.study is None and focus.pair is None and focus.picked is None:
            return
        groups = focus.glance.case.groups
        if focus.picked is not None:
            self._plot.clear(f"Galaxy {groups.catalog.id[focus.picked]}: now click a second one.")
        elif focus.pair is None:
            self._plot.clear(_INVITATION)
        else:
            pair = view_pair(groups.geometry, groups.linking, *focus.pair)
            self._plot.show(pair)
            title = f"Pair: {'linked' if pair.linked else 'not linked'}"
        self.card.retitle(title, "Click a link or two galaxies.")
