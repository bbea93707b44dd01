"""Argument validation that the whole package shares."""

import math
from numbers import Integral


def validate_integer(name: str, value: object, minimum: int, maximum: int | None = None) -> None:
    """Raise a `ValueError` unless the argument `name` is an integer in `[minimum, maximum]`."""
    upper_bound = math.inf if maximum is None else maximum
    if isinstance(value, Integral) and minimum <= int(value) <= upper_bound:
        return
    limits = f"of at least {minimum}" if maximum is None else f"from {minimum} to {maximum:,}"
    raise ValueError(f"{name} must be an integer {limits}, but is {value!r}.")


def validate_string(name: str, value: object) -> None:
    """Raise a `TypeError` unless the argument `name` is a `str`."""
    if not isinstance(value, str):
        raise TypeError(f"{name} must be a str, but has the type {type(value).__name__}.")
