"""Checks on the numbers that users give."""

from numbers import Integral, Real

from pfof_engine.errors import InputError


def checked_number(name: str, value: object, low: float, high: float) -> float:
    """Return `value` as a float, if it is a number from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high:
        raise InputError(f"{name} must be a number from {low:g} to {high:g}, not {value}.")
    return float(value)


def checked_seed(seed: object) -> int:
    """Return `seed` as an int, if it is a whole number that a FITS header can hold."""
    if isinstance(seed, bool) or not isinstance(seed, Integral) or not 0 <= int(seed) < 2**63:
        raise InputError(f"seed must be a whole number from 0 to 2⁶³ − 1, not {seed}.")
    return int(seed)
