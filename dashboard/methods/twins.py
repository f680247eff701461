"""The selected real group, as each method found it."""

from typing import Any

import numpy as np

from dashboard.inspect.dots import Patch, dot_columns, dot_keys, dot_source, draw_dots, own_galaxies
from dashboard.methods.contest import Contest, Standing
from dashboard.parts.cards import Card
from dashboard.parts.legend import Caption
from dashboard.parts.view import View
from pfof_engine.inspection import Case, close_up, compare_runs, inspect_group
from pfof_engine.inspection.closeup import CloseUp
from pfof_engine.refined import RefinedGroups


class _Twin:
    def __init__(self, name: str, title: str, tasks: list[Any]) -> None:
        self._title, self._patch, self._caption = title, Patch(name), Caption(3)
        self._galaxies = dot_source(name, "east", "north", "membership")
        draw_dots(self._patch.plot, "east", "north", self._galaxies, ("membership", "@membership"))
        self.card = Card(name, title, self._patch.plot, self._caption.layout, tasks=tasks)

    def draw(self, case: Case, seen: CloseUp, radius: float) -> None:
        own, groups = own_galaxies(seen), case.groups
        columns = dot_columns(own, "east", "north") | {"membership": ["—"] * len(own)}
        note = f"Real group {case.id}, at z = {case.circle.z:.2f}."
        if isinstance(groups, RefinedGroups):
            rows = own["row"].to_numpy()
            p = np.where(np.isin(groups.host[rows], case.found), groups.membership[rows], 0)
            columns["size"] = columns["size"] * np.where(own["role"] == "lost", 1, 0.6 + 0.7 * p)
            columns["membership"] = [f"{value:.2f}" for value in p]
            note = "Larger is more probable."
            if case.found:
                note += f" Reliability {groups.reliability[case.found[0]]:.2f}."
        if len(case.found) > 1:
            note += f" A colour for each of {len(case.found)} pieces."
        self._galaxies.data = columns
        self._patch.show_neighbours(seen)
        self._patch.look_at(0, 0, radius)
        self._caption.show(dot_keys(case, own), note)
        self.card.retitle(f"{self._title}: {case.verdict}")


class Twins:
    """Two close-ups at one scale. With no real group selected, they show the richest one fixed."""

    def __init__(self, view: View, contest: Contest) -> None:
        self._session, self._contest, self._task = view.session, contest, view.session.task("quick")
        tasks = [contest.learning, self._task]
        self._twins = _Twin("by-pfof", "PFOF", tasks), _Twin("by-refined", "Refined", tasks)
        self.cards = [twin.card for twin in self._twins]
        contest.param.watch(lambda event: self._look(), "standing")
        view.follow(self._look, "selection")

    def _look(self) -> None:
        standing: Standing | None = self._contest.standing
        if standing is None:
            self._task.cancel()
            return
        run, runs = standing.rivals.run, (standing.rivals.pfof, standing.refined)
        selection, real = self._session.selection, standing.refined.truth.groups
        place = selection and selection._replace(kind="real").index(run)

        def work() -> list[tuple[Case, CloseUp]]:
            if place is None:
                fixed = compare_runs(*runs, run.source.halos).fixed["id"]
                chosen = fixed.iloc[0] if len(fixed) else real.id[real.richness.argmax()]
            else:
                chosen = real.id[place]
            cases = [inspect_group(outcomes, real=chosen) for outcomes in runs]
            return [(case, close_up(case)) for case in cases]

        self._task.submit(work, self._draw)

    def _draw(self, looks: list[tuple[Case, CloseUp]]) -> None:
        radius = max(seen.radius for _, seen in looks)
        for twin, (case, seen) in zip(self._twins, looks, strict=True):
            twin.draw(case, seen, radius)
