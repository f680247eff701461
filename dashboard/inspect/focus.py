"""The group under inspection, worked out in two steps so that the quick part paints first."""

from typing import NamedTuple

import pandas as pd
import param

from dashboard.parts.view import View
from dashboard.state.results import Run
from dashboard.state.selection import Selection
from pfof_engine import Linking
from pfof_engine.inspection import Case, close_up, explain, inspect_group, member_flow, merge_tree
from pfof_engine.inspection.case import follows_link_rule
from pfof_engine.inspection.closeup import CloseUp
from pfof_engine.inspection.merge_tree import MergeTree
from pfof_engine.inspection.reasons import Explanation, summarize
from pfof_engine.inspection.thresholds import Pair


class Glance(NamedTuple):
    case: Case
    summary: str
    close_up: CloseUp
    flow: pd.DataFrame | None
    """None without truth."""


class Study(NamedTuple):
    case: Case
    explanation: Explanation
    tree: MergeTree | None
    """None for another method than the paper's."""


class Focus(param.Parameterized):
    """What the view's cards draw. It follows the session's run and selection."""

    glance = param.Parameter(None, doc="A `Glance`; None if no group is selected or it is gone.")
    study = param.Parameter(None, doc="The `Study` of the same group; None until it is ready.")
    pair = param.Parameter(None, doc="The two catalog rows of the pair view, or None.")
    picked = param.Parameter(None, doc="The row of a galaxy that waits for a second click.")
    find_pair = param.Event(doc="Asks the close-up to zoom to the pair.")
    before = param.Parameter(None, doc="The `Linking` that `apply` last replaced, or None.")

    def __init__(self, view: View) -> None:
        super().__init__()
        self._session = view.session
        self.glancing, self.studying = view.session.task("quick"), view.session.task("slow")
        self._subject: tuple[object, Selection | None] = None, None
        self._pair_is_chosen = False
        view.follow(self._look, "run", "selection")

    def apply(self, setting: Linking) -> None:
        """Move the sliders to `setting`. The pair stays, so that it can be seen to change."""
        self.before, self._pair_is_chosen = self._session.controls.linking, self.pair is not None
        self._session.controls.set_linking(setting)

    def undo(self) -> None:
        if self.before is not None:
            self._session.controls.set_linking(self.before)
            self.before = None

    def choose_pair(self, pair: Pair) -> None:
        """Show a pair that the visitor asked for. It stays while the sliders move."""
        self._pair_is_chosen = True
        self.param.update(pair=pair, picked=None)

    def release_pair(self) -> None:
        self._pair_is_chosen = False

    def suggest_pair(self, reason: int) -> None:
        """Show the pair that matters most to one of the reasons, unless the visitor chose one."""
        if self._pair_is_chosen or self.study is None:
            return
        if reasons := self.study.explanation.reasons:
            told = reasons[reason]
            self.pair = told.b_p.link or told.p_th.link or told.near_miss
        elif self.study.tree is not None:
            self.pair = self.study.tree.last_link

    def pick_galaxy(self, row: int) -> None:
        """Take one of two clicks; a second on the same galaxy takes it back."""
        if self.picked in (None, row):
            self.picked = row if self.picked is None else None
        else:
            self.choose_pair((self.picked, row))

    def _look(self) -> None:
        run: Run = self._session.run
        selection = self._session.selection
        self.studying.cancel()
        if self._subject != (run.source, selection):
            self._subject, self._pair_is_chosen = (run.source, selection), False
        index = selection and selection.index(run)
        if index is None:
            self.glancing.cancel()
            self.param.update(glance=None, study=None, pair=None, picked=None)
            self.param.trigger("glance")
            return
        if selection.kind == "real" and run.outcomes is not None:
            index = int(run.outcomes.truth.groups.id[index])

        def work() -> Glance:
            case = inspect_group(run.outcomes or run.groups, **{selection.kind: index})
            return Glance(case, summarize(case), close_up(case), run.outcomes and member_flow(case))

        self.glancing.submit(work, self._on_glance)

    def _on_glance(self, glance: Glance) -> None:
        case, pair = glance.case, self.pair if self._pair_is_chosen else None
        self.param.update(glance=glance, study=None, pair=pair, picked=None)

        def work() -> Study:
            tree = merge_tree(case) if follows_link_rule(case.groups) else None
            return Study(case, explain(case), tree)

        self.studying.submit(work, self._on_study)

    def _on_study(self, study: Study) -> None:
        if self.glance is not None and study.case is self.glance.case:
            with param.parameterized.batch_call_watchers(self):
                self.study = study
                self.suggest_pair(0)
