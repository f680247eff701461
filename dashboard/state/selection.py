"""The selected group."""

from typing import Literal, NamedTuple

import numpy as np

from dashboard.state.results import Run
from pfof_engine.arrays import Ints
from pfof_engine.geometry.sphere import separation

Kind = Literal["found", "real"]


class Selection(NamedTuple):
    """The found or real group that holds a galaxy. Unlike an id, that outlives a slider move."""

    kind: Kind
    galaxy: int
    """A row of the catalog."""

    @classmethod
    def of(cls, run: Run, kind: Kind, index: int) -> "Selection":
        """Select a group by `group_id`, or by its place in `truth.groups`."""
        catalog, halos = run.field.catalog, run.source.halos
        rows: Ints
        if kind == "real" and halos is not None:
            rows, circles = np.flatnonzero(halos.of_galaxy == index), halos.circles
        else:
            rows, circles = run.groups.members.of(index), run.groups.circles
        angle = separation(
            catalog.ra[rows], catalog.dec[rows], circles.ra[index], circles.dec[index]
        )
        return cls(kind, int(rows[np.argmin(angle)]))

    def index(self, run: Run) -> int | None:  # type: ignore[override]
        """Return the group's `group_id` or place in `truth.groups`; None if it has dissolved."""
        halos = run.source.halos
        labels = run.groups.group_id if self.kind == "found" else halos and halos.of_galaxy
        if labels is None or not 0 <= self.galaxy < len(labels) or labels[self.galaxy] < 0:
            return None
        return int(labels[self.galaxy])
