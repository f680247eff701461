"""The threads that all visitors share, and whose turn it is on the cores.

The cores go to the visitors who have lately had least of them. A job that loses its turn pauses at
the engine's next checkpoint, so one costly setting cannot hold up the quick answers to others.
"""

import math
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import Context, ContextVar
from dataclasses import dataclass
from typing import Literal, NamedTuple

from pfof_engine import Cancelled
from pfof_engine.parallel import cancellable, thread_count, threads

Lane = Literal["quick", "slow", "long"]
"""Answers to a slider; heat maps and the like; tuning and studies. Each has its own threads."""


class _Rules(NamedTuple):
    threads: int
    handicap: float
    """Added to the visitor's load when jobs are ranked."""
    costly_jobs: int
    """How many may run at once. A sweep holds all its links, so this is what bounds memory."""


_RULES = {"quick": _Rules(48, 0.0, 48), "slow": _Rules(8, 1.0, 2), "long": _Rules(4, 2.0, 2)}
_CORES = max(thread_count(), 2)

# All in seconds.
_MEMORY = 5.0  # a visitor's load fades over this time
_COSTLY = 1.0  # of a core
_BRIEF = 0.1  # a quick job is not paused before it has had this much
_ABSENT = 0.1  # with no checkpoint for so long, a job may be waiting for a lock: others go ahead
_TICK = 0.025


@dataclass
class Account:
    """The core-seconds that one visitor has used lately."""

    used: float = 0.0
    at: float = 0.0

    def load(self, now: float) -> float:
        return self.used * math.exp((self.at - now) / _MEMORY)

    def charge(self, seconds: float, now: float) -> None:
        self.used, self.at = self.load(now) + seconds, now


class Ticket(threading.Event):
    """A job's claim on the cores, and the event that the engine's checkpoints look at."""

    def __init__(self, account: Account, lane: Lane) -> None:
        super().__init__()
        self.account, self.lane = account, lane
        self.turn = threading.Event()
        self.deadline, self.seen, self.spent, self.width = math.inf, 0.0, 0.0, 1

    def call_off(self, at: float = 0.0) -> None:
        """Cancel the job once `time.monotonic()` reaches `at`."""
        self.deadline = min(self.deadline, at)

    def is_set(self) -> bool:
        """Wait for the job's turn, then say whether it has been called off."""
        while (now := time.monotonic()) < self.deadline:
            self.seen = now
            if now > _table.dealt + _TICK:
                _table.deal()
            if self.turn.wait(_TICK):
                return False
        return True

    @property
    def is_costly(self) -> bool:
        return self.spent > _COSTLY

    def rank(self, now: float) -> tuple[float, bool]:
        """The lowest goes first. Of one visitor's jobs in a lane, those are the cheap ones."""
        if self.lane == "quick" and self.turn.is_set() and self.spent < _BRIEF:
            return -1.0, False
        return self.account.load(now) + _RULES[self.lane].handicap, self.is_costly


class _Table:
    """The jobs that have a thread, oldest first."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self.tickets: list[Ticket] = []
        self.dealt = 0.0
        self.closed = False

    def join(self, ticket: Ticket) -> None:
        with self._lock:
            if self.closed:
                ticket.call_off()
            self.tickets.append(ticket)
            rivals = sum(t.lane == "quick" or ticket.lane != "quick" for t in self.tickets)
            ticket.width, ticket.seen = max(1, thread_count() // rivals), time.monotonic()
            self.deal()

    def leave(self, ticket: Ticket) -> None:
        with self._lock:
            ticket.seen = -math.inf
            self.deal()
            self.tickets.remove(ticket)

    def deal(self) -> None:
        """Charge for the time since the last deal, and hand the cores out afresh."""
        with self._lock:
            now = time.monotonic()
            elapsed, self.dealt = now - self.dealt, now
            ready, costly = [], Counter[str]()
            for ticket in self.tickets:
                if ticket.turn.is_set():
                    ticket.spent += elapsed * ticket.width
                    ticket.account.charge(elapsed * ticket.width, now)
                if now > ticket.seen + _ABSENT:
                    continue
                costly[ticket.lane] += ticket.is_costly
                if ticket.is_costly and costly[ticket.lane] > _RULES[ticket.lane].costly_jobs:
                    ticket.turn.clear()
                else:
                    ready.append(ticket)
            free = _CORES
            for ticket in sorted(ready, key=lambda each: each.rank(now)):
                (ticket.turn.set if free > 0 else ticket.turn.clear)()
                free -= ticket.width


_table = _Table()
_pools = {
    lane: ThreadPoolExecutor(rules.threads, thread_name_prefix=f"page-{lane}")
    for lane, rules in _RULES.items()
}
_current: ContextVar[Ticket | None] = ContextVar("ticket", default=None)


def start(ticket: Ticket, work: Callable[[], None]) -> None:
    """Run `work` on a thread. Its checkpoints wait for the ticket's turn, or raise `Cancelled`."""

    def run() -> None:
        _current.set(ticket)
        _table.join(ticket)
        try:
            with cancellable(ticket), threads(ticket.width):
                work()
        finally:
            _table.leave(ticket)

    _pools[ticket.lane].submit(Context().run, run)


def stand_by() -> None:
    """While a job waits for another's result: give up its cores, or raise `Cancelled`."""
    if (ticket := _current.get()) is not None:
        ticket.seen = -math.inf
        ticket.turn.clear()
        if time.monotonic() >= ticket.deadline:
            raise Cancelled


def shut_down() -> None:
    """Call off all work, present and future, so that the process can end."""
    _table.closed = True
    for ticket in list(_table.tickets):
        ticket.call_off()
