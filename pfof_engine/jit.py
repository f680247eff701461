"""The one compilation policy.

Kernels are serial and release the GIL; `pfof_engine.parallel` spreads them over cores. Numba's own
`parallel=True` aborts the process when two threads enter it under the workqueue layer.
"""

import atexit
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function, **options: Any) -> Function:
    """Compile `function` on first use, and keep the machine code on disk where that is allowed."""
    compiled = numba.njit(function, nogil=True, error_model="numpy", **options)
    try:
        compiled.enable_caching()
    except RuntimeError:  # no writable cache folder: compile in every process
        _lend_cache_folder()
    return cast(Function, compiled)


@cache
def _lend_cache_folder() -> None:
    """Give numba a folder until the process ends: Datashader cannot be imported without one."""
    with suppress(OSError):
        numba.config.CACHE_DIR = folder = tempfile.mkdtemp(prefix="pfof-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)


def summing_kernel(function: Function) -> Function:
    """Compile a kernel whose long sums may be regrouped, so that they use vector instructions."""
    return kernel(function, fastmath={"reassoc", "contract"})


def inline(function: Function) -> Function:
    """Compile `function` into its callers: for small helpers of hot loops that take arrays."""
    return cast(Function, numba.njit(function, inline="always", error_model="numpy"))
