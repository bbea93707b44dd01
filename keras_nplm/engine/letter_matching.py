"""Matches typed letters with the letters that they stand for, or are the beginning of.

Each kind of match adds operators only for an alphabet that needs it.
"""

from typing import NamedTuple

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from keras_nplm.engine.casing import CasingMode
from keras_nplm.engine.parsing import MAX_PREFIX_LENGTH, TypedPrefix
from keras_nplm.lexicon import letter_forms
from keras_nplm.lexicon.alphabet import Alphabet

_FINAL_SPLITS = [*map(letter_forms.split_final_consonant, range(1, letter_forms.FINAL_COUNT))]
# By the index of a Korean syllable's final consonant: what its last key adds to the syllable's
# value, and the value of that key. No letter has the form 0.
_LAST_KEY_OFFSETS = np.array([0, *(i - r for i, (r, _) in enumerate(_FINAL_SPLITS, 1))], np.int32)
_LAST_KEYS = np.array([0, *(ord(key) for _, key in _FINAL_SPLITS)], np.int32)


class LetterMatches(NamedTuple):
    """Masks of shape `(letter_count, MAX_PREFIX_LENGTH)`, or `None` where no letter can match."""

    equivalent: list[tf.Tensor]  # The typed letter is a correct way to write the letter.
    partly_marked: list[tf.Tensor]  # It lacks some of the letter's marks.
    unfinished: tf.Tensor | None  # It is the last, and further keys turn it into the letter.
    # It is the last, and a Korean syllable whose last key starts the next one: 핫 of 하세.
    first_of_pair: tf.Tensor | None
    second_of_pair: tf.Tensor | None


def match_letters(typed: TypedPrefix, alphabet: Alphabet) -> LetterMatches:
    """Compare the typed prefix with the forms of each letter."""
    forms = alphabet.forms
    equivalent, partly_marked = [], []
    if forms.equivalent is not None:
        equivalent.append(_match_forms(forms.equivalent, typed.alternative_values))
    if forms.uppercase is not None:
        is_uppercase = tf.cast(typed.mode == CasingMode.UPPER, tf.float32)
        equivalent.append(_match_forms(forms.uppercase, typed.values) * is_uppercase)
    if forms.dotted is not None:
        partly_marked.append(_match_forms(forms.dotted, typed.alternative_values))
    if forms.partly_marked is not None:
        partly_marked.append(_match_forms(forms.partly_marked, typed.values))
    if forms.unfinished is None:
        return LetterMatches(equivalent, partly_marked, None, None, None)

    last_value = tf.gather(typed.values, tf.maximum(typed.length - 1, 0)[None])
    last_column = tf.one_hot(typed.length - 1, MAX_PREFIX_LENGTH)
    unfinished = _match_forms(forms.unfinished, last_value) * last_column
    if forms.syllables is None:
        return LetterMatches(equivalent, partly_marked, unfinished, None, None)
    final = (last_value - letter_forms.FIRST_SYLLABLE) % letter_forms.FINAL_COUNT
    first_value = tf.where(final > 0, last_value - tf.gather(_LAST_KEY_OFFSETS, final), 0)
    first = _match_forms(forms.syllables, first_value) * last_column
    second = _match_forms(forms.unfinished, tf.gather(_LAST_KEYS, final)) * last_column
    return LetterMatches(equivalent, partly_marked, unfinished, first, second)


def _match_forms(forms: NDArray[np.int32], values: tf.Tensor) -> tf.Tensor:
    """Return 1.0 where one of a letter's `(form_count, letter_count)` `forms` is in `values`."""
    return tf.reduce_max(tf.cast(values == forms[:, :, None], tf.float32), axis=0)
