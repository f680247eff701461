"""The selected real group, as each method found it."""

from typing import Any

import numpy as np
from bokeh.models import ColumnDataSource, HoverTool

from dashboard.inspect.look import (
    CAPTION_MARGIN,
    INTERLOPER,
    NEUTRAL,
    PART_COLOURS,
    caption,
    key,
    make_zoomable,
    part_colours,
)
from dashboard.methods.contest import Contest, Standing
from dashboard.parts.cards import Card
from dashboard.parts.plots import new_plot
from dashboard.parts.text import text_block
from dashboard.parts.view import View
from pfof_engine.inspection import Case, close_up, compare_runs, inspect_group
from pfof_engine.inspection.closeup import CloseUp
from pfof_engine.refined import RefinedGroups

_LOOKS = {  # sign, marker, colour and name
    "member": ("●", "circle", PART_COLOURS[0], "found"),
    "lost": ("○", "circle", NEUTRAL, "lost"),
    "interloper": ("▲", "triangle", INTERLOPER, "intruding"),
    "uncovered": ("■", "square", NEUTRAL, "not in the reference"),
}
_COLUMNS = "east", "north", "z", "id", "role", "marker", "colour", "fill", "size", "membership"


class _Twin:
    def __init__(self, name: str, title: str, tasks: list[Any]) -> None:
        self._title = title
        plot = new_plot(
            name,
            tools="pan",
            match_aspect=True,
            x_axis_label="east (h⁻¹ Mpc)",
            y_axis_label="north (h⁻¹ Mpc)",
        )
        self._frame = ColumnDataSource({"x": [], "y": []})
        self._galaxies = ColumnDataSource({c: [] for c in _COLUMNS}, name=f"{name} galaxies")
        self._around = ColumnDataSource({"east": [], "north": []})
        frame = plot.scatter("x", "y", source=self._frame, alpha=0)
        plot.x_range.update(renderers=[frame], range_padding=0, flipped=True)
        plot.y_range.update(renderers=[frame], range_padding=0)
        plot.scatter("east", "north", 3, source=self._around, color=NEUTRAL, alpha=0.3)
        style = {"marker": "marker", "color": "colour", "fill_alpha": "fill", "line_width": 1.2}
        dots = plot.scatter("east", "north", "size", source=self._galaxies, **style)
        tips = [("galaxy", "@id"), ("z", "@z{0.0000}"), ("membership", "@membership")]
        plot.add_tools(HoverTool(renderers=[dots], tooltips=tips, visible=False, limit=2))
        plot.xaxis.ticker.desired_num_ticks = plot.yaxis.ticker.desired_num_ticks = 4
        make_zoomable(plot, self._frame)
        self._caption = text_block(margin=CAPTION_MARGIN, css_classes=["caption"])
        self.card = Card(name, title, plot, self._caption, tasks=tasks)

    def draw(self, case: Case, seen: CloseUp, radius: float) -> None:
        is_around = seen.galaxies["role"] == "neighbour"
        own, around, groups = seen.galaxies[~is_around], seen.galaxies[is_around], case.groups
        role, note = own["role"].to_numpy(), f"Real group {case.id}, at z = {case.circle.z:.2f}."
        size, membership = np.full(len(own), 7.0), ["—"] * len(own)
        if isinstance(groups, RefinedGroups):
            rows = own["row"].to_numpy()
            p = np.where(np.isin(groups.host[rows], case.found), groups.membership[rows], 0)
            size = np.where(role == "lost", size, 4 + 5 * p)
            membership = [f"{value:.2f}" for value in p]
            note = "Larger is more probable."
            if case.found:
                note += f" Reliability {groups.reliability[case.found[0]]:.2f}."
        colour = np.where(role == "member", part_colours(own["part"]), NEUTRAL)
        self._galaxies.data = {
            **{name: own[name].to_numpy() for name in ("east", "north", "z")},
            "id": own["id"].astype(str).tolist(),
            "role": role.tolist(),
            "marker": [_LOOKS[name][1] for name in role],
            "colour": np.where(role == "interloper", INTERLOPER, colour).tolist(),
            "fill": 0.8 * (role != "lost"),
            "size": size * (1 if len(own) < 100 else 0.7),
            "membership": membership,
        }
        self._around.data = {name: around[name].to_numpy() for name in ("east", "north")}
        self._frame.data = {"x": [-radius, radius], "y": [-radius, radius]}
        keys = [
            key(sign, tint, f"{n:,} {word}")
            for name, (sign, _, tint, word) in _LOOKS.items()
            if (n := np.count_nonzero(role == name))
        ]
        if len(case.found) > 1:
            note += f" A colour for each of {len(case.found)} pieces."
        self._caption.text = caption([*keys, key("·", NEUTRAL, "neighbours")], note, lines=3)
        self.card.title.text = f"<h3>{self._title}: {case.verdict}</h3>"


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
