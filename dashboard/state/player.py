"""Animation of the controls, paced by the finder."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
import param

from dashboard.state.session import Session

Frame = dict[str, Any]
"""Values for some of the controls."""

_FRAME_MS, _WAIT_MS = 220, 40


def glide(steps: int, **ends: tuple[float, float]) -> list[Frame]:
    """Return frames that take each named control from one value to another, in equal ratios."""
    paths = {name: np.geomspace(*pair, steps) for name, pair in ends.items()}
    return [{name: float(f"{path[k]:.3g}") for name, path in paths.items()} for k in range(steps)]


class Player(param.Parameterized):
    """Shows each frame's groups before it moves on. Any other change of the controls stops it."""

    playing = param.Boolean(False)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._frames: Iterator[Frame] | None = None
        self._moving = False
        session.controls.param.watch(self._interrupt, ["b_p", "b_z", "p_th", "sigma"])

    def play(self, frames: Iterable[Frame]) -> None:
        self._frames, self.playing = iter(frames), True
        self._session.courier.send(partial(self._advance, self._frames))

    def stop(self) -> None:
        self._frames, self.playing = None, False

    def _interrupt(self, *events: Any) -> None:
        if not self._moving:
            self.stop()

    def _advance(self, frames: Iterator[Frame]) -> None:
        if frames is not self._frames:
            return
        session, pause = self._session, _WAIT_MS
        if not session.finding.running:
            if (frame := next(frames, None)) is None:
                self.stop()
                return
            self._moving, pause = True, _FRAME_MS
            try:
                session.controls.param.update(**frame)
            finally:
                self._moving = False
        session.courier.send_later(partial(self._advance, frames), pause)
