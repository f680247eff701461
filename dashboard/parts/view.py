"""The base of every tab."""

from collections.abc import Callable
from typing import Any, ClassVar

import panel as pn

from dashboard.state.session import Session


class View:
    """Builds its plots once, in `__init__`, and redraws them only while it is on the screen."""

    shows_controls: ClassVar[bool] = True
    """Whether the sliders stand beside it."""
    layout: pn.viewable.Viewable

    def __init__(self, session: Session) -> None:
        self.session, self.controls = session, session.controls
        self._visible = False
        self._due: dict[Callable[[], None], None] = {}

    def follow(self, draw: Callable[[], None], *names: str) -> None:
        """Call `draw()` at first, and whenever one of the session's or controls' `names` changes.

        It is not called before there is a run, and waits while the view is hidden.
        """

        def on_change(*events: Any) -> None:
            self._due[draw] = None
            self.catch_up()

        self.session.param.watch(on_change, [n for n in names if n in self.session.param])
        self.controls.param.watch(on_change, [n for n in names if n not in self.session.param])
        self._due[draw] = None

    def set_visible(self, visible: bool) -> None:
        self._visible = visible
        self.catch_up()

    def catch_up(self) -> None:
        """Make the drawings that are due."""
        while self._visible and self.session.run is not None and self._due:
            draw = next(iter(self._due))
            del self._due[draw]
            draw()
