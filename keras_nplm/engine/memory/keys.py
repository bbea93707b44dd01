"""A word's key: its first letters in one integer, from which a shortlist is chosen.

The letters are digits in base `_KEY_BASE`. Below them are the word's Unicode plane, and whether it
is confirmed. The digits of an emoji are all 0.
"""

import numpy as np
import tensorflow as tf

from keras_nplm.engine.memory.typed_chunk import TypedChunk
from keras_nplm.engine.query import Query
from keras_nplm.engine.tables import clip_integers
from keras_nplm.lexicon.alphabet import Alphabet

KEY_LENGTH = 4
_KEY_BASE, _FLAG_RANGE = 120, 8
PLANE_COUNT = _FLAG_RANGE // 2
_PAIR_RANGE = _KEY_BASE**2
_DIGIT_WEIGHTS = (_FLAG_RANGE * _KEY_BASE ** np.arange(KEY_LENGTH)[::-1]).astype(np.int32)
# After "mg/", the typed prefix is empty and fits every word. This factor on each matching letter of
# the chunk offsets the range of the words' probabilities after two letters.
_CHUNK_LETTER_FACTOR = 30.0


def pack_key(values: tf.Tensor, plane: tf.Tensor, is_confirmed: tf.Tensor) -> tf.Tensor:
    """Return the key of a word with these cluster `values`. `is_confirmed` is 0 or 1."""
    digits = _convert_to_digits(values[:KEY_LENGTH])
    return tf.reduce_sum(digits * _DIGIT_WEIGHTS) + 2 * plane + is_confirmed


def is_confirmed(keys: tf.Tensor) -> tf.Tensor:
    """Return whether each word was typed often enough not to be a typo."""
    return keys % 2 > 0


def is_emoji(keys: tf.Tensor) -> tf.Tensor:
    """Return whether each word is an emoji."""
    return keys < _FLAG_RANGE


def get_planes(keys: tf.Tensor) -> tf.Tensor:
    """Return the Unicode plane of each word's code points beyond ASCII."""
    return keys % _FLAG_RANGE // 2


def compute_digit_likelihoods(query: Query, chunk: TypedChunk, alphabet: Alphabet) -> tf.Tensor:
    """Return `(KEY_LENGTH, _KEY_BASE)`: the best `Query.letter_likelihoods` of each digit."""
    # A spare letter has no value of its own, so it joins the digit of the end of a word.
    letter_values = np.zeros(alphabet.letter_count, np.int32)
    letter_values[list(alphabet.letter_ids.values())] = list(alphabet.letter_ids)
    letter_likelihoods = query.letter_likelihoods[:KEY_LENGTH]
    likelihoods = tf.math.unsorted_segment_max(
        tf.transpose(letter_likelihoods), _convert_to_digits(letter_values), _KEY_BASE
    )
    floors = tf.reduce_min(letter_likelihoods, axis=1, keepdims=True)
    likelihoods = tf.maximum(tf.transpose(likelihoods), floors)
    # A typed letter that the model lacks matches its own digit, also that of a released memory.
    values = tf.concat([query.typed.version1_values[:KEY_LENGTH], chunk.values[:KEY_LENGTH]], 0)
    digits = tf.one_hot(_convert_to_digits(values, end_digit=-1), _KEY_BASE)
    typed_digits, chunk_digits = tf.split(digits, 2)
    chunk_digits *= tf.where(chunk.length > query.typed.length, _CHUNK_LETTER_FACTOR, 1.0)
    return tf.maximum(likelihoods, tf.maximum(typed_digits, chunk_digits))


def estimate_prefix_likelihoods(keys: tf.Tensor, digit_likelihoods: tf.Tensor) -> tf.Tensor:
    """Return the product of `digit_likelihoods` over the digits of each of `keys`."""
    # Digits are read in pairs, because an integer division costs more than a table of products.
    rows = tf.unstack(digit_likelihoods)
    first, second = (tf.reshape(rows[i][:, None] * rows[i + 1], [-1]) for i in (0, 2))
    divisor = _PAIR_RANGE * _FLAG_RANGE
    keys = clip_integers(keys, 0, _PAIR_RANGE * divisor - 1)
    first_pairs = keys // divisor
    remainders = tf.cast(keys - first_pairs * divisor, tf.float32)  # Exact: they have 17 bits.
    second_pairs = tf.cast(remainders * (1 / _FLAG_RANGE), tf.int32)
    return tf.gather(first, first_pairs) * tf.gather(second, second_pairs)


def _convert_to_digits(values: tf.Tensor, end_digit: int = 0) -> tf.Tensor:
    return tf.where(values == 0, end_digit, values % (_KEY_BASE - 1) + 1)
