"""Free what visitors leave behind."""

import asyncio
import ctypes
import gc
import math
import platform

_PERIOD = 3  # seconds; a closed session is taken apart within about 1

_due: set[tuple[asyncio.AbstractEventLoop, int]] = set()


def tidy_soon(loop: asyncio.AbstractEventLoop) -> None:
    """Collect garbage in a few seconds: once, however many visitors leave meanwhile."""
    slot = loop, math.ceil(loop.time() / _PERIOD + 1)
    if slot not in _due:
        _due.add(slot)
        loop.call_soon_threadsafe(loop.call_at, slot[1] * _PERIOD, _tidy, slot)


def _tidy(slot: tuple[asyncio.AbstractEventLoop, int]) -> None:
    _due.discard(slot)
    gc.collect()  # a page is full of cycles, and they hold its catalogs
    if platform.libc_ver()[0] == "glibc":  # which keeps what each thread has freed for that thread
        ctypes.CDLL(None).malloc_trim(0)
