"""Stores a word in both buffers as the low 16 bits of its code points, two to an element."""

import numpy as np
import tensorflow as tf

from keras_nplm.engine.memory import keys
from keras_nplm.engine.memory.typed_chunk import TypedChunk
from keras_nplm.runtime.contract import TEXT_LENGTH

MAX_STORED_WORD_LENGTH = 24  # In code points.
SPELLING_SIZE = MAX_STORED_WORD_LENGTH // 2  # Element `i` holds code points `i` and `i + 12`.
_PLANE_SIZE, _PAGE_SIZE = 2**16, 128
# An emoji mixes planes, so there the page of each unit gives its plane: tags, then pictographs.
_EMOJI_PLANES = np.zeros(_PLANE_SIZE // _PAGE_SIZE, np.int32)
_EMOJI_PLANES[0], _EMOJI_PLANES[0xF000 // _PAGE_SIZE : 0xFE00 // _PAGE_SIZE] = 14, 1

# This many words may share their first `KEY_LENGTH` letters before a rarer one is overlooked.
_PRESELECTED_COUNT = 48
_LATER_POSITIONS = np.arange(keys.KEY_LENGTH, SPELLING_SIZE, dtype=np.int32)
# Keeps the low 5 bits, which both cases of most Latin, Greek and Cyrillic letters share.
_CASELESS_MULTIPLIER = 2**27
MISMATCH_PENALTY = 100.0  # About the inverse of the probability of an edit.


def pack_spelling(code_points: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Return a word's elements, and the Unicode plane that all of it but ASCII must share."""
    low_units, high_units = tf.split(code_points % _PLANE_SIZE, 2)
    plane = tf.reduce_max(code_points) // _PLANE_SIZE % keys.PLANE_COUNT
    return low_units + high_units * _PLANE_SIZE, plane


def unpack_spellings(spellings: tf.Tensor, word_keys: tf.Tensor) -> tf.Tensor:
    """Return the `(n, MAX_STORED_WORD_LENGTH)` code points of `(n, SPELLING_SIZE)` `spellings`."""
    units = tf.concat([spellings, spellings // _PLANE_SIZE], axis=1) % _PLANE_SIZE
    pages = tf.cast(tf.cast(units, tf.float32) * (1 / _PAGE_SIZE), tf.int32)
    is_emoji = tf.cast(keys.is_emoji(word_keys), tf.int32)
    word_planes = keys.get_planes(word_keys) * (1 - is_emoji)
    planes = tf.minimum(pages, 1) * word_planes[:, None]
    planes += tf.gather(_EMOJI_PLANES, pages) * tf.minimum(units, is_emoji[:, None])
    return units + planes * _PLANE_SIZE


def read_rows(buffer: tf.Tensor, start: int, row_size: int, indices: tf.Tensor) -> tf.Tensor:
    """Return rows of the matrix at `start` in `buffer`, without the copy that a slice makes."""
    return tf.gather(buffer, indices[:, None] * row_size + tf.range(start, start + row_size))


def select_words(
    scores: tf.Tensor,
    count: int,
    buffer: tf.Tensor,
    spellings_start: int,
    text: tf.Tensor,
    chunk: TypedChunk,
) -> tuple[tf.Tensor, tf.Tensor]:
    """Return the best `count` scores and their slots, after comparing the letters past the keys.

    Args:
        scores: By slot, from the keys.
        count: The number of words to return.
        buffer: Holds the spellings.
        spellings_start: The index in `buffer` of the spelling of slot 0.
        text: The contract's input.
        chunk: The end of `text`.
    """
    scores, slots = tf.math.top_k(scores, _PRESELECTED_COUNT)
    stored = tf.gather(
        buffer, slots[:, None] * SPELLING_SIZE + (spellings_start + _LATER_POSITIONS)
    )
    text_indices = tf.maximum(TEXT_LENGTH + _LATER_POSITIONS - chunk.width, 0)
    typed = tf.gather(text, tf.minimum(text_indices, TEXT_LENGTH - 1))
    multipliers = tf.where(text_indices < TEXT_LENGTH, _CASELESS_MULTIPLIER, 0)
    differences = tf.abs(tf.cast((stored - typed) * multipliers, tf.float32))
    mismatch_counts = tf.reduce_sum(tf.minimum(differences, 1.0), axis=1)
    scores, indices = tf.math.top_k(scores / (1 + MISMATCH_PENALTY * mismatch_counts), count)
    return scores, tf.gather(slots, indices)
