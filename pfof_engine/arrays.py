"""Names for the array types that pass between stages."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def as_floats(values: ArrayLike) -> Floats:
    """Return native, contiguous, writable doubles: the one layout that kernels compile for."""
    return np.require(values, np.float64, ["C", "W", "A", "E"])
