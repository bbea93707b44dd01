"""The ratio of a token's bigram probability to its unigram probability."""

import numpy as np

from keras_nplm.ngram.arrays import FloatArray, IntArray
from keras_nplm.ngram.counts import NgramCounts, NgramLevel, gather_rows


class BigramAffinity:
    """P(w | v) / P(w) in the training text, which is always positive.

    P(w) is the add-one unigram. P(w | v) subtracts `discount` from each bigram count, and
    distributes that mass in proportion to one plus the number of distinct predecessors of w.
    """

    def __init__(self, counts: NgramCounts, discount: float) -> None:
        size, empty = counts.vocabulary_size, np.zeros(0, np.int64)
        bigrams = counts.levels[1] if counts.order > 1 else NgramLevel(empty, empty, size, size)
        unigram = (counts.levels[0].counts + 1.0) / (counts.token_count + size)
        discounted = (bigrams.counts - discount) / bigrams.context_counts[bigrams.contexts]
        predecessor_counts = np.bincount(bigrams.tokens, minlength=size) + 1
        self._bigrams = bigrams
        self._discounted_ratios = discounted / unigram[bigrams.tokens]
        self._backoff_weights = 1 - bigrams.sum_by_context(discounted)
        self._backoff_ratios = predecessor_counts / predecessor_counts.sum() / unigram

    def compute_table(self, previous_ids: IntArray, next_ids: IntArray) -> FloatArray:
        """Return the ratio of every pair, with shape `(len(previous_ids), len(next_ids))`."""
        rows = self._bigrams.find_rows(previous_ids[:, None], next_ids[None, :])
        backoff = self._backoff_weights[previous_ids, None] * self._backoff_ratios[next_ids]
        return gather_rows(self._discounted_ratios, rows) + backoff
