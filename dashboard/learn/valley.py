"""Lesson: the valley in b_z and P_th."""

from functools import partial
from typing import NamedTuple

import numpy as np
from bokeh.models import LinearColorMapper, Range1d

from dashboard.learn.charts import add_legend, stack
from dashboard.learn.lesson import Lesson, shared
from dashboard.parts.cards import Card
from dashboard.parts.plots import add_colour_bar, empty_source, new_plot, plain_ticks
from dashboard.parts.text import number
from dashboard.parts.theme import NEUTRAL, RED, SCORE_PALETTE
from dashboard.state.player import glide
from dashboard.state.results import Run
from dashboard.state.session import Session
from pfof_engine import Linking, Sweep, score_groups, sweep
from pfof_engine.groups.finder import regroup
from pfof_engine.scoring.scores import Scores
from pfof_engine.teaching.examples import along_valley, window_over_error

_STEP = 10 ** (1 / 6)  # the same on both axes, so that the valley runs along the cells' diagonal
_B_Z, _P_TH = 0.01 * _STEP ** np.arange(28), 10 ** np.linspace(-4, 0, 25)
_LEFT, _RIGHT, _BOTTOM, _TOP = (
    axis[end] * _STEP**side for axis in (_B_Z, _P_TH) for end, side in ((0, -0.5), (-1, 0.5))
)


class _Twin(NamedTuple):
    grid: Sweep
    linking: Linking
    scores: Scores[float]
    narrowness: float


class Valley(Lesson):
    label = "Valley"
    title = "The b_z–P_th valley"
    question = "The paper's best P_th can be 0.001. How can so unlikely a link be any good?"
    idea = """When the window w is much narrower than the joint error σ₁₂ of a pair, P is the area
        of a thin strip: its width 2w times the height of the curve.

        Double the window and every P doubles. Double P_th as well, and the same pairs pass."""
    equations = (
        r"P \approx \frac{2w}{\sqrt{2\pi}\,\sigma_{12}}\, e^{-\Delta z^2 / 2\sigma_{12}^2},"
        r"\quad w \propto b_\mathrm{z}",
    )
    attempt = """Set P_th to 0.02 and work out the b_z that keeps the score. Then choose the Spec-z
        preset. Where has the valley gone, and why?"""
    frames = glide(20, b_z=(0.025, 25), p_th=(1e-4, 0.1))

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        plot = new_plot(
            "valley",
            x_axis_type="log",
            y_axis_type="log",
            x_range=Range1d(_LEFT, _RIGHT),
            y_range=Range1d(_BOTTOM, _TOP),
            x_axis_label="b_z (mean separations)",
            y_axis_label="P_th",
        )
        plot.axis.formatter = plain_ticks()
        self._mapper = LinearColorMapper(
            palette=SCORE_PALETTE[::-1], low=0, high=1, nan_color="#88888830"
        )
        self._cells = empty_source("valley cells", "image")
        self._now, self._twin = (
            empty_source(f"valley {name}", "b_z", "p_th") for name in ("now", "twin")
        )
        frame = _LEFT, _BOTTOM, _RIGHT - _LEFT, _TOP - _BOTTOM
        plot.image("image", *frame, source=self._cells, color_mapper=self._mapper)
        dot = partial(plot.scatter, "b_z", "p_th", size=12)
        now = dot(source=self._now, color=RED, line_color="white")
        twin = dot(source=self._twin, color="white", line_color="black")
        blank = plot.scatter([np.nan], [np.nan], marker="square", size=12, color=NEUTRAL, alpha=0.3)
        add_legend(plot, [("current", [now]), ("same ratio", [twin]), ("no groups", [blank])], 3)
        add_colour_bar(plot, self._mapper, "g̃₁ (lower is better)")
        card = Card("valley", "g̃₁ at the current sky length and σ", plot, tasks=self.tasks)
        self.layout = stack((card.layout, 4))

    def study(self, run: Run) -> _Twin:
        geometry, linking, limits = run.field.geometry, run.groups.linking, vars(run.limits)
        compute = partial(sweep, geometry.catalog, linking.b_p, _B_Z, _P_TH, **limits)
        grid = shared(run, ("valley", linking.b_p), compute)
        twin = along_valley(linking)
        scores = score_groups(regroup(geometry, twin), geometry.catalog, **limits)
        return _Twin(grid, twin, scores, window_over_error(geometry, linking.b_z))

    def draw(self, run: Run, twin: _Twin) -> str:
        assert run.outcomes
        linking, scores = run.groups.linking, run.outcomes.scores
        values = np.ascontiguousarray(twin.grid.g1_tilde[0].T, np.float32)
        self._cells.data = {"image": [values]}
        self._mapper.low = float(values[np.isfinite(values)].min(initial=0.99))
        for data, setting in (self._now, linking), (self._twin, twin.linking):
            data.data = {"b_z": [setting.b_z], "p_th": [setting.p_th]}
        if np.isinf(twin.narrowness):
            regime = "With exact redshifts P is 0 or 1, so P_th does nothing and only b_z counts."
        else:
            rule = "so only the ratio b_z / P_th counts"
            if twin.narrowness > 0.5:
                rule = "too wide for a thin strip, so the valley bends"
            regime = f"The window is now *{twin.narrowness:.2g}* of a pair's error, {rule}."
        return f"""A thin window makes P small even for the best of pairs.
            {regime}

            This run finds *{scores.n_found:,}* groups, with g̃₁ = *{number(scores.g1_tilde)}*. At
            b_z = {twin.linking.b_z:.3g} and P_th = {twin.linking.p_th:.3g}, the same ratio, it is
            *{twin.scores.n_found:,}* and *{number(twin.scores.g1_tilde)}*. A value of P_th means
            little without its b_z."""
