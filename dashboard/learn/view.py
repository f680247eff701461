"""The Learn view: one lesson's words beside its plots."""

from typing import Any

import panel as pn
from latex2mathml.converter import convert

from dashboard.explore.scoreboard import Scoreboard
from dashboard.learn.chain import FriendsOfFriends
from dashboard.learn.challenge import Challenge
from dashboard.learn.errors import PhotoZ
from dashboard.learn.lengths import TooLong, TooShort
from dashboard.learn.lesson import PROSE_CSS, Lesson, prose
from dashboard.learn.link import OneLink
from dashboard.learn.scores import Scoring
from dashboard.learn.subset import WithoutTruth
from dashboard.learn.valley import Valley
from dashboard.parts.cards import fade_while_stale
from dashboard.parts.text import SYMBOLS, plain, text_block
from dashboard.parts.view import View
from dashboard.state.player import Player
from dashboard.state.presets import defaults
from dashboard.state.results import Source
from dashboard.state.session import Session

_COURSE = OneLink, FriendsOfFriends, TooShort, TooLong, PhotoZ, Scoring, Valley, WithoutTruth
LESSONS: dict[int, type[Lesson]] = dict(enumerate((*_COURSE, Challenge), start=1))
_WIDE: dict[str, Any] = {"sizing_mode": "stretch_width"}
_MENU_CSS = """
.bk-btn-group { flex-wrap: wrap; gap: 2px; height: auto; }
.bk-btn { flex: 1 1 auto; height: auto !important; padding: 4px 6px !important; }
.bk-btn:not(.bk-active) { background: var(--card) !important; }
.bk-active { background: var(--accent) !important; color: var(--card) !important; }
.bk-btn { box-shadow: none !important; }
"""
_TABLET_CSS = "@media (max-width: 900px) { :host { min-height: 54em !important; } }"
# On a small screen, or in large type, what a button brings up may lie below the edge.
_SCROLL = "setTimeout(() => Bokeh.index.find_one(part)?.el.scrollIntoView({block: 'nearest'}), 150)"


def _button(label: str, action: Any, **options: Any) -> pn.widgets.Button:
    return pn.widgets.Button(label=label, margin=0, on_click=lambda event: action(), **options)


def _numbered(number: int, name: str) -> str:
    return name if LESSONS[number] is Challenge else f"{number}. {name}"


def _introduction(number: int, lesson: Lesson) -> str:
    title = "–".join(SYMBOLS.get(part, plain(part)) for part in lesson.title.split("–"))
    equations = "".join(convert(latex, display="block") for latex in lesson.equations)
    return (
        f"<h2>{_numbered(number, title)}</h2><div class=question>{prose(lesson.question)}</div>"
        f"{prose(lesson.idea)}{equations}"
    )


class LearnView(View):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._lessons: dict[int, Lesson] = {}
        self._answers: dict[int, pn.Column] = {}
        self._set_aside: tuple[Source, dict[str, Any]] | None = None
        self._player = Player(session)

        numbers = {_numbered(k, kind.label): k for k, kind in LESSONS.items()}
        self._menu = pn.widgets.RadioButtonGroup(
            options=numbers,
            value=self.controls.lesson,
            margin=0,
            css_classes=["lessons"],
            stylesheets=[_MENU_CSS],
            **_WIDE,
        )
        self._menu.param.watch(lambda event: self._go_to(event.new), "value")
        self._words = text_block(css=PROSE_CSS, css_classes=["words"])
        self._attempt = text_block(css=PROSE_CSS)
        self._show = _button("Show me", self._demonstrate, color="primary")
        self._reveal = _button("Answer", lambda: self._open(not self._lesson.is_open))
        self._next = _button("Next →", lambda: self._go_to(self.controls.lesson + 1))
        self._back = _button("Back to my catalog", self._leave_mock, visible=False)
        self._answer = pn.Column(css_classes=["answer"], visible=False, **_WIDE)
        self._answer.styles = {"border-left": "3px solid var(--accent)", "padding": "0 0 6px 10px"}
        buttons = self._show, self._reveal, _button("Start over", self._begin), self._next
        text = pn.Column(
            self._words,
            self._attempt,
            pn.Row(*buttons, self._back, css_classes=["wrap"], margin=(6, 0), **_WIDE),
            self._answer,
            css_classes=["card", "lesson", "scrolls"],
            styles={"flex": "3 1 23em", "padding": "10px 14px", "gap": "4px", "min-width": "0"},
            **_WIDE,
        )
        self._plots = pn.Column(
            sizing_mode="stretch_both",
            stylesheets=[_TABLET_CSS],
            styles={
                "flex": "5 1 29em",
                "min-width": "0",
                "min-height": "38em",
                "max-height": "calc(100vh - 6em)",
            },
        )
        self._show.js_on_click(args={"part": self._plots}, code=_SCROLL)
        self._answer.jscallback(args={"part": self._answer}, visible=_SCROLL)
        self._words.jscallback(args={"part": self._words}, text=_SCROLL)
        self._scores = Scoreboard(self).layout
        self._course = pn.Column(
            self._menu,
            self._scores,
            pn.Row(text, self._plots, sizing_mode="stretch_both", css_classes=["wrap"]),
            sizing_mode="stretch_both",
            styles={"gap": "8px"},
        )
        self._offer_text = text_block(css=PROSE_CSS)
        self._offer = pn.Column(
            self._offer_text,
            _button("Switch to the mock", self._use_mock, color="primary"),
            css_classes=["card", "offer"],
            styles={"padding": "18px", "gap": "12px", "max-width": "44em"},
            **_WIDE,
        )
        self.layout = pn.Column(self._offer, self._course, sizing_mode="stretch_both")

        self.controls.param.watch(self._arrange, "lesson")
        session.param.watch(self._arrange, "source")
        self._player.param.watch(self._label_buttons, "playing")
        self._arrange()
        # Settings that came from a link, or from another view, are not ours to overwrite.
        if session.source is None and defaults().items() <= self.controls.param.values().items():
            self._begin()

    @property
    def _lesson(self) -> Lesson:
        number = self.controls.lesson
        if number not in self._lessons:
            lesson = self._lessons[number] = LESSONS[number](self.session)
            self._answers[number] = pn.Column(lesson.answer, **_WIDE)
            fade_while_stale(self._answers[number], lesson.tasks)
        return self._lessons[number]

    def set_visible(self, visible: bool) -> None:
        super().set_visible(visible)
        self._wake()

    def catch_up(self) -> None:
        super().catch_up()
        self._lesson.catch_up()

    def _wake(self) -> None:
        """Let only the lesson in sight compute."""
        self._player.stop()
        current = self._lesson if self._visible and self.session.source is None else None
        for lesson in self._lessons.values():
            lesson.set_visible(lesson is current)

    def _arrange(self, *events: Any) -> None:
        own, number, lesson = self.session.source, self.controls.lesson, self._lesson
        self._offer.visible, self._course.visible = own is not None, own is None
        if own is not None:
            self._offer_text.text = (
                "<h2>The lessons use the mock</h2><p>They compare what the finder finds with the "
                f"truth, which only a simulation knows. <b>{plain(own.name)}</b> and its settings "
                "are kept, and a button beside the lesson brings them back.</p>"
            )
        self._menu.value = number
        self._words.text = _introduction(number, lesson)
        self._attempt.text = prose(f"*Try it.* {lesson.attempt}")
        self._scores.visible = lesson.shows_scores
        self._next.disabled = number == len(LESSONS)
        self._back.visible = self._set_aside is not None
        self._plots[:], self._answer[:] = [lesson.layout], [self._answers[number]]
        self._open(False)
        self._wake()

    def _label_buttons(self, *events: Any) -> None:
        self._show.label = "Stop" if self._player.playing else "Show me"
        self._reveal.label = "Hide answer" if self._lesson.is_open else "Answer"

    def _open(self, is_open: bool) -> None:
        self._lesson.open(is_open)
        self._answer.visible = is_open
        self._label_buttons()

    def _go_to(self, number: int) -> None:
        if number != self.controls.lesson and number in LESSONS:
            with pn.io.hold():
                self.controls.lesson = number
                self._begin()

    def _begin(self) -> None:
        self._player.stop()
        self._open(False)
        self._lesson.begin()

    def _demonstrate(self) -> None:
        if self._player.playing:
            self._player.stop()
            return
        if isinstance(self._lesson, Challenge):
            self._open(True)
        self._player.play(self._lesson.demonstrate())

    def _use_mock(self) -> None:
        settings = {name: getattr(self.controls, name) for name in defaults()}
        self._set_aside = self.session.source, settings
        self.session.open(None)
        self._begin()

    def _leave_mock(self) -> None:
        assert self._set_aside is not None
        (source, settings), self._set_aside = self._set_aside, None
        self.session.open(source, self.controls.linking)
        self.controls.param.update(**settings)
