"""The layout of the Methods view, and its table of scores."""

from typing import Any

import panel as pn

from dashboard.inspect.comparison import ComparisonPanel
from dashboard.methods.charts import PFOF, REFINED, CalibrationCard, TradeOffCard
from dashboard.methods.contest import Contest, Standing
from dashboard.methods.twins import Twins
from dashboard.parts.cards import NO_TRUTH, Card, fade_while_stale
from dashboard.parts.inputs import bound
from dashboard.parts.legend import key
from dashboard.parts.text import SCORE_TITLES, number, plain, setting_text, text_block
from dashboard.parts.view import View
from dashboard.state.learning import stored_model, training_mock
from dashboard.state.session import Session

_CSS = """
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
td, th { text-align: right; padding: 1px 0 1px 10px; white-space: nowrap; }
th { font-weight: 400; }
td { font-size: 1.25em; font-weight: 600; }
th[scope=row] { text-align: left; padding: 0; white-space: normal; }
@media (max-width: 1300px) {
  th { white-space: normal; vertical-align: bottom; }
  th[scope=row] .small { display: block; }
}
@media (max-width: 900px) { .n_found, .n_broken, .n_swallowed { display: none; } }
"""
_ABOUT = "The refined finder fits halo profiles in place of links. It is not the paper's method."
_WAITING = "Waiting for the refined finder."


def _row(name: str, sign: str, colour: str, setting: str, scores: Any) -> str:
    cells = "".join(
        f"<td class={c}>{number(getattr(scores, c), ',.0f' if c.startswith('n_') else '.3f')}</td>"
        for c in SCORE_TITLES
    )
    head = f"<b>{key(sign, colour, name)}</b> <span class=small>{plain(setting)}</span>"
    return f"<tr class={name.lower()}><th scope=row>{head}</th>{cells}</tr>"


def _table(standing: Standing) -> str:
    pfof = standing.rivals.pfof
    heads = "".join(
        f"<th class='small muted {c}'>{label}</th>" for c, label in SCORE_TITLES.items()
    )
    rows = _row("PFOF", "■", PFOF, setting_text(pfof.groups.linking), pfof.scores)
    rows += _row(
        "Refined", "●", REFINED, f"reliability ≥\xa0{standing.cut:.2f}", standing.refined.scores
    )
    return f"<table><tr><td></td>{heads}</tr>{rows}</table>"


def _grid(*cards: Card) -> pn.Row:
    """Three across on a desk, and fewer on a tablet."""
    for card in cards:
        card.layout.styles = {"min-width": "0"}
    styles = {
        "display": "grid",
        "grid-template-columns": "repeat(auto-fit, minmax(max(26em, 30%), 1fr))",
        "grid-auto-rows": "minmax(27em, 1fr)",
        "gap": "8px",
    }
    return pn.Row(*(card.layout for card in cards), sizing_mode="stretch_both", styles=styles)


class MethodsView(View):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._contest = contest = Contest(self)
        self._status = text_block(css_classes=["methods-status"], styles={"flex": "1 1 30em"})
        self._scores = text_block(css=_CSS, css_classes=["methods-scores"], margin=(2, 10, 6, 10))
        fade_while_stale(self._scores, [contest.learning])
        baselines = {"PFOF at its optimum": True, "at the sliders": False}
        baseline = bound(pn.widgets.RadioButtonGroup, contest, "at_optimum", options=baselines)
        wide: dict[str, Any] = {"sizing_mode": "stretch_width"}
        bar = pn.Row(self._status, baseline, css_classes=["bar"], margin=(6, 10, 0, 10), **wide)

        self._comparison = ComparisonPanel(self, "method-changes", rows=5)
        changes = Card(
            "changes", "From PFOF to refined", self._comparison.layout, tasks=[contest.learning]
        )
        self._compared = [*Twins(self, contest).cards, changes, TradeOffCard(self, contest).card]
        self._checked = [CalibrationCard(contest, n).card for n in ("reliability", "membership")]
        self.layout = pn.Column(
            pn.Column(bar, self._scores, css_classes=["card"], **wide),
            _grid(*self._compared, *self._checked),
            sizing_mode="stretch_both",
            styles={"gap": "8px"},
        )
        contest.param.watch(self._on_standing, "standing")
        contest.param.watch(self._describe, ["standing", "check"])
        contest.learning.param.watch(self._describe, ["busy", "progress", "error"])
        for task in (contest.checking, session.finding):
            task.param.watch(self._describe, "error")
        self.follow(self._describe, "run")
        self._describe()

    def _on_standing(self, event: Any) -> None:
        standing: Standing | None = event.new
        self._scores.text = _table(standing) if standing else ""
        if standing:
            self._comparison.show(standing.rivals.pfof, standing.refined)

    def _describe(self, *events: Any) -> None:
        contest, run = self._contest, self.session.run
        problem = NO_TRUTH if run and run.outcomes is None else contest.learning.error
        problem = problem if run else self.session.finding.error
        if problem:
            said = f"<span class=warning>{plain(problem)}</span>"
        elif contest.learning.busy or contest.standing is None:
            fraction, step = contest.learning.progress
            said = f"{plain(step or 'Learning from real groups')}… {fraction:.0%}"
        else:
            said = plain(self._provenance(contest.standing))
        self._status.text = (
            f"<div class=small style='min-height:2.6em'>{_ABOUT} "
            f"<span class=muted>{said}</span></div>"
        )
        hint = "Nothing to compare: see above." if problem else "" if contest.standing else _WAITING
        for card in self._compared:
            card.hint(hint)
        pending = "" if contest.check else "Testing on held-out sky…"
        for card in self._checked:
            card.hint(hint or contest.checking.error or pending)

    def _provenance(self, standing: Standing) -> str:
        run, check = standing.rivals.run, self._contest.check
        if run.source.is_mock:
            mock = training_mock(run.source.origin)
            said = f"It learned from another mock ({mock.area:g} deg², seed {mock.seed})."
        elif stored_model(run.source, run.field):
            said = "It has the recipe's model: if that was fitted here, all below is optimistic."
        else:
            said = "It learned from these real groups, so the scores below are optimistic."
            if check and check.held_out and not self._contest.checking.busy:
                said += f" On held-out sky it has g̃₁ = {check.held_out.text('g1_tilde')}."
        if standing.rivals.at_optimum:
            said += " PFOF is at the best cell of this field's heat map."
        elif self._contest.at_optimum:
            said += " The heat map has no optimum, so PFOF is at the sliders."
        limits = run.limits
        return f"{said} N ≥ {limits.min_richness}; partners ≥ {limits.min_partner_richness}."
