"""The layout of the Inspect view."""

from typing import Any

import panel as pn

from dashboard.inspect.close_up import CloseUpCard
from dashboard.inspect.comparison import PinnedComparison
from dashboard.inspect.flow import FlowCard
from dashboard.inspect.focus import Focus
from dashboard.inspect.line_of_sight import LineOfSightCard
from dashboard.inspect.lists import WorstLists
from dashboard.inspect.marks import Marks
from dashboard.inspect.pair import PairCard
from dashboard.inspect.reason import ReasonCard
from dashboard.inspect.stability import Stability
from dashboard.inspect.tree import TreeCard
from dashboard.parts.cards import NO_TRUTH, Card, fade_while_stale
from dashboard.parts.island import Island
from dashboard.parts.view import View
from dashboard.sky.sky_map import SkyMap
from dashboard.state.session import Session
from pfof_engine.inspection.case import follows_link_rule

_EMPTY = "Select a group in the list or on the sky map."
_OTHER_METHOD = "This follows the paper's link rule. Choose PFOF at the top of the sidebar."


def _share(flex: str, min_height: str) -> dict[str, str]:
    return {"flex": flex, "min-width": "0", "min-height": min_height}


def _row(flex: str, *cards: tuple[Card, str]) -> pn.Row:
    islands = (Island(card.layout, outer=_share(width, "21em")) for card, width in cards)
    styles = _share(flex, "auto")
    return pn.Row(*islands, sizing_mode="stretch_both", css_classes=["wrap"], styles=styles)


def _column(flex: str, *parts: Any) -> pn.Column:
    styles = _share(flex, "100%") | {"gap": "8px", "height": "auto", "max-height": "none"}
    return pn.Column(*parts, sizing_mode="stretch_both", styles=styles)


class InspectView(View):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._focus = focus = Focus(self)
        stability, marks = Stability(self), Marks(self, focus)
        worst = WorstLists(self, stability)
        pages = {
            "Worst groups": worst.layout,
            "Compare": PinnedComparison(self).layout,
            "Marks": marks.layout,
        }
        tabs = pn.widgets.RadioButtonGroup(
            options=list(pages), margin=0, css_classes=["tabs", "lists"]
        )
        shelf = pn.Column(
            tabs,
            worst.layout,
            css_classes=["card"],
            sizing_mode="stretch_width",
            styles={"min-height": "24em"},
        )
        tabs.param.watch(lambda event: shelf.__setitem__(1, pages[event.new]), "value")

        reason = ReasonCard(focus, stability, session, marks.form).card
        close_up, sight = CloseUpCard(self, focus).card, LineOfSightCard(self, focus).card
        self._flow, tree = FlowCard(self, focus).card, TreeCard(self, focus).card
        pair = PairCard(focus).card
        self._by_link_rule = tree, pair
        self._cards = close_up, sight, self._flow, tree, pair
        # In a later message: a plot that appears as its data change paints old and new at once.
        focus.param.watch(lambda event: session.courier.send(self._show_hints), "glance")
        details = _column(
            "3 1 48.5em",
            Island(reason.layout, sizing_mode="stretch_width", outer=_share("0 0 auto", "0")),
            _row("6 1 0", (close_up, "7 1 21em"), (sight, "4 1 15em"), (self._flow, "3 1 11em")),
            _row("5 1 0", (tree, "1 1 22em"), (pair, "1 1 25em")),
        )
        fade_while_stale(details, [session.finding, focus.glancing])
        fade_while_stale(shelf, [session.finding, worst.task])
        for card in tree, pair:
            fade_while_stale(card.layout, [focus.studying])
        self.layout = pn.Row(
            _column(
                "1 1 26em",
                Island(shelf, sizing_mode="stretch_width", outer=_share("0 0 auto", "0")),
                Island(SkyMap(self).layout, outer=_share("1 1 0", "36em")),
            ),
            details,
            sizing_mode="stretch_both",
            css_classes=["wrap"],
        )

    def _show_hints(self) -> None:
        glance = self._focus.glance
        hints = dict.fromkeys(self._cards, _EMPTY if glance is None else "")
        if glance is not None and glance.flow is None:
            hints[self._flow] = NO_TRUTH
        if glance is not None and not follows_link_rule(glance.case.groups):
            hints |= dict.fromkeys(self._by_link_rule, _OTHER_METHOD)
        for card, hint in hints.items():
            card.hint(hint)
