"""What every lesson has: words, a starting point, a demonstration, and a live answer."""

import re
from collections.abc import Callable, Hashable, Iterable
from functools import partial
from typing import Any, ClassVar, TypeVar

import numpy as np

from dashboard.parts.text import plain, text_block
from dashboard.parts.view import View
from dashboard.state.player import Frame
from dashboard.state.presets import defaults
from dashboard.state.results import Memo, Run
from dashboard.state.session import Session
from pfof_engine import InputError, Sweep, sweep
from pfof_engine.inspection.case import follows_link_rule
from pfof_engine.teaching.examples import Cluster

Value = TypeVar("Value")

B_P_AXIS = np.geomspace(0.005, 0.25, 32)
PROSE_CSS = """
:host { font-size: max(1.08em, 0.72vw); line-height: 1.4; }
h2 { margin: 0; font-size: 1.25em; line-height: 1.25; }
p { margin: 0.5em 0 0; }
math {
  margin: 0.6em 0 0;
  font-family: "Cambria Math", "STIX Two Math", "Latin Modern Math", "DejaVu Math TeX Gyre", math;
}
.question { font-weight: 600; color: var(--accent); }
"""

_shared = Memo(256)


def prose(text: str) -> str:
    """Turn paragraphs, with *emphasis* between asterisks, into HTML."""
    paragraphs = (plain(" ".join(part.split())) for part in text.split("\n\n"))
    html = "".join(f"<p>{part}</p>" for part in paragraphs).replace("± ", "±&nbsp;")
    return re.sub(r" ([=≤≥]) ", r"&nbsp;\1&nbsp;", re.sub(r"\*(.+?)\*", r"<b>\1</b>", html))


def percent(share: float) -> str:
    return "—" if np.isnan(share) else f"{share:.0%}"


def shared(run: Run, key: Hashable, compute: Callable[[], Value]) -> Value:
    """Compute a small result once for a whole class, for the mock, σ and limits of `run`."""
    return _shared.get((run.source.origin, run.field.sigma, run.limits, key), compute)


def scores_along_b_p(run: Run) -> Sweep:
    """Return the scores on `B_P_AXIS`, with all else as in `run`."""
    others = run.groups.linking.b_z, run.groups.linking.p_th
    compute = partial(sweep, run.field.catalog, B_P_AXIS, *others, **vars(run.limits))
    return shared(run, ("along b_p", others), compute)


def example_cluster(run: Run) -> Cluster:
    catalog, halos = run.source.catalog, run.source.halos
    assert halos is not None
    return _shared.get((run.source.origin, "cluster"), lambda: Cluster.pick(catalog, halos))


class Lesson(View):
    """`layout` holds the plots. After each run, `study` computes and `draw` shows the result."""

    label: ClassVar[str]
    """For the menu."""
    title: ClassVar[str]
    question: ClassVar[str]
    idea: ClassVar[str]
    equations: ClassVar[tuple[str, ...]] = ()
    """In LaTeX."""
    attempt: ClassVar[str]
    """Something to try."""
    start: ClassVar[Frame] = {}
    """The controls at the start, where they differ from the defaults."""
    frames: ClassVar[list[Frame]] = []
    """What "Show me" plays from there."""
    shows_scores: ClassVar[bool] = True
    is_open = False
    """Whether the answer is in sight."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.task = session.task("quick")
        self.tasks = [session.finding, self.task]
        self.answer = text_block(css=PROSE_CSS, spoken=True)
        self.task.param.watch(self._show_failure, "error")
        self.follow(self.refresh, "run")

    def begin(self) -> None:
        """Put the controls at the lesson's starting point."""
        self.session.selection = None
        self.controls.param.update(**defaults() | self.start)

    def demonstrate(self) -> Iterable[Frame]:
        self.begin()
        return self.frames

    def open(self, is_open: bool) -> None:
        self.is_open = is_open

    def study(self, run: Run) -> Any:
        """Work out what `draw` needs. This runs on a thread, and must not touch the page."""
        raise NotImplementedError

    def draw(self, run: Run, found: Any) -> str:
        """Update the plots, and return the answer for `prose`."""
        raise NotImplementedError

    def refresh(self) -> None:
        run = self.session.run
        if run is None or not run.source.is_mock:
            return

        def work() -> Any:
            if not run.outcomes or run.outcomes.scores.n_real == 0:
                raise InputError("This mock has no real group so rich. Press Start over.")
            if not follows_link_rule(run.groups):
                raise InputError("The lessons are about the paper's method. Press Start over.")
            return self.study(run)

        self.task.submit(
            work, lambda found: self.answer.param.update(text=prose(self.draw(run, found)))
        )

    def _show_failure(self, event: Any) -> None:
        if event.new:
            self.session.message = event.new
            self.answer.text = f"<p class=warning>{plain(event.new)}</p>"
