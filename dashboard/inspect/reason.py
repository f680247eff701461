"""The selected group's verdict, its reasons, and buttons that end them."""

from typing import Any

import panel as pn

from dashboard.inspect.focus import Focus, Glance, Study
from dashboard.inspect.stability import Stability
from dashboard.parts.cards import Card, fade
from dashboard.parts.text import plain, text_block
from dashboard.parts.theme import OUTCOME_COLOURS
from dashboard.state.session import Session
from pfof_engine import Linking
from pfof_engine.inspection.thresholds import Pair, Reason

_PICK = "Choose a row of the list, or click a circle on the sky map."
_GONE = (
    "The selected found group does not exist at this setting. Move the sliders back, choose a row "
    "of the list, or click a circle on the sky map."
)
_DISABLED = ".bk-btn[disabled] { opacity: 0.3 !important; }"


def _label(reason: Reason) -> str:
    if len(reason.real) == 2:
        return "real {} + {}".format(*reason.real)
    if len(reason.pieces) > 2:
        return f"all {len(reason.pieces)} pieces"
    return "found {} + {}".format(*reason.pieces) if reason.pieces else "incomplete"


class _Line:
    """A sentence, a button that shows its pair and, for a threshold, one that applies it."""

    def __init__(self, focus: Focus, name: str, show: str, apply: str | None = None) -> None:
        self._focus = focus
        self._pair: Pair | None = None
        self._setting: Linking | None = None
        self._text = text_block(align="center", styles={"flex": "1 1 0", "min-width": "0"})
        size = {"margin": (1, 0, 1, 6), "align": "center", "disabled": True}
        self._show = pn.widgets.Button(label=show, **size)
        self._apply = pn.widgets.Button(
            label=apply or "", color="primary", width=84, stylesheets=[_DISABLED], **size
        )
        self._show.on_click(self._show_pair)
        self._apply.on_click(self._apply_setting)
        buttons = [self._show, self._apply] if apply else [self._show]
        self.layout = pn.Row(
            self._text, *buttons, css_classes=[name], sizing_mode="stretch_width", margin=(0, 10)
        )

    def set(self, html: str = "", pair: Pair | None = None, setting: Linking | None = None) -> None:
        self._pair, self._setting = pair, setting
        self.say(html)
        self._show.disabled, self._apply.disabled = pair is None, setting is None

    def say(self, html: str) -> None:
        style = "min-height:2.6em;align-content:center"
        self._text.text = f"<div class=small style='{style}'>{html}</div>"

    def _show_pair(self, event: Any) -> None:
        if self._pair and self._focus.study:
            self._focus.choose_pair(self._pair)
            self._focus.param.trigger("find_pair")

    def _apply_setting(self, event: Any) -> None:
        if self._setting and self._pair and self._focus.study:
            self._focus.choose_pair(self._pair)
            self._focus.apply(self._setting)


class ReasonCard:
    def __init__(
        self, focus: Focus, stability: Stability, session: Session, footer: list[Any]
    ) -> None:
        self._focus, self._stability, self._session = focus, stability, session
        self._drawn: Study | None = None
        self._summary = text_block(margin=(0, 10), css_classes=["summary"], styles={"flex": "none"})
        self._why = _Line(focus, "why", "Nearest miss")
        self._b_p = _Line(focus, "along-b_p", "Show link", "Apply bₚ")
        self._p_th = _Line(focus, "along-p_th", "Show link", "Apply Pₜₕ")
        self._choice = pn.widgets.Select(
            margin=0, width=210, css_classes=["reasons"], disabled=True
        )
        self._choice.param.watch(self._on_choice, "value")
        self._undo = pn.widgets.Button(label="Undo apply", margin=(0, 0, 0, 6), disabled=True)
        self._undo.on_click(lambda event: focus.undo())
        lines = (line.layout for line in (self._why, self._b_p, self._p_th))
        self._lines = pn.Column(*lines, sizing_mode="stretch_width", styles={"flex": "none"})
        self.card = Card(
            "reason",
            "Group",
            # A least height, so that most groups leave the plots below where they are.
            pn.Column(
                self._summary,
                self._lines,
                sizing_mode="stretch_width",
                styles={"min-height": "12.2em"},
            ),
            pn.Row(
                *footer,
                self._undo,
                css_classes=["bar", "mark"],
                styles={"gap": "4px"},
                sizing_mode="stretch_width",
                margin=(3, 10, 8, 10),
            ),
            tools=[self._choice],
            sizing_mode="stretch_width",
        )
        focus.param.watch(self._draw_group, "glance")
        focus.param.watch(self._draw_reasons, ["glance", "study"])
        focus.param.watch(
            lambda event: setattr(self._undo, "disabled", event.new is None), "before"
        )
        stability.param.watch(self._draw_group, "table")
        for task in focus.glancing, focus.studying:
            task.param.watch(self._draw_reasons, ["busy", "error"])

    def _draw_group(self, *events: Any) -> None:
        glance: Glance | None = self._focus.glance
        if glance is None:
            self.card.retitle("No group selected")
            self._summary.text = plain(_PICK if self._session.selection is None else _GONE)
            return
        case, badge = glance.case, ""
        if case.outcomes is not None:
            style = f"border-bottom:3px solid {OUTCOME_COLOURS[case.outcome]}"
            badge = f": <span class=verdict style='{style}'>{case.verdict}</span>"
        z = case.circle.z
        if case.kind == "real" and case.groups is self._session.run.groups:
            z = self._session.run.source.halos.circles.z[case.place(case.id)]  # the true one
        facts = f"{len(case.members):,} members, z = {z:.3f}"
        self.card.retitle(case.name.capitalize() + badge, facts)
        said = f"{glance.summary} {self._stability.sentence(case)}"
        self._summary.text = f"<div class=small style='min-height:2.6em'>{plain(said)}</div>"

    def _reasons(self) -> list[Reason]:
        return self._focus.study.explanation.reasons if self._focus.study else []

    def _draw_reasons(self, *events: Any) -> None:
        focus, reasons = self._focus, self._reasons()
        if focus.study is not None and focus.study is self._drawn:
            return
        self._drawn, failed = None, focus.glancing.error or focus.studying.error
        # Until the next study comes, the last one's lines fade and take no clicks.
        is_due = focus.study is None and focus.glance is not None and not failed
        fade(self._lines, is_due)
        self._lines.styles = self._lines.styles | {"pointer-events": "none" if is_due else "auto"}
        if is_due:
            if focus.studying.busy:
                self._why.say("Working out the critical values…")
            return
        labels = [f"{k}/{len(reasons)}: {_label(r)}" for k, r in enumerate(reasons, 1)]
        options = {label: k for k, label in enumerate(labels or ["no critical values"])}
        self._choice.param.update(options=options, value=0, disabled=len(reasons) < 2)
        self._draw_reason()
        self._drawn = focus.study

    def _on_choice(self, event: Any) -> None:
        if self._drawn is not None:  # the visitor's choice, not a new study's first reason
            self._draw_reason()
            self._focus.release_pair()
            self._focus.suggest_pair(event.new)

    def _draw_reason(self) -> None:
        if not (reasons := self._reasons()):
            self._why.set(f"<span class=muted>{plain(self._no_reason())}</span>")
            self._b_p.set()
            self._p_th.set()
            return
        reason = reasons[self._choice.value or 0]
        rest = plain(f"{reason.why} {self._focus.study.explanation.note}")
        self._why.set(f"<b>{plain(reason.headline)}</b> {rest}", reason.near_miss)
        for line, threshold in (self._b_p, reason.b_p), (self._p_th, reason.p_th):
            line.set(plain(threshold.sentence), threshold.link, threshold.setting)

    def _no_reason(self) -> str:
        focus = self._focus
        if error := focus.glancing.error or focus.studying.error:
            return error
        if focus.study is None:
            return ""
        if focus.study.explanation.note or focus.study.case.outcomes is None:
            return (
                focus.study.explanation.note or "The merge tree shows where it would split or grow."
            )
        return "No real group is merged or in pieces here. The merge tree shows how b_p changes it."
