"""Constant integer tables that stay small in a file, indexed by int32 tensors."""

import contextlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextvars import ContextVar

import numpy as np
import tensorflow as tf
from numpy.typing import ArrayLike, NDArray

_SCRAMBLER = 0x2545F491  # Any large odd number does.
_FIRST_MULTIPLIERS = np.random.default_rng(0).integers(2**31, size=(128, 1), dtype=np.int32)
# Larger values of either make a hash table smaller, and its construction slower.
_KEYS_PER_BUCKET = 5
_LOAD_FACTOR = 0.96
_MIN_DEFERRED_SIZE = 2**16  # In elements. Smaller tables cost the converter little.
_PLACEHOLDER_SIZE = 32

type DeferredTables = dict[bytes, NDArray[np.integer]]

_deferred_tables: ContextVar[DeferredTables | None] = ContextVar("deferred_tables", default=None)


@contextlib.contextmanager
def defer_large_tables() -> Iterator[DeferredTables]:
    """Trace a short placeholder for each large table, and yield the tables by its bytes.

    The converter needs over a hundred bytes of memory for each byte of a table. So an exporter
    converts the placeholders, and then replaces their buffers.
    """
    tables: DeferredTables = {}
    token = _deferred_tables.set(tables)
    try:
        yield tables
    finally:
        _deferred_tables.reset(token)


def _get_traced_table(table: NDArray[np.integer]) -> NDArray[np.integer]:
    tables = _deferred_tables.get()
    if tables is None or table.size < _MIN_DEFERRED_SIZE:
        return table
    index = next((i for i, other in enumerate(tables.values()) if other is table), len(tables))
    placeholder = np.random.default_rng(index).bytes(_PLACEHOLDER_SIZE * table.itemsize)
    tables[placeholder] = table
    return np.frombuffer(placeholder, table.dtype)


class CompactIntegerArray:
    """Integers, stored in the narrowest of uint8, int16 and int32 that holds their range."""

    def __init__(self, values: ArrayLike) -> None:
        wide_values = np.asarray(values, np.int64)
        limits = next(
            limits
            for limits in (np.iinfo(np.uint8), np.iinfo(np.int16), np.iinfo(np.int32))
            if np.ptp(wide_values) <= limits.max - limits.min
        )
        is_in_range = limits.min <= wide_values.min() and wide_values.max() <= limits.max
        self._offset = 0 if is_in_range else int(wide_values.min()) - limits.min
        self._stored: NDArray[np.integer] = (wide_values - self._offset).astype(limits.dtype)

    def __getitem__(self, indices: tf.Tensor) -> tf.Tensor:
        # The converter would fold a cast of the whole table, and store the result.
        values = tf.cast(tf.gather(_get_traced_table(self._stored), indices), tf.int32)
        return values + self._offset if self._offset else values

    def read_all(self) -> tf.Tensor:
        """Return all the values."""
        return tf.constant(self._stored.astype(np.int32) + self._offset)


class MonotonicArray:
    """Non-decreasing integers, stored as a base for each page and a byte for each element.

    The leading elements that rise too fast for a byte each have a page of their own.
    """

    def __init__(self, values: NDArray[np.integer]) -> None:
        def count_leading(page_size: int) -> int:
            spans = values[page_size - 1 :] - values[: max(0, len(values) - page_size + 1)]
            return int(np.flatnonzero(spans > np.iinfo(np.uint8).max).max(initial=-1)) + 1

        size = min((8, 16, 32, 64), key=lambda size: count_leading(size) + len(values) / size)
        self._page_size, self._shift = size, count_leading(size) * (size - 1)
        indices = np.arange(len(values))
        pages = np.minimum(indices, (indices + self._shift) // size)
        bases = values[np.unique(pages, return_index=True)[1]]
        self._residuals = CompactIntegerArray(values - bases[pages])
        # Without their linear trend, the bases mostly fit 16 bits.
        self._slope = round(int(bases[-1]) / len(bases))
        self._bases = CompactIntegerArray(bases - self._slope * np.arange(len(bases)))

    def __getitem__(self, indices: tf.Tensor) -> tf.Tensor:
        pages = (indices + self._shift) // self._page_size
        pages = tf.minimum(indices, pages) if self._shift else pages
        return self._bases[pages] + pages * self._slope + self._residuals[indices]


class PagedLookupTable:
    """A long table whose pages mostly repeat. Indexing returns an index into `values`."""

    PAGE_SIZE = 256

    def __init__(self, table: NDArray[np.int64]) -> None:
        page_ids: dict[bytes, int] = {}
        rows = table.reshape(-1, self.PAGE_SIZE)
        self._page_ids = CompactIntegerArray(
            [page_ids.setdefault(row.tobytes(), len(page_ids)) for row in rows]
        )
        pages = (np.frombuffer(page, table.dtype) for page in page_ids)
        values, indices = zip(*(np.unique(p, return_inverse=True) for p in pages), strict=True)
        self.values = np.concatenate(values)
        self._indices = CompactIntegerArray(np.concatenate(indices))
        self._starts = np.cumsum([0, *map(len, values)], dtype=np.int32)

    def __getitem__(self, indices: tf.Tensor) -> tf.Tensor:
        pages = indices // self.PAGE_SIZE
        page_ids = self._page_ids[pages]
        offsets = self._indices[indices + (page_ids - pages) * self.PAGE_SIZE]
        return tf.gather(self._starts, page_ids) + offsets


class HashTable:
    """Maps int32 keys to small integers in one probe, at five bytes a key. Key 0 maps to 0.

    A key's bucket holds a multiplier that sends the bucket's keys to free slots. A slot holds key
    plus value, so that any other key reads a value that is out of range. Keys are scrambled first,
    because that needs them far apart.
    """

    def __init__(self, values: Mapping[int, int]) -> None:
        values = {_wrap_to_int32(key * _SCRAMBLER): v for key, v in {**values, 0: 0}.items()}
        self._max_value = max(values.values())
        # Odd sizes, so that a remainder depends on all the bits of a key.
        self._multipliers = np.ones((len(values) // _KEYS_PER_BUCKET + 8) | 1, np.int32)
        self._slots = np.zeros((int(len(values) / _LOAD_FACTOR) + 64) | 1, np.int32)
        buckets = defaultdict(list)
        for key in values:
            buckets[key % len(self._multipliers)].append(key)

        is_used = np.zeros(len(self._slots), np.bool_)
        for bucket, keys in sorted(buckets.items(), key=lambda item: -len(item[1])):
            self._multipliers[bucket], slots = _find_free_slots(np.array(keys, np.int32), is_used)
            is_used[slots] = True
            self._slots[slots] = [_wrap_to_int32(key + values[key]) for key in keys]

    def look_up(self, keys: tf.Tensor, default: tf.Tensor) -> tf.Tensor:
        """Return the value of each of `keys`, or `default` where there is none."""
        keys *= _SCRAMBLER
        multipliers = tf.gather(self._multipliers, keys % len(self._multipliers))
        values = tf.gather(self._slots, (keys + multipliers) * multipliers % len(self._slots))
        values -= keys
        return tf.where(clip_integers(values, 0, self._max_value) == values, values, default)


def clip_integers(values: tf.Tensor, minimum: tf.Tensor, maximum: tf.Tensor) -> tf.Tensor:
    """Clip int32 `values`. `tf.clip_by_value(values, 0, 6)` would become a float operator."""
    return tf.maximum(tf.minimum(values, maximum), minimum)


def _find_free_slots(
    keys: NDArray[np.int32], is_used: NDArray[np.bool_]
) -> tuple[int, NDArray[np.int32]]:
    """Return a multiplier that sends `keys` to distinct unused slots, and those slots."""
    multipliers = _FIRST_MULTIPLIERS
    while True:
        slots = (keys + multipliers) * multipliers % len(is_used)
        for row in np.flatnonzero(~is_used[slots].any(axis=1)):
            if len(set(slots[row].tolist())) == len(keys):
                return int(multipliers[row, 0]), slots[row]
        multipliers = multipliers * _SCRAMBLER + 1


def _wrap_to_int32(value: int) -> int:
    return (value + 2**31) % 2**32 - 2**31
