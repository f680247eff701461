"""The sidebar's buttons: presets, play and reset."""

from functools import partial
from typing import Any

import panel as pn

from dashboard.parts.text import plain, text_block
from dashboard.state.player import Frame, Player, glide
from dashboard.state.presets import REGIMES, Regime, defaults
from dashboard.state.session import Session

_FILMS = {
    "b_p": ("▶ Play bₚ", glide(36, b_p=(0.005, 0.25))),
    "sigma": ("▶ Play σ", glide(36, sigma=(1e-4, 0.2))),
}


def _button(label: str, action: Any) -> pn.widgets.Button:
    return pn.widgets.Button(
        label=label,
        on_click=lambda event: action(),
        margin=0,
        sizing_mode="stretch_width",
        styles={"flex": "1 1 auto", "width": "auto"},
        stylesheets=[".bk-btn{padding:3px 2px!important}"],
    )


def _row(*buttons: Any) -> pn.Row:
    return pn.Row(*buttons, margin=(3, 12), styles={"gap": "4px"}, sizing_mode="stretch_width")


class Shortcuts:
    def __init__(self, session: Session) -> None:
        self._session, self._controls = session, session.controls
        self._player, self._film = Player(session), ""
        self._paused_at: tuple[str, float] | None = None
        self._home: Frame = {}
        self._presets = {
            name: _button(name, partial(self._choose, regime)) for name, regime in REGIMES.items()
        }
        self._plays = {
            name: _button(label, partial(self._toggle, name)) for name, (label, _) in _FILMS.items()
        }
        self._note = text_block(margin=(0, 12))
        self.layout = pn.Column(
            _row(*self._presets.values()),
            self._note,
            _row(*self._plays.values(), _button("Reset", self._reset)),
            css_classes=["shortcuts"],
            sizing_mode="stretch_width",
            margin=(0, 0, 6, 0),
        )
        self._controls.param.watch(self._show, list(Regime._fields))
        self._player.param.watch(self._show, "playing")
        session.param.watch(self._on_source, "source")
        self._show()

    def _on_source(self, event: Any) -> None:
        self._player.stop()
        self._show()

    def _show(self, *events: Any) -> None:
        own = self._session.source
        for name, button in self._presets.items():
            chosen = own is None and REGIMES[name].holds(self._controls)
            button.param.update(disabled=own is not None, color="primary" if chosen else "default")
        for name, button in self._plays.items():
            playing = self._player.playing and name == self._film
            button.label = "❚❚ Pause" if playing else _FILMS[name][0]
        self._plays["sigma"].disabled = own is not None and own.errors.mode == "tabulated"
        errors = ", ".join(f"{regime.sigma:g}" for regime in REGIMES.values())
        note = "Presets are tuned on the mock only." if own else f"σ = {errors}, each well tuned."
        self._note.text = f"<div class='small muted'>{plain(note)}</div>"

    def _choose(self, regime: Regime) -> None:
        self._player.stop()
        self._controls.param.update(**regime._asdict())

    def _toggle(self, name: str) -> None:
        """Pause; go on from a pause; or run through the slider once and come back."""
        now = getattr(self._controls, name)
        if self._player.playing and name == self._film:
            self._paused_at = name, now
            self._player.stop()
            return
        frames = _FILMS[name][1]
        if self._paused_at == (name, now):
            frames = [frame for frame in frames if frame[name] > now]
        else:
            self._home = {name: now}
        self._film, self._paused_at = name, None
        self._player.play([*frames, self._home])
        self._show()

    def _reset(self) -> None:
        session = self._session
        self._player.stop()
        session.selection = None
        with pn.io.hold():
            self._controls.param.update(**defaults())
            if session.source is not None:
                session.open(session.source)
