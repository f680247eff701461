"""Both methods on the current field, worked out in steps so that the slider stays quick."""

from typing import NamedTuple

import pandas as pd
import param

from dashboard.parts.view import View
from dashboard.state.learning import refined_groups, stored_model
from dashboard.state.results import Run
from pfof_engine import judge_groups
from pfof_engine.groups.finder import regroup
from pfof_engine.refined import RefinedGroups, calibrations, cross_validate, trade_off
from pfof_engine.refined.validation import Calibrations
from pfof_engine.scoring.outcomes import Outcomes
from pfof_engine.tuning.result import Estimate


class Rivals(NamedTuple):
    """All that the reliability slider leaves unchanged."""

    run: Run
    pfof: Outcomes
    at_optimum: bool
    refined: RefinedGroups
    trade_off: pd.DataFrame


class Standing(NamedTuple):
    rivals: Rivals
    refined: Outcomes
    cut: float


class Check(NamedTuple):
    calibrations: Calibrations
    held_out: Estimate | None
    """For a model that the page fitted to the field itself."""


class Contest(param.Parameterized):
    """What the view's cards draw."""

    at_optimum = param.Boolean(True, doc="PFOF runs at the heat map's optimum, not at the sliders.")
    standing = param.Parameter(None, doc="The latest `Standing`; None without one for this source.")
    check = param.Parameter(None, doc="The `Check` of the same model; None until it is ready.")

    def __init__(self, view: View) -> None:
        super().__init__()
        self._session, self._controls = view.session, view.controls
        self.learning, self.checking = view.session.task("slow"), view.session.task("slow")
        self.cutting = view.session.task("quick")
        self._rivals: Rivals | None = None
        self._asked: tuple[object, ...] = ()
        view.follow(self._learn, "run")
        view.follow(self._cut, "min_reliability")
        self.param.watch(lambda event: self._learn(), "at_optimum")

    def _learn(self) -> None:
        run: Run | None = self._session.run
        if run is None:
            return
        field, limits = run.field, run.limits
        linking, at_optimum = self._controls.linking, self.at_optimum
        asked = field, limits, at_optimum, linking.p_th if at_optimum else linking
        if asked == self._asked:
            return
        if asked[:2] != self._asked[:2]:
            self.checking.cancel()
        self._asked = asked
        if run.outcomes is None or (self._rivals and self._rivals.run.source is not run.source):
            self._rivals = None
            self.cutting.cancel()
            self.param.update(standing=None, check=None)
        if run.outcomes is None:
            self.learning.cancel()
            return

        def work() -> Rivals:
            partners = limits.min_partner_richness
            refined = refined_groups(run.source, field, limits, self.learning.report)
            curve = field.memo.get(
                ("trade-off", limits), lambda: trade_off(refined, min_partner_richness=partners)
            )
            best = field.heat_map(linking.p_th, limits).optimum() if at_optimum else None
            pfof = regroup(field.geometry, best.linking if best else linking, limits.min_richness)
            judged = judge_groups(pfof, min_partner_richness=partners)
            return Rivals(run, judged, best is not None, refined, curve)

        self.learning.submit(work, self._on_rivals)

    def _on_rivals(self, rivals: Rivals) -> None:
        self._rivals, run = rivals, rivals.run
        self._cut()

        def check() -> Check:
            if run.source.is_mock or stored_model(run.source, run.field):
                partners = run.limits.min_partner_richness
                return Check(calibrations(rivals.refined, min_partner_richness=partners), None)
            held_out = cross_validate(run.field.catalog, **vars(run.limits))
            return Check(held_out.calibrations, held_out.estimate)

        self.checking.submit(
            lambda: run.field.memo.get(("refined check", run.limits), check),
            lambda done: self.param.update(check=done),
        )

    def _cut(self) -> None:
        rivals, cut = self._rivals, self._controls.min_reliability
        if rivals is None:
            return

        def work() -> Standing:
            groups, partners = rivals.refined.cut(cut), rivals.run.limits.min_partner_richness
            judged = judge_groups(groups, min_partner_richness=partners)
            return Standing(rivals, judged, groups.min_reliability)

        self.cutting.submit(work, lambda standing: self.param.update(standing=standing))
