"""Two runs side by side: the change in each score, and the groups fixed or broken."""

from typing import Any

import pandas as pd
import panel as pn

from dashboard.inspect.table import GroupList
from dashboard.parts.cards import NO_TRUTH
from dashboard.parts.text import SCORE_LABELS, number, plain, setting_text, text_block
from dashboard.parts.theme import INTERLOPER, PART_COLOURS
from dashboard.parts.view import View
from dashboard.state.results import Run
from pfof_engine.inspection import compare_runs
from pfof_engine.inspection.case import follows_link_rule
from pfof_engine.inspection.comparison import Comparison
from pfof_engine.scoring.outcomes import Outcomes

_LABELS = SCORE_LABELS | {"n_found": "found", "n_broken": "broken up", "n_swallowed": "swallowed"}
_PINNED = (
    *("b_p", "b_z", "p_th", "sigma"),
    *("min_richness", "small_partners", "method", "min_reliability"),
)
_TINTS = {1: PART_COLOURS[2], -1: INTERLOPER, 0: "var(--muted)"}
_CSS = """
.changes { display: grid; grid-template-columns: repeat(5, auto); gap: 1px 6px; }
.changes b { display: block; font-variant-numeric: tabular-nums; }
.changes span { white-space: nowrap; }
"""


def _change(name: str, before: float, after: float, change: float, better: int) -> str:
    spec = ",.0f" if name.startswith("n_") else ".3f"
    signed = number(change, f"+{spec}").replace("-", "−")
    word = {1: "better", -1: "worse", 0: "neither better nor worse"}[better]
    return (
        f"<div class='{name}' title='{number(before, spec)} → {number(after, spec)}: {word}'>"
        f"<span class=muted>{_LABELS[name]}</span>"
        f"<b style='color:{_TINTS[better]}'>{signed}</b></div>"
    )


class ComparisonPanel:
    """Compares any two judged runs on the session's source. A click selects the real group."""

    def __init__(self, view: View, name: str = "comparison", rows: int = 4) -> None:
        self._session, self.task = view.session, view.session.task("quick")
        self._comparison: Comparison | None = None
        self._scores = text_block(css=_CSS, margin=(2, 10), css_classes=["changes"])
        self._which = pn.widgets.RadioButtonGroup(
            options={"Fixed": "fixed", "Broken": "broken"},
            sizing_mode="stretch_width",
            margin=(2, 10),
        )
        self._which.param.watch(self._draw_list, "value")
        self._list = GroupList(view, "changed", rows)
        self._lists = pn.Column(self._which, self._list.layout, sizing_mode="stretch_width")
        self.layout = pn.Column(
            self._scores, self._lists, css_classes=[name], sizing_mode="stretch_width"
        )
        self.task.param.watch(self._on_error, "error")

    def show(self, before: Outcomes, after: Outcomes) -> None:
        halos = self._session.run.source.halos
        self.task.submit(lambda: compare_runs(before, after, halos), self._draw)

    def hint(self, text: str) -> None:
        """Show `text` in place of a comparison."""
        self.task.cancel()
        self._scores.text, self._lists.visible = f"<span class=muted>{plain(text)}</span>", False

    def _on_error(self, event: Any) -> None:
        if event.new:
            self.hint(event.new)

    def _draw(self, comparison: Comparison) -> None:
        self._comparison, self._lists.visible = comparison, True
        changes = "".join(_change(*row) for row in comparison.scores.itertuples())
        self._scores.text = f"<div class='changes small'>{changes}</div>"
        counts = {name: len(getattr(comparison, name)) for name in ("fixed", "broken")}
        self._which.options = {f"{n:,} {name}": name for name, n in counts.items()}
        self._draw_list()

    def _draw_list(self, *events: Any) -> None:
        if self._comparison is None:
            return
        frame: pd.DataFrame = getattr(self._comparison, self._which.value)
        fixed = self._which.value == "fixed"
        columns = ["id", "richness", "z", "before" if fixed else "after"]
        self._list.show("real", frame[columns], "Now two-way" if fixed else "No longer two-way")


class PinnedComparison:
    """Compares the current run with one that the visitor has pinned."""

    def __init__(self, view: View) -> None:
        self._session, self._panel = view.session, ComparisonPanel(view)
        self._pinned: Run | None = None
        self._setting: dict[str, Any] = {}
        self._text = text_block(margin=(2, 10), css_classes=["pinned"])
        pin = pn.widgets.Button(label="Pin this setting", color="primary", margin=(2, 4, 2, 10))
        self._back = pn.widgets.Button(label="Return to the pin", margin=2, disabled=True)
        pin.on_click(self._pin)
        self._back.on_click(self._return)
        self.layout = pn.Column(
            pn.Row(pin, self._back), self._text, self._panel.layout, sizing_mode="stretch_width"
        )
        view.follow(self._draw, "run")

    def _pin(self, event: Any) -> None:
        self._pinned, controls = self._session.run, self._session.controls
        self._setting = {name: getattr(controls, name) for name in _PINNED}
        if self._pinned is not None:
            self._draw()

    def _return(self, event: Any) -> None:
        if self._pinned is not None:
            self._session.controls.param.update(**self._setting)

    def _draw(self) -> None:
        run: Run = self._session.run
        if self._pinned is not None and self._pinned.source is not run.source:
            self._pinned = None
        pinned = self._pinned
        self._back.disabled = pinned is None
        if pinned is None:
            self._text.text = ""
            self._panel.hint(
                "Pin this setting, then move a slider to see what it fixes and breaks."
            )
            return
        setting = setting_text(pinned.groups.linking, 4)
        setting = setting if follows_link_rule(pinned.groups) else "the refined method"
        self._text.text = (
            f"<div class=small>{plain(f'Since {setting}, σ = {pinned.field.sigma:.3g}:')}</div>"
        )
        if pinned.outcomes and run.outcomes:
            self._panel.show(pinned.outcomes, run.outcomes)
        else:
            self._panel.hint(
                f"{len(pinned.groups):,} groups became {len(run.groups):,}. {NO_TRUTH}"
            )
