"""Work that runs beside the page, where the latest request wins."""

import logging
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import param

from dashboard.state import workers
from dashboard.state.courier import Courier
from dashboard.state.policy import Policy
from dashboard.state.workers import Account, Lane, Ticket
from pfof_engine import Cancelled, InputError
from pfof_engine.parallel import checkpoint

__all__ = ["Lane", "Task"]

# A replaced job may finish within this many seconds, so that a drag shows steps on its way.
_PATIENCE = {"quick": 0.25, "slow": 0.0, "long": 0.0}
_NOTICEABLE_MS = 150
_PROGRESS_INTERVAL = 0.1
_NO_STUDIES = "Long work is switched off here. The lecturer can allow it with --allow-studies."

_log = logging.getLogger("pfof")


class _Job(NamedTuple):
    work: Callable[[], Any]
    done: Callable[[Any], None]


class Task(param.Parameterized):
    """Runs one job at a time, and keeps only the newest waiting: no visitor can fill a queue."""

    busy = param.Boolean(False, doc="Work has been going on for long enough to notice.")
    error = param.String("", doc="Why the latest job failed. May hold users' text.")
    progress = param.Tuple((0.0, ""), doc="The fraction done and the step, from `report`.")

    def __init__(self, courier: Courier, lane: Lane, account: Account, policy: Policy) -> None:
        super().__init__()
        self._courier, self._lane, self._account, self._policy = courier, lane, account, policy
        self._waiting: _Job | None = None
        self._ticket: Ticket | None = None
        self._started = self._reported = 0.0
        self._wanted = True

    @property
    def running(self) -> bool:
        return self._ticket is not None

    def submit(self, work: Callable[[], Any], done: Callable[[Any], None]) -> None:
        """Call `work()` on a worker thread, then `done(result)` on the page's."""
        if self._lane == "long" and not self._policy.studies:
            self.error = _NO_STUDIES
            return
        self._waiting = _Job(work, done)
        if self._ticket is None:
            self._start_next()
        else:
            self._ticket.call_off(self._started + _PATIENCE[self._lane])

    def cancel(self) -> None:
        """Call off the running job and forget the waiting one."""
        self._waiting, self._wanted = None, False
        if self._ticket is not None:
            self._ticket.call_off()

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
        self._ticket = ticket = Ticket(self._account, self._lane)
        self._started = time.monotonic()
        workers.start(ticket, lambda: self._work(job))
        self._courier.send_later(self._show_busy, _NOTICEABLE_MS, lambda: ticket is self._ticket)

    def _show_busy(self) -> None:
        self.busy = self.running

    def _work(self, job: _Job) -> None:
        result, error = None, None
        try:
            checkpoint()
            result, error = job.work(), ""
        except Cancelled:
            pass
        except (InputError, OSError) as cause:
            error = self._policy.redact(str(cause))
        except MemoryError:
            error = "There is not enough memory for this. Try a smaller field or a lower b_p."
        except Exception as cause:
            _log.exception("A background job failed")
            error = f"Unexpected {type(cause).__name__}; the server's log has the details."
        self.publish(lambda: self._finish(job, result, error))

    def _finish(self, job: _Job, result: Any, error: str | None) -> None:
        wanted, replaced, self._ticket = self._wanted, self._waiting is not None, None
        if replaced:
            self._start_next()
        else:
            self.param.update(busy=False, progress=(0.0, ""), error=error or "")
        if wanted and error == "":
            job.done(result)
