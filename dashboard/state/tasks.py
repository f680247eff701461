"""Work that runs beside the page, where the latest request wins."""

import logging
import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Literal, NamedTuple

import param

from dashboard.state.courier import Courier
from pfof_engine import Cancelled, InputError
from pfof_engine.parallel import cancellable, checkpoint

Lane = Literal["quick", "slow", "long"]
"""Answers to a slider; heat maps and the like; tuning and studies. Each has its own threads."""

_POOLS = {
    lane: ThreadPoolExecutor(size, thread_name_prefix=f"page-{lane}")
    for lane, size in (("quick", 4), ("slow", 2), ("long", 2))
}
# A replaced job may finish within this many seconds, so that a drag shows steps on its way.
_PATIENCE = {"quick": 0.25, "slow": 0.0, "long": 0.0}
_NOTICEABLE_MS = 150
_PROGRESS_INTERVAL = 0.1

_log = logging.getLogger("pfof")


class _Deadline(threading.Event):
    """An event that sets itself at a time."""

    at = math.inf

    def is_set(self) -> bool:
        return time.monotonic() >= self.at


class _Job(NamedTuple):
    work: Callable[[], Any]
    done: Callable[[Any], None]


class Task(param.Parameterized):
    """Runs one job at a time, and keeps only the newest one waiting: no visitor can fill a queue."""

    busy = param.Boolean(False, doc="Work has been going on for long enough to notice.")
    error = param.String("", doc="Why the latest job failed. May hold users' text.")
    progress = param.Tuple((0.0, ""), doc="The fraction done and the step, from `report`.")

    def __init__(self, courier: Courier, lane: Lane) -> None:
        super().__init__()
        self._courier, self._lane = courier, lane
        self._waiting: _Job | None = None
        self._deadline: _Deadline | None = None
        self._started = self._reported = 0.0
        self._wanted = True

    @property
    def running(self) -> bool:
        return self._deadline is not None

    def submit(self, work: Callable[[], Any], done: Callable[[Any], None]) -> None:
        """Call `work()` on a worker thread, then `done(result)` on the page's."""
        self._waiting = _Job(work, done)
        if self._deadline is None:
            self._start_next()
        else:
            self._deadline.at = min(self._deadline.at, self._started + _PATIENCE[self._lane])

    def cancel(self) -> None:
        """Call off the running job and forget the waiting one."""
        self._waiting, self._wanted = None, False
        if self._deadline is not None:
            self._deadline.at = 0

    def report(self, fraction: float, step: str) -> None:
        """A `Progress` for the engine, to be called from within `work`."""
        checkpoint()
        if time.monotonic() > self._reported + _PROGRESS_INTERVAL:
            self._reported = time.monotonic()
            self.publish(lambda: self.param.update(progress=(fraction, step)))

    def publish(self, action: Callable[[], None]) -> None:
        """From within `work`, change the page: for results that arrive piece by piece."""
        self._courier.send(action)

    def _start_next(self) -> None:
        assert self._waiting is not None
        job, self._waiting, self._wanted = self._waiting, None, True
        deadline = self._deadline = _Deadline()
        self._started = time.monotonic()
        _POOLS[self._lane].submit(self._work, job, deadline)
        self._courier.send_later(lambda: self._show_busy(deadline), _NOTICEABLE_MS)

    def _show_busy(self, deadline: _Deadline) -> None:
        if self._deadline is deadline:
            self.busy = True

    def _work(self, job: _Job, deadline: _Deadline) -> None:
        result, error = None, None
        try:
            with cancellable(deadline):
                checkpoint()
                result, error = job.work(), ""
        except Cancelled:
            pass
        except (InputError, OSError) as cause:
            error = str(cause)
        except MemoryError:
            error = "There is not enough memory for this. Try a smaller field or a lower b_p."
        except Exception as cause:
            _log.exception("A background job failed")
            error = f"Unexpected {type(cause).__name__}; the server's log has the details."
        self.publish(lambda: self._finish(job, result, error))

    def _finish(self, job: _Job, result: Any, error: str | None) -> None:
        wanted, replaced, self._deadline = self._wanted, self._waiting is not None, None
        if replaced:
            self._start_next()
        else:
            self.param.update(busy=False, progress=(0.0, ""), error=error or "")
        if wanted and error == "":
            job.done(result)
