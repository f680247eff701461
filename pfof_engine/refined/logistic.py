"""Logistic regression whose sums avoid BLAS, so that they repeat on any number of threads."""

from collections.abc import Sequence

import numpy as np

from pfof_engine.arrays import Bools, Floats

_RIDGE = 1.0  # a unit normal prior on each standardized weight: enough for 150 groups
_N_STEPS = 8


def predict(weights: Sequence[float] | Floats, features: Floats) -> Floats:
    """Return a probability for each column of `features`."""
    return 0.5 + 0.5 * np.tanh(np.einsum("i,ij", np.asarray(weights), features) / 2)


def regress(features: Floats, outcome: Bools) -> Floats:
    """Return the most probable weights. The first row of `features` is the constant 1."""
    mean, scale = features.mean(axis=1), features.std(axis=1)
    mean[0], scale[scale < 1e-9] = 0, 1
    standard = (features - mean[:, None]) / scale[:, None]
    weights = np.zeros(len(features))
    for _ in range(_N_STEPS):
        p = predict(weights, standard)
        slope = np.einsum("ij,j", standard, outcome - p) - _RIDGE * weights
        curvature = np.einsum("ij,kj", standard * (p * (1 - p)), standard)
        weights += np.linalg.solve(curvature + _RIDGE * np.eye(len(weights)), slope)
    weights /= scale
    weights[0] -= (weights * mean).sum()
    return weights
