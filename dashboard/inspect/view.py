"""The layout of the Inspect view."""

from typing import Any

import panel as pn

from dashboard.inspect.comparison import PinnedComparison
from dashboard.inspect.flow import FlowCard
from dashboard.inspect.focus import Focus
from dashboard.inspect.galaxies import CloseUpCard, LineOfSightCard
from dashboard.inspect.lists import WorstLists
from dashboard.inspect.marks import Marks
from dashboard.inspect.pair import PairCard
from dashboard.inspect.reason import ReasonCard
from dashboard.inspect.stability import Stability
from dashboard.inspect.tree import TreeCard
from dashboard.parts.cards import NO_TRUTH, Card, fade_while_stale
from dashboard.parts.view import View
from dashboard.sky.sky_map import SkyMap
from dashboard.state.session import Session

_EMPTY = "Select a group in the list or on the sky map."


def _flexible(layout: Any, flex: str, min_height: str = "0") -> Any:
    layout.styles = {**layout.styles, "flex": flex, "min-width": "0", "min-height": min_height}
    return layout


def _row(flex: str, *cards: tuple[Card, str]) -> pn.Row:
    layouts = (_flexible(card.layout, share, "21em") for card, share in cards)
    row = pn.Row(*layouts, sizing_mode="stretch_both", css_classes=["wrap"])
    return _flexible(row, flex, "auto")


def _column(flex: str, *parts: Any) -> pn.Column:
    return _flexible(
        pn.Column(*parts, sizing_mode="stretch_both", styles={"gap": "8px"}), flex, "60em"
    )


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
        shelf = pn.Column(tabs, worst.layout, css_classes=["card"], sizing_mode="stretch_width")
        tabs.param.watch(lambda event: shelf.__setitem__(1, pages[event.new]), "value")
        fade_while_stale(shelf, [session.finding, worst.task])

        reason = ReasonCard(focus, stability, session, marks.form).card
        close_up, sight = CloseUpCard(self, focus).card, LineOfSightCard(self, focus).card
        self._flow, tree = FlowCard(self, focus).card, TreeCard(self, focus).card
        pair = PairCard(focus).card
        self._cards = close_up, sight, self._flow, tree, pair
        focus.param.watch(self._show_hints, "glance")
        self.layout = pn.Row(
            _column(
                "1 1 28em",
                _flexible(shelf, "0 0 auto", "24em"),
                _flexible(SkyMap(self).layout, "1 1 0", "36em"),
            ),
            _column(
                "3 1 56em",
                _flexible(reason.layout, "0 0 18em"),
                _row(
                    "6 1 0", (close_up, "7 1 23em"), (sight, "4 1 15em"), (self._flow, "3 1 13em")
                ),
                _row("5 1 0", (tree, "1 1 24em"), (pair, "1 1 26em")),
            ),
            sizing_mode="stretch_both",
            css_classes=["wrap"],
        )

    def _show_hints(self, event: Any) -> None:
        glance = self._focus.glance
        for card in self._cards:
            lacks_truth = card is self._flow and glance is not None and glance.flow is None
            card.hint(_EMPTY if glance is None else NO_TRUTH if lacks_truth else "")
