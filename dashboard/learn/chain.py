"""Lesson: friends of friends, on galaxies that can be dragged."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import panel as pn
from bokeh.events import Tap
from bokeh.models import ColumnDataSource, PointDrawTool

from dashboard.learn.charts import square_plot, stack
from dashboard.learn.lesson import Lesson
from dashboard.parts.cards import Card
from dashboard.parts.legend import Caption, key
from dashboard.parts.plots import empty_source
from dashboard.parts.pointing import nearest
from dashboard.parts.theme import BLUE, NEUTRAL, ORANGE
from dashboard.state.player import Frame
from dashboard.state.presets import Regime
from dashboard.state.results import Run
from dashboard.state.session import Session
from pfof_engine.teaching.toy import BRIDGE, MEAN_SEPARATION, POSITIONS, Chain, grow_chain

_HALF = 1.6, 1.2
_ASIDE = 0.0, -0.42  # where the bridge touches nothing
_KEYS = key("●", BLUE, "in the group"), key("●", ORANGE, "just added"), key("●", NEUTRAL, "outside")
_FRAMES_PER_STEP = 3


class FriendsOfFriends(Lesson):
    label = "Chains"
    title = "Friends of friends"
    question = "Links are short. How can a group be many times wider than one link?"
    idea = """Start from any galaxy. Add its friends, then their friends, and stop when nobody is
        new. That is one group, and you get the same one from any of its members.

        These galaxies all have one exact redshift, so only b_p matters: two are friends when
        their discs touch."""
    attempt = """Drag the galaxy in the middle away, or press “Move the bridge”. How many members
        does the group lose? Click a galaxy to grow the chain from there."""
    start = Regime(sigma=0, b_p=0.06, b_z=1.7, p_th=0.5)._asdict()
    shows_scores = False

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._positions, self._first, self._step = POSITIONS.copy(), 0, 0
        self._chain: Chain | None = None
        self._galaxies = ColumnDataSource(self._columns(), name="toy galaxies")
        self._links = empty_source("toy links", "x0", "y0", "x1", "y1", "colour", "width")
        self._plot = plot = square_plot("toy", "x (h⁻¹ Mpc)", "y (h⁻¹ Mpc)", _HALF)
        shared = {"source": self._galaxies, "color": "colour"}
        self._discs = plot.circle("x", "y", 0.1, fill_alpha=0.12, line_alpha=0.3, **shared)
        plot.segment("x0", "y0", "x1", "y1", source=self._links, color="colour", line_width="width")
        dots = plot.scatter("x", "y", size=20, **shared)
        centred = {"text_align": "center", "text_baseline": "middle", "text_font_size": "12px"}
        steps = plot.text("x", "y", "step", source=self._galaxies, color="black", **centred)
        for renderer in self._discs, dots, steps:
            renderer.update(selection_glyph=None, nonselection_glyph=None)
        drag = PointDrawTool(renderers=[dots], add=False, visible=False)
        plot.add_tools(drag)
        plot.toolbar.active_drag = drag
        plot.on_event(Tap, self._on_tap)
        self._galaxies.on_change("data", self._on_drag)

        self._caption = Caption()
        tools = [
            pn.widgets.Button(label=label, margin=0, on_click=action)
            for label, action in (("Next step", self._next), ("Move the bridge", self._move_bridge))
        ]
        card = Card(
            "toy", "A patch of sky", plot, self._caption.layout, tools=tools, tasks=[self.task]
        )
        self.layout = stack((card.layout, 4))

    def _columns(self) -> dict[str, list[Any]]:
        x, y = self._positions.tolist()
        return {"x": x, "y": y, "colour": [NEUTRAL] * len(x), "step": [""] * len(x)}

    def begin(self) -> None:
        self._first, self._step = 0, 0
        self._place(POSITIONS.copy())
        super().begin()

    def demonstrate(self) -> Iterator[Frame]:
        """Grow the chain among the galaxies as they stand."""
        self._step = 0
        while True:
            self._paint()
            yield from [{}] * _FRAMES_PER_STEP
            if self._chain is None or self._step >= self._chain.n_steps:
                return
            self._step += 1

    def _place(self, positions: np.ndarray) -> None:
        self._positions = positions
        self._galaxies.data = self._columns()
        self.refresh()

    def _on_drag(self, attribute: str, old: Any, new: Any) -> None:
        moved = np.array([new["x"], new["y"]], float)
        if not np.array_equal(moved, self._positions):
            whole = moved.shape == POSITIONS.shape  # the drag tool can also delete
            limit = 2 * max(_HALF)
            self._place(moved.clip(-limit, limit) if whole else self._positions)

    def _move_bridge(self, event: Any) -> None:
        positions = self._positions.copy()
        at_home = np.array_equal(positions[:, BRIDGE], POSITIONS[:, BRIDGE])
        positions[:, BRIDGE] = _ASIDE if at_home else POSITIONS[:, BRIDGE]
        self._place(positions)

    def _on_tap(self, event: Tap) -> None:
        self._galaxies.selected.indices = []  # or the next drag would take this one along
        if (row := nearest(self._plot, event, self._positions)) is not None:
            self._first, self._step = row, 0
            self.refresh()

    def _next(self, event: Any) -> None:
        if self._chain is not None:
            self._step = 0 if self._step >= self._chain.n_steps else self._step + 1
            self._paint()

    def study(self, run: Run) -> Chain:
        x, y = self._positions
        return grow_chain(x, y, run.groups.linking.b_p, self._first)

    def draw(self, run: Run, chain: Chain) -> str:
        if self._chain is not None and 0 < self._chain.n_steps <= self._step:
            self._step = chain.n_steps  # a finished chain stays finished
        self._chain, l_p = chain, run.groups.linking.b_p * MEAN_SEPARATION
        self._discs.glyph.radius = l_p / 2
        self._paint()
        size, sizes = np.isfinite(chain.step).sum(), chain.richness[chain.richness > 1]
        steps = f"{chain.n_steps} step{'s' * (chain.n_steps != 1)}"
        return f"""By chaining. From galaxy 0 it takes *{steps}* to gather a group of *{size}*. It
            is {chain.span:.2f} h⁻¹ Mpc across, *{chain.span / l_p:.1f} times* the linking length,
            which is b_p × {MEAN_SEPARATION:g} = {l_p:.2g} h⁻¹ Mpc here.

            Group sizes in the patch: {", ".join(map(str, sizes)) or "none"}. Galaxies with no
            friend: {len(chain.richness) - len(sizes)}. Nothing limits a group's size or shape, so a
            single galaxy in the wrong place can weld two groups together."""

    def _paint(self) -> None:
        if (chain := self._chain) is None:
            return
        now = min(self._step, chain.n_steps)
        step, (x, y), i, j = chain.step, self._positions, chain.i, chain.j
        done = now == chain.n_steps

        def colours(steps: np.ndarray) -> list[str]:
            return np.select(
                [steps > now, (steps == now) & (not done)], [NEUTRAL, ORANGE], BLUE
            ).tolist()

        labels = [f"{k:.0f}" if k <= now else "" for k in step]
        self._galaxies.data.update(colour=colours(step), step=labels)
        reached = np.maximum(step[i], step[j])
        ends = {"x0": x[i], "y0": y[i], "x1": x[j], "y1": y[j]}
        widths = np.where(reached <= now, 3.0, 1.0)
        self._links.data = ends | {"colour": colours(reached), "width": widths}
        ending = "Nobody is left to add." if done else "Numbers count links from galaxy 0."
        said = f"Step {now}: {np.sum(step <= now)} in the group. {ending}"
        self._caption.show(_KEYS, said)
