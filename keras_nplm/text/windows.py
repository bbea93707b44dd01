"""Builds the network's input contexts from a sequence of token ids."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

type TokenIds = NDArray[np.int32]

END_OF_LINE_ID = 0  # Ends every line, and pads a context before the start of its line.
UNKNOWN_ID = 1


def build_contexts(
    ids: TokenIds, positions: NDArray[np.integer], context_size: int, across_lines: bool = False
) -> TokenIds:
    """Return the ids before each position, oldest first: `(len(positions), context_size)`.

    Args:
        ids: A 1-D sequence of token ids. It is not copied.
        positions: 1-D indices from 0 to `len(ids)`, inclusive.
        context_size: The length of a context. `END_OF_LINE_ID` pads it on the left.
        across_lines: Whether a context extends into earlier lines.

    >>> build_contexts(np.array([7, 0, 8, 9]), np.array([1, 3, 4]), 3).tolist()
    [[0, 0, 7], [0, 0, 8], [0, 8, 9]]
    """
    needs_padding = positions < context_size
    if needs_padding.all():
        contexts = np.empty((len(positions), context_size), ids.dtype)
    else:
        contexts = sliding_window_view(ids, context_size)[np.maximum(positions - context_size, 0)]
    if needs_padding.any():
        padded = np.pad(ids[:context_size], (context_size, 0), constant_values=END_OF_LINE_ID)
        padded_windows = sliding_window_view(padded, context_size)
        contexts[needs_padding] = padded_windows[positions[needs_padding]]
    return contexts if across_lines else mask_earlier_lines(contexts)


def build_word_contexts(word_ids: NDArray[np.integer], context_size: int) -> TokenIds:
    """Return, for each of `word_ids`, a context that has only that word, inside a sentence.

    An unknown word precedes it, because at the start of a line "is" would open a question.

    >>> build_word_contexts(np.array([7, 8]), 3).tolist()
    [[0, 1, 7], [0, 1, 8]]
    """
    contexts = np.full((len(word_ids), context_size), END_OF_LINE_ID, np.int32)
    contexts[:, -2:], contexts[:, -1] = UNKNOWN_ID, word_ids
    return contexts


def mask_earlier_lines(contexts: TokenIds) -> TokenIds:
    """Return `contexts` with `END_OF_LINE_ID` in place of all ids before a row's last line end."""
    is_masked = np.logical_or.accumulate(contexts[:, ::-1] == END_OF_LINE_ID, axis=1)[:, ::-1]
    return np.where(is_masked, END_OF_LINE_ID, contexts)
