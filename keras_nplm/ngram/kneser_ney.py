"""Interpolated modified Kneser-Ney smoothing."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from keras_nplm.ngram.arrays import ArrayDict, ArrayMapping, FloatArray, IntArray, narrow_dtype
from keras_nplm.ngram.counts import NgramCounts, gather_rows

# For counts 0 to 3, where the estimate is undefined or not positive: half of each count.
_FALLBACK_DISCOUNTS = (0.0, 0.5, 1.0, 1.5)


class KneserNey:
    """Chen and Goodman's interpolated modified Kneser-Ney model.

        P(w | h) = (a(h w) - D(a(h w)) + mass(h) P(w | h without its first token)) / total(h)

    `a` is the adjusted count, `D` the discount for a count of 1, 2, or 3 and more, and
    `total` and `mass` are their sums over w. The unigram backs off to the uniform distribution.

    Args:
        ids: The training text, as 1-D token ids in which 0 ends a line.
        vocabulary_size: One more than the largest valid id.
        order: The length of the longest n-grams.
        context_lengths: As for `Mixture.fit`.

    >>> model = KneserNey(np.array([2, 3, 0, 2, 0]), vocabulary_size=4, order=2)
    >>> model.probabilities(np.array([2, 3])).tolist()
    [0.625, 0.375]
    """

    def __init__(
        self,
        ids: IntArray,
        vocabulary_size: int,
        order: int = 5,
        context_lengths: IntArray | None = None,
    ) -> None:
        self.counts = NgramCounts.from_ids(ids, vocabulary_size, order, context_lengths)
        self.discounts: FloatArray = np.array(list(map(_estimate_discounts, self._adjusted_counts)))

    def probabilities(self, ids: IntArray) -> FloatArray:
        """Return P(`ids[t]` | the preceding tokens of its line), with the shape of `ids`."""
        result: FloatArray = np.full(len(ids), 1 / self.counts.vocabulary_size)
        for k, (_, contexts, rows) in enumerate(self.counts.look_up_levels(ids)):
            totals, discount_masses = self._context_sums[k]
            count = gather_rows(self._adjusted_counts[k], rows)
            discounted = count - self.discounts[k, count.clip(max=3).astype(int)]
            total = gather_rows(totals, contexts)
            backoff = gather_rows(discount_masses, contexts) * result
            np.divide(discounted + backoff, total, out=result, where=total > 0)
        return result

    @cached_property
    def _adjusted_counts(self) -> list[IntArray]:
        return [narrow_dtype(counts) for counts in _compute_adjusted_counts(self.counts)]

    @cached_property
    def _context_sums(self) -> list[tuple[FloatArray, FloatArray]]:
        """For each level, `total` and `mass` of every context."""
        levels = zip(self.counts.levels, self._adjusted_counts, self.discounts, strict=True)
        return [
            (level.sum_by_context(counts), level.sum_by_context(discounts[counts.clip(max=3)]))
            for level, counts, discounts in levels
        ]

    def to_arrays(self) -> ArrayDict:
        """Serialize the model as a dictionary of arrays."""
        return self.counts.to_arrays() | {"discounts": self.discounts}

    @classmethod
    def from_arrays(cls, arrays: ArrayMapping) -> Self:
        """Deserialize the result of `to_arrays`."""
        model = cls.__new__(cls)
        model.counts = NgramCounts.from_arrays(arrays)
        model.discounts = arrays["discounts"]
        return model


def _compute_adjusted_counts(counts: NgramCounts) -> Iterator[IntArray]:
    """Yield, for each level, the number of distinct predecessors of each n-gram.

    The longest n-grams and those that start a line have none, and keep their raw counts.
    """
    # The row of each n-gram without its first token, in the previous level.
    suffixes: IntArray = np.zeros(counts.vocabulary_size, np.int64)
    for shorter, longer in pairwise(counts.levels):
        contexts = suffixes[longer.contexts]
        by_context = np.argsort(contexts)  # Sorted lookups are several times faster.
        suffixes = np.empty_like(contexts)
        suffixes[by_context] = shorter.find_rows(contexts[by_context], longer.tokens[by_context])
        predecessors = np.bincount(suffixes, minlength=len(shorter.keys))
        yield np.where(predecessors > 0, predecessors, shorter.counts)
    yield counts.levels[-1].counts


def _estimate_discounts(counts: IntArray) -> FloatArray:
    """Return the discounts of counts 0 to 3, or fixed ones for a small or repetitive text."""
    n = np.bincount(counts.clip(max=5), minlength=5)  # n[k] n-grams have a count of k.
    if n[1:4].all():
        k = np.arange(1, 4)
        discounts = k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[k + 1] / n[k]
        if (discounts > 1e-9).all():  # Rounding can leave a zero discount just above zero.
            return np.concatenate([[0.0], discounts])
    return np.array(_FALLBACK_DISCOUNTS)
