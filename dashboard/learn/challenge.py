"""The challenge: find the lowest g̃1 with the heat map hidden."""

from collections.abc import Iterator
from typing import Any

import panel as pn

from dashboard.explore.heat_map import HeatMap
from dashboard.learn.charts import stack
from dashboard.learn.lesson import PROSE_CSS, Lesson, prose
from dashboard.parts.text import number, setting_text, text_block
from dashboard.parts.view import View
from dashboard.sky.sky_map import SkyMap
from dashboard.state.player import Frame
from dashboard.state.presets import Regime
from dashboard.state.results import Run
from dashboard.state.session import Session
from pfof_engine import Linking
from pfof_engine.tuning.optimum import TOLERANCE, Optimum, has_enough_groups


class Challenge(Lesson):
    label = title = "Challenge"
    question = "How low can you get g̃₁ at σ = 0.04, with the heat map hidden?"
    idea = """Use b_p, b_z and P_th. The scores at the top are your compass: low completeness means
        too few links, and low purity too many. A setting counts only if it finds at least a third
        as many groups as there are.

        “Answer” uncovers the heat map and freezes your record. “Show me” also goes to the
        optimum."""
    attempt = "Move one slider at a time. After the last lessons, do you need all three?"
    start = Regime(sigma=0.04, b_p=0.012, b_z=20, p_th=0.01)._asdict() | {"colour_by": "outcome"}

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._records: dict[Any, tuple[float, Linking]] = {}
        self._optimum: Optimum | None = None
        self._frozen = False
        self._record = text_block(css=PROSE_CSS, margin=(0, 14, 8, 14), css_classes=["record"])
        self._hidden = View(session)  # its heat map computes nothing until it is shown
        self._sky, self._map = SkyMap(self).layout, HeatMap(self._hidden).layout
        self._plots = pn.Column(stack((self._sky, 4)), sizing_mode="stretch_both")
        record = pn.Row(self._record, css_classes=["card"], sizing_mode="stretch_width")
        self.layout = pn.Column(
            record, self._plots, sizing_mode="stretch_both", styles={"gap": "8px"}
        )
        self.follow(self._keep_record, "run")

    def begin(self) -> None:
        self._records.clear()
        self._frozen = False
        super().begin()
        self._keep_record()

    def demonstrate(self) -> Iterator[Frame]:
        while self.task.running:
            yield {}
        if self._optimum is not None:
            yield self._optimum.linking.named

    def open(self, is_open: bool) -> None:
        if is_open != self.is_open:
            super().open(is_open)
            self._frozen |= is_open
            self._plots[:] = [stack((self._map if is_open else self._sky, 4))]
            self._hidden.set_visible(is_open)
            self.refresh()

    def set_visible(self, visible: bool) -> None:
        super().set_visible(visible)
        self._hidden.set_visible(visible and self.is_open)

    @staticmethod
    def _contest(run: Run) -> Any:
        """Scores compare only on the same galaxies, errors and richness limits."""
        return run.source.origin, run.field.sigma, run.limits

    def _keep_record(self) -> None:
        run = self.session.run
        if run is None or not run.outcomes:
            return
        scores, record = run.outcomes.scores, self._records.get(self._contest(run))
        counts = has_enough_groups(scores.n_found, scores.n_real) and not self._frozen
        counts &= run.groups.linking == self.controls.linking  # not a run from before Start over
        if counts and (record is None or scores.g1_tilde < record[0]):
            record = self._records[self._contest(run)] = scores.g1_tilde, run.groups.linking
        said = f"*g̃₁ = {number(record[0])}*, at {setting_text(record[1])}" if record else "none yet"
        self._record.text = prose(f"Your record at σ = {run.field.sigma:g}: {said}.")

    def study(self, run: Run) -> Optimum | None:
        if not self.is_open:
            return None
        return run.field.heat_map(run.groups.linking.p_th, run.limits).optimum()

    def draw(self, run: Run, best: Optimum | None) -> str:
        self._optimum, record = best, self._records.get(self._contest(run))
        if best is None:
            return "No cell at this P_th finds enough groups. Lower it." if self.is_open else "…"
        verdict = "You have no record yet. Press Start over to play."
        if record:
            gap = record[0] - best.scores.g1_tilde
            verdict = f"Your record is *{gap:.3f} above* it."
            if gap <= TOLERANCE:
                verdict = "*You matched it.*" if gap >= 0 else "*You beat it.*"
        return f"""The best cell of this map has *g̃₁ = {number(best.scores.g1_tilde)}*, at
            {setting_text(best.linking)}. {verdict}

            Differences below about {TOLERANCE:g} mean little: another seed usually moves the
            score by more."""
