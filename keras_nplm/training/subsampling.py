"""Finds the positions that an epoch can mostly skip, because their contexts are so frequent."""

import numpy as np
from numpy.typing import NDArray

from keras_nplm.text.windows import END_OF_LINE_ID, TokenIds, build_contexts

# These values are heuristics. They skip about a quarter of a corpus of short sentences.
SUBSAMPLING_PERIOD = 4  # An epoch trains on one in this many of the redundant positions.
_MIN_CONTEXT_COUNT = 100
_MAX_LINE_PREFIX_LENGTH = 2
_MIN_LINE_END_PROBABILITY = 0.9


def find_redundant_positions(ids: TokenIds) -> NDArray[np.bool_]:
    """Return a mask of the positions after a frequent line prefix, or a usual last token.

    The choice depends only on the context, so skipping does not bias P(target | context).

    >>> ids = np.array([[7, 8, word, 9, 0] for word in range(10, 210)], np.int32)
    >>> find_redundant_positions(ids.ravel())[:5].tolist()
    [True, True, True, False, True]
    """
    size = int(ids.max()) + 1
    line_ends = np.flatnonzero(ids == END_OF_LINE_ID)
    counts = np.bincount(ids, minlength=size)
    last_counts = np.bincount(ids[line_ends - 1], minlength=size)
    ends_lines = last_counts >= np.maximum(_MIN_CONTEXT_COUNT, _MIN_LINE_END_PROBABILITY * counts)
    is_redundant = np.append(False, ends_lines[ids[:-1]])

    for length in range(_MAX_LINE_PREFIX_LENGTH + 1):
        positions = np.append(0, line_ends + 1) + length
        positions = positions[positions < len(ids)]
        contexts = build_contexts(ids, positions, _MAX_LINE_PREFIX_LENGTH)
        keys = np.ravel_multi_index(tuple(contexts.T), (size,) * _MAX_LINE_PREFIX_LENGTH)
        _, inverse, context_counts = np.unique(keys, return_inverse=True, return_counts=True)
        is_redundant[positions[context_counts[inverse] >= _MIN_CONTEXT_COUNT]] = True
    return is_redundant
