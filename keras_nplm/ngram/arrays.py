"""Array types, token id validation, and helpers for serialized dictionaries of arrays."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

IntArray = NDArray[np.integer[Any]]
FloatArray = NDArray[np.floating[Any]]
ArrayDict = dict[str, NDArray[Any]]
ArrayMapping = Mapping[str, NDArray[Any]]


def validate_ids(ids: IntArray, vocabulary_size: int) -> NDArray[np.int64]:
    """Return `ids` as int64, which n-gram keys require. Raise `ValueError` for invalid ids."""
    ids = np.asarray(ids)
    if ids.ndim != 1 or (ids.size and ids.dtype.kind not in "iu"):
        raise ValueError(f"ids must be 1-D integers, not {ids.dtype} of shape {ids.shape}.")
    invalid_ids = ids[(ids < 0) | (ids >= vocabulary_size)]
    if invalid_ids.size:
        raise ValueError(
            f"ids must be from 0 to {vocabulary_size - 1}, but one is {invalid_ids[0]}. "
            "Encode the text with the model's vocabulary."
        )
    return ids.astype(np.int64, copy=False)


def shift_right(values: IntArray, fill_value: int) -> IntArray:
    """Return `values[t - 1]` at each index t, and `fill_value` at index 0."""
    return np.concatenate([[fill_value], values])[:-1]


def narrow_dtype(values: IntArray) -> IntArray:
    """Cast non-negative `values` to the smallest dtype that holds them."""
    return values.astype(np.min_scalar_type(int(values.max(initial=0))))


def add_key_prefix(prefix: str, arrays: ArrayMapping) -> ArrayDict:
    """Return `arrays` with `prefix` and a dot before every key."""
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def select_key_prefix(prefix: str, arrays: ArrayMapping) -> ArrayDict:
    """Return the arrays that `add_key_prefix` stored under `prefix`, with their original keys."""
    start = f"{prefix}."
    return {name.removeprefix(start): arrays[name] for name in arrays if name.startswith(start)}
