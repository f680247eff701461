"""Spread GIL-free kernels over a bounded pool of threads, and call work off."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from queue import Empty, SimpleQueue
from typing import TypeVar

import numba

from pfof_engine.errors import Cancelled

Item = TypeVar("Item")
Result = TypeVar("Result")

Progress = Callable[[float, str], None]
"""Told the fraction done (0 to 1) and the name of the current step."""

MAX_THREADS = 8
_CHUNK = 32_768

_cancel: ContextVar[threading.Event | None] = ContextVar("cancel", default=None)
_CORES: int = min(numba.config.NUMBA_NUM_THREADS, MAX_THREADS)
_threads: ContextVar[int] = ContextVar("threads", default=_CORES)


def _new_pool() -> None:
    global _pool
    _pool = ThreadPoolExecutor(MAX_THREADS - 1, thread_name_prefix="pfof")


_pool: ThreadPoolExecutor
_new_pool()
if hasattr(os, "register_at_fork"):  # a forked child inherits the pool but not its threads
    os.register_at_fork(after_in_child=_new_pool)


def no_progress(fraction: float, step: str) -> None:
    """Ignore progress: the default `Progress`."""


@contextmanager
def _setting(variable: ContextVar[Item], value: Item) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


@contextmanager
def cancellable(event: threading.Event) -> Iterator[None]:
    """Within this block, engine work raises `Cancelled` soon after `event` is set."""
    with _setting(_cancel, event):
        yield


@contextmanager
def threads(count: int) -> Iterator[None]:
    """Within this block, engine work uses `count` threads. Results do not depend on it."""
    with _setting(_threads, max(1, min(count, MAX_THREADS))):
        yield


def thread_count() -> int:
    """Return how many threads engine work may use here."""
    return _threads.get()


def checkpoint() -> None:
    """Raise `Cancelled` if the work in hand has been called off."""
    event = _cancel.get()
    if event is not None and event.is_set():
        raise Cancelled


def share(worker: Callable[[Iterator[Item]], Result], items: Iterable[Item]) -> list[Result]:
    """Run `worker` on several threads, all drawing from `items`; return each thread's result.

    The calling thread works too, so nested calls and a busy pool cannot deadlock.
    """
    queue: SimpleQueue[Item] = SimpleQueue()
    for item in items:
        queue.put(item)
    failed = threading.Event()

    def draw() -> Iterator[Item]:
        while not failed.is_set():
            checkpoint()
            try:
                yield queue.get_nowait()
            except Empty:
                return

    def work() -> Result:
        try:
            return worker(draw())
        except BaseException:
            failed.set()
            raise

    n_helpers = min(thread_count(), queue.qsize()) - 1
    helpers = [_pool.submit(copy_context().run, work) for _ in range(n_helpers)]
    try:
        mine = work()
    finally:
        started = [helper for helper in helpers if not helper.cancel()]
        wait(started)
    return [mine, *(helper.result() for helper in started)]


def parallel_map(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Return `[function(item) for item in items]`, computed on several threads."""
    done = share(lambda drawn: [(k, function(item)) for k, item in drawn], enumerate(items))
    by_position = dict(pair for part in done for pair in part)
    return [by_position[k] for k in range(len(by_position))]


def chunks(length: int, size: int = _CHUNK) -> list[slice]:
    """Cut `range(length)` into slices. The cuts do not depend on the number of threads."""
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]
