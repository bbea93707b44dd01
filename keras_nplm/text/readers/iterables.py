"""Reads the `lines` argument: a list, generator, pandas Series or `tf.data` dataset of strings."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from keras_nplm.text.readers.streams import CHUNK_LENGTH, enforce_limits, validate_characters


def validate_iterable(items: object, parameter: str) -> None:
    """Raise `TypeError` if iterating over `items` would not give one string per line."""
    is_table = isinstance(items, Mapping) or hasattr(items, "columns")
    if is_table or isinstance(items, str | bytes | os.PathLike) or not isinstance(items, Iterable):
        remedy = "Pass the column that has the text" if is_table else "Pass a list of strings"
        raise TypeError(
            f"`{parameter}` must be an iterable of str, not a {type(items).__name__}. {remedy}."
        )


def read_iterable(items: Iterable[Any], parameter: str, encoding: str = "utf-8") -> Iterator[str]:
    """Yield the chunks that `read_chunks` gives for a file with one item per line.

    A null item is a blank line, a batch is flattened, and `bytes` are decoded with `encoding`.
    """
    return enforce_limits(_join_items(items, parameter, encoding), f"`{parameter}`")


def is_null(value: object) -> bool:
    """Return whether `value` is `None`, NaN, or the `NA` or `NaT` of pandas."""
    is_nan = isinstance(value, float) and math.isnan(value)
    return value is None or is_nan or type(value).__name__ in ("NAType", "NaTType")


def _join_items(items: Iterable[Any], parameter: str, encoding: str) -> Iterator[str]:
    lines: list[str] = []
    length = 0
    for item_number, item in enumerate(_flatten_batches(items), 1):
        line = _convert_to_line(item, f"`{parameter}`, item {item_number}", encoding)
        lines.append(line)
        length += len(line)
        if length >= CHUNK_LENGTH:
            text = "".join(lines)
            yield from (text[i : i + CHUNK_LENGTH] for i in range(0, length, CHUNK_LENGTH))
            lines, length = [], 0
    yield "".join(lines)


def _flatten_batches(items: Iterable[Any]) -> Iterator[Any]:
    for item in items:
        if hasattr(item, "numpy"):  # A tensor.
            item = item.numpy()
        if hasattr(item, "ndim") and item.ndim:
            yield from _flatten_batches(item)
        else:
            yield item.item() if hasattr(item, "ndim") else item


def _convert_to_line(item: object, location: str, encoding: str) -> str:
    if isinstance(item, bytes):
        try:
            item = item.decode(encoding)
        except UnicodeError:
            raise ValueError(f"{location}: the bytes are not {encoding}. Decode them.") from None
    if isinstance(item, str):
        text = validate_characters(item, location).removeprefix("\ufeff")
        return text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n") + "\n"
    if is_null(item):
        return "\n"
    raise TypeError(f"{location}: expected a str, got {type(item).__name__}. Pass only the text.")
