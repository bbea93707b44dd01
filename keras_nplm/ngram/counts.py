"""Counts the n-grams of a text, and looks them up."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Self

import numpy as np

from keras_nplm.ngram.arrays import (
    ArrayDict,
    ArrayMapping,
    FloatArray,
    IntArray,
    narrow_dtype,
    shift_right,
    validate_ids,
)
from keras_nplm.text.windows import END_OF_LINE_ID

MISSING_ROW = -1


@dataclass(frozen=True)
class NgramLevel:
    """The n-grams of one length. An n-gram's row is its index in `keys`.

    Its key is `context * vocabulary_size + last token`, where `context` is the row of its
    other tokens in the previous level. The key size is therefore independent of the length.
    """

    keys: IntArray  # Sorted.
    counts: IntArray
    context_row_count: int
    vocabulary_size: int

    @property
    def contexts(self) -> IntArray:
        return self.keys // self.vocabulary_size

    @property
    def tokens(self) -> IntArray:
        return self.keys % self.vocabulary_size

    @cached_property
    def context_counts(self) -> FloatArray:
        return self.sum_by_context(self.counts)

    def sum_by_context(self, values: IntArray | FloatArray) -> FloatArray:
        return np.bincount(self.contexts, values, self.context_row_count).astype(float, copy=False)

    def find_rows(self, contexts: IntArray, tokens: IntArray) -> IntArray:
        """Return the row of each (context row, token) pair, or `MISSING_ROW`."""
        keys = contexts * self.vocabulary_size + tokens  # Negative for a missing context.
        rows = np.searchsorted(self.keys, keys)
        is_found = rows < len(self.keys)
        is_found[is_found] = self.keys[rows[is_found]] == keys[is_found]
        return np.where(is_found, rows, MISSING_ROW)


def gather_rows(values: IntArray | FloatArray, rows: IntArray) -> FloatArray:
    """Return `values[rows]`, with 0 for `MISSING_ROW`."""
    result = np.zeros(rows.shape)
    is_found = rows != MISSING_ROW
    result[is_found] = values[rows[is_found]]
    return result


def _get_next_context_rows(rows: IntArray, ids: IntArray, length: int) -> IntArray:
    """Convert the row of the n-gram that ends at each token to the next token's context row."""
    if length == 1:
        return shift_right(ids, END_OF_LINE_ID)
    return shift_right(np.where(ids == END_OF_LINE_ID, MISSING_ROW, rows), MISSING_ROW)


class NgramCounts:
    """The count of each n-gram within the lines of a text.

    `levels[k]` holds the n-grams with k tokens of context. `levels[0]` has a row for every
    id, even at count 0, so a unigram's row is its id.
    """

    def __init__(self, levels: list[NgramLevel]) -> None:
        self.levels = levels
        self.order = len(levels)
        self.vocabulary_size = levels[0].vocabulary_size
        self.token_count = int(levels[0].counts.sum())

    @classmethod
    def from_ids(
        cls,
        ids: IntArray,
        vocabulary_size: int,
        order: int,
        context_lengths: IntArray | None = None,
    ) -> Self:
        """Count the n-grams of up to `order` tokens. `Mixture.fit` describes `context_lengths`."""
        if order < 1:
            raise ValueError(f"order must be at least 1, not {order}.")
        ids = validate_ids(ids, vocabulary_size)
        if not len(ids):
            raise ValueError("ids is empty. Pass a training text with at least one token.")
        counts = np.bincount(ids, minlength=vocabulary_size)
        levels = [NgramLevel(np.arange(vocabulary_size), narrow_dtype(counts), 1, vocabulary_size)]
        rows: IntArray = ids
        for length in range(1, order):
            contexts = _get_next_context_rows(rows, ids, length)
            is_counted = contexts != MISSING_ROW
            if context_lengths is not None:
                is_counted &= context_lengths >= length
            keys, inverse, counts = np.unique(
                (contexts * vocabulary_size + ids)[is_counted],
                return_inverse=True,
                return_counts=True,
            )
            levels.append(
                NgramLevel(keys, narrow_dtype(counts), len(levels[-1].keys), vocabulary_size)
            )
            rows = np.full(len(ids), MISSING_ROW)
            rows[is_counted] = inverse
        return cls(levels)

    def add_text(
        self, ids: IntArray, vocabulary_size: int, context_lengths: IntArray | None = None
    ) -> Self:
        """Return the sum of these counts and those of `ids`. `vocabulary_size` may be larger."""
        operands = (self, self.from_ids(ids, vocabulary_size, self.order, context_lengths))
        levels: list[NgramLevel] = []
        rows: list[IntArray] = [np.zeros(1, np.int64)] * 2  # Each operand's rows in the sum.
        for pair in zip(*(operand.levels for operand in operands), strict=True):
            keys = [
                merged_rows[level.contexts] * vocabulary_size + level.tokens
                for merged_rows, level in zip(rows, pair, strict=True)
            ]
            merged, inverse = np.unique(np.concatenate(keys), return_inverse=True)
            counts = np.bincount(inverse, np.concatenate([level.counts for level in pair]))
            context_row_count = len(levels[-1].keys) if levels else 1
            levels.append(
                NgramLevel(
                    merged, narrow_dtype(counts.astype(int)), context_row_count, vocabulary_size
                )
            )
            rows = np.split(inverse, [len(keys[0])])
        return type(self)(levels)

    def look_up_levels(self, ids: IntArray) -> Iterator[tuple[NgramLevel, IntArray, IntArray]]:
        """Yield each level, with every token's context row and n-gram row in it."""
        ids = validate_ids(ids, self.vocabulary_size)
        rows: IntArray = ids
        yield self.levels[0], np.zeros_like(ids), rows
        for length, level in enumerate(self.levels[1:], start=1):
            contexts = _get_next_context_rows(rows, ids, length)
            rows = level.find_rows(contexts, ids)
            yield level, contexts, rows

    def look_up_context_counts(self, ids: IntArray) -> Iterator[FloatArray]:
        """Yield the training count of every token's context of 0, 1, 2, ... tokens."""
        for level, contexts, _ in self.look_up_levels(ids):
            yield gather_rows(level.context_counts, contexts)

    @property
    def bin_count(self) -> int:
        """The number of distinct values that `compute_frequency_bins` can return."""
        return int(np.ceil(np.log(self.token_count))) + 1

    def compute_frequency_bins(self, ids: IntArray) -> IntArray:
        """Return the paper's `ceil(-log((1 + context count) / token_count))` for every token.

        The context is two tokens, or fewer at the start of a line or if `order` is below 3.
        """
        counts, *longer = islice(self.look_up_context_counts(ids), 3)
        if longer:
            counts = np.where(
                shift_right(ids, END_OF_LINE_ID) == END_OF_LINE_ID, longer[0], longer[-1]
            )
        return np.ceil(np.log(self.token_count / (1 + counts))).clip(min=0).astype(np.int64)

    def to_arrays(self) -> ArrayDict:
        """Serialize as a trie: each context's child count, and each n-gram's token and count."""
        arrays: ArrayDict = {"order": np.array(self.order), "counts_1": self.levels[0].counts}
        for n, level in enumerate(self.levels[1:], start=2):
            branches = np.bincount(level.contexts, minlength=level.context_row_count)
            arrays[f"branches_{n}"] = narrow_dtype(branches)
            arrays[f"tokens_{n}"] = narrow_dtype(level.tokens)
            arrays[f"counts_{n}"] = level.counts
        return arrays

    @classmethod
    def from_arrays(cls, arrays: ArrayMapping) -> Self:
        """Deserialize the result of `to_arrays`."""
        size = len(arrays["counts_1"])
        levels = [NgramLevel(np.arange(size), arrays["counts_1"], 1, size)]
        for n in range(2, int(arrays["order"]) + 1):
            branches = arrays[f"branches_{n}"]
            keys = np.repeat(np.arange(len(branches)), branches) * size + arrays[f"tokens_{n}"]
            levels.append(NgramLevel(keys, arrays[f"counts_{n}"], len(branches), size))
        return cls(levels)
