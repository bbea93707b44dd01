"""Recency-weighted counts of the preceding tokens, for the cache model."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from keras_nplm.ngram.affinity import BigramAffinity
from keras_nplm.ngram.arrays import FloatArray, IntArray, shift_right
from keras_nplm.text.windows import END_OF_LINE_ID

CHUNK_SIZE = 256  # Tokens per iteration. It bounds the `(CHUNK_SIZE, window_size)` temporaries.
_PADDING_ID = -1


def compute_cache_counts(
    ids: IntArray, recency_weights: FloatArray, order: int, affinity: BigramAffinity
) -> tuple[FloatArray, FloatArray]:
    """Count the tokens in the window before each position, for each of `order` caches.

    The token at distance d has the weight `recency_weights[d - 1]`. Cache 0 counts every token,
    scaled by its `affinity` with the previous token. Cache k counts only the tokens that followed
    the same k tokens as the target does. A line end is an ordinary token here.

    Returns:
        The weighted count of `ids[t]` and the weighted count of all tokens, each with shape
        `(order, len(ids))`. The second does not depend on `ids[t]`.
    """
    window_size, max_context_length = len(recency_weights), order - 1
    oldest_first_weights = recency_weights[::-1].copy()
    padded = np.concatenate([np.full(window_size + max_context_length, _PADDING_ID), ids])
    previous_ids = shift_right(ids, END_OF_LINE_ID)
    target_counts, total_counts = np.zeros((2, order, len(ids)))
    for start in range(0, len(ids), CHUNK_SIZE):
        chunk = slice(start, start + CHUNK_SIZE)
        span = padded[start : chunk.stop + window_size + max_context_length]
        windows, tokens = sliding_window_view(span[:-1], window_size), span[window_size:, None]
        # (max_context_length + chunk_length, window_size)
        matches = (windows == tokens) & (windows != _PADDING_ID)
        is_target = matches[max_context_length:]  # (chunk_length, window_size)
        position_weights = _compute_window_affinities(
            previous_ids[chunk], span[max_context_length:-1], window_size, affinity
        )
        has_same_context = np.ones_like(is_target)
        for k in range(order):
            if k:
                has_same_context = has_same_context & matches[max_context_length - k : -k]
                position_weights = has_same_context
            target_counts[k, chunk] = (position_weights * is_target) @ oldest_first_weights
            total_counts[k, chunk] = position_weights @ oldest_first_weights
    return target_counts, total_counts


def _compute_window_affinities(
    previous_ids: IntArray, span: IntArray, window_size: int, affinity: BigramAffinity
) -> FloatArray:
    """Return in row t the affinities of `previous_ids[t]` with `span[t : t + window_size]`."""
    row_ids, rows = np.unique(previous_ids, return_inverse=True)
    column_ids, columns = np.unique(span, return_inverse=True)
    table = affinity.compute_table(row_ids, column_ids.clip(min=0)) * (column_ids != _PADDING_ID)
    return table.take(rows[:, None] * len(column_ids) + sliding_window_view(columns, window_size))
