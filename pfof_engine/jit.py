"""The one compilation policy.

Kernels are serial and release the GIL; `pfof_engine.parallel` spreads them over cores. Numba's own
`parallel=True` aborts the process when two threads enter it under the workqueue layer.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function, **options: Any) -> Function:
    """Compile `function` on first use, and keep the machine code on disk where that is allowed."""
    compiled = numba.njit(function, nogil=True, error_model="numpy", **options)
    with suppress(RuntimeError):  # no writable cache folder: compile in every process
        compiled.enable_caching()
    return cast(Function, compiled)


def summing_kernel(function: Function) -> Function:
    """Compile a kernel whose long sums may be regrouped, so that they use vector instructions."""
    return kernel(function, fastmath={"reassoc", "contract"})


def inline(function: Function) -> Function:
    """Compile `function` into its callers: for small helpers of hot loops that take arrays."""
    return cast(Function, numba.njit(function, inline="always", error_model="numpy"))
