"""Get the first page's work done while its browser starts, and tell when the engine compiles."""

import threading
from contextlib import suppress

from numba.core import event

from dashboard.state.controls import Controls
from dashboard.state.results import Run, Source, mock_source
from dashboard.state.session import first_guess
from pfof_engine.groups.finder import regroup

COMPILING = "Compiling the engine. Later starts will be much quicker."


class _Compiler(event.Listener):
    """Numba tells it of each compilation, but not of what it loads from its cache."""

    def __init__(self) -> None:
        self.started = threading.Event()

    def on_start(self, news: event.Event) -> None:
        if str(news.data["dispatcher"].py_func.__module__).startswith("pfof_engine"):
            self.started.set()

    def on_end(self, news: event.Event) -> None:
        pass


_compiler = _Compiler()
event.register("numba:compile", _compiler)
has_compiled = _compiler.started
"""Set once this process has had to compile a part of the engine."""


def warm_up(source: Source | None) -> None:
    """Fill the caches and load the kernels behind the first groups, on a thread of its own."""

    def work() -> None:
        controls = Controls()
        with suppress(Exception):  # the page will meet the same failure, and report it
            shown = source or mock_source(controls.mock)
            field = shown.at(source.errors.sigma if source else controls.sigma, controls.seed)
            linking = first_guess(source) if source else controls.linking
            Run.of(shown, field, controls.limits, linking, regroup(field.geometry, linking))

    threading.Thread(target=work, name="warm-up", daemon=True).start()
