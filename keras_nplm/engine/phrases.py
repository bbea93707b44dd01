"""Completes a phrase by appending the likeliest word for as long as the result is confident."""

from collections.abc import Callable
from typing import NamedTuple

import tensorflow as tf

from keras_nplm.runtime.contract import (
    MAX_PHRASE_WORD_COUNT,
    PHRASE_LENGTH,
    TEXT_LENGTH,
    Flag,
    Likelihood,
)
from keras_nplm.utils.limits import MAX_WORD_LENGTH

_SPACE = ord(" ")
# The sentence or clause has ended where a word is less likely than punctuation or a line end.
_MIN_WORD_PROBABILITY = 0.5


class _Phrase(NamedTuple):
    """The state of the loop. All but the first two are scalars."""

    text: tf.Tensor  # The input after the phrase so far is accepted.
    code_points: tf.Tensor
    length: tf.Tensor  # With the space that follows the last word.
    shown_length: tf.Tensor  # Without that space. 0 while the phrase adds nothing to the input.
    replace: tf.Tensor
    confidence: tf.Tensor
    remaining_word_count: tf.Tensor


def complete_phrase(
    text: tf.Tensor,
    min_confidence: tf.Tensor,
    suggest: Callable[[tf.Tensor], dict[str, tf.Tensor]],
) -> dict[str, tf.Tensor]:
    """Return the outputs of the `complete_phrase` signature.

    `suggest` maps a text to the outputs of `suggest_with_touches`. So a phrase has the casing,
    the memory and the blocked words of single suggestions.
    """
    min_confidence = tf.reshape(min_confidence, [])

    def append_word(phrase: _Phrase) -> tuple[_Phrase]:
        outputs = suggest(phrase.text)

        def get_flag(flag: Flag) -> tf.Tensor:
            return outputs["flags"] // flag.value % 2

        # A phrase is shown after the cursor, so it cannot correct what stands before it.
        is_eligible = get_flag(Flag.CORRECTS) + get_flag(Flag.EMOJI) == 0
        confidences = tf.where(is_eligible, outputs["confidences"], 0.0)
        row = tf.argmax(confidences, output_type=tf.int32)
        word, replace, space_count, word_confidence = (
            tf.gather(column, row)
            for column in (
                outputs["words"],
                outputs["replace"],
                get_flag(Flag.SPACE_FOLLOWS),
                confidences,
            )
        )
        word_length = tf.reduce_sum(tf.minimum(word, 1))
        # Without a prefix, this is the probability that any word comes next.
        word_probability = tf.exp(outputs["log_likelihoods"][Likelihood.PREFIX.value])
        is_first = tf.equal(phrase.length, 0)
        # A space that the user typed has ruled out punctuation. One that the phrase adds has not.
        word_confidence /= tf.where(is_first & (replace == 0), word_probability, 1.0)
        confidence = phrase.confidence * tf.minimum(word_confidence, 1.0)
        is_accepted = (confidence >= min_confidence) & (confidence > 0)
        is_accepted &= phrase.length + word_length <= PHRASE_LENGTH
        is_accepted &= is_first | (word_probability > _MIN_WORD_PROBABILITY)

        spaces = tf.one_hot(word_length, MAX_WORD_LENGTH + 1, _SPACE, 0) * space_count
        word, added_length = tf.pad(word, [[0, 1]]) + spaces, word_length + space_count
        is_shown = ~is_first | (word_length > replace)
        extended = _Phrase(
            text=_splice(phrase.text, TEXT_LENGTH - replace, word, added_length - replace),
            code_points=_splice(phrase.code_points, phrase.length, word, 0),
            length=phrase.length + added_length,
            shown_length=tf.where(is_shown, phrase.length + word_length, 0),
            replace=phrase.replace + replace,
            confidence=confidence,
            remaining_word_count=phrase.remaining_word_count - 1,
        )
        stopped = phrase._replace(remaining_word_count=0)
        parts = zip(extended, stopped, strict=True)
        return (_Phrase(*(tf.where(is_accepted, new, old) for new, old in parts)),)

    start = _Phrase(text, tf.zeros(PHRASE_LENGTH, tf.int32), 0, 0, 0, 1.0, MAX_PHRASE_WORD_COUNT)
    [phrase] = tf.while_loop(lambda phrase: phrase.remaining_word_count > 0, append_word, (start,))
    is_shown = tf.reshape(phrase.shown_length > 0, [1])
    return {
        "text": tf.where(tf.range(PHRASE_LENGTH) < phrase.shown_length, phrase.code_points, 0),
        "replace": tf.where(is_shown, phrase.replace, 0),
        "confidence": tf.where(is_shown, phrase.confidence, 0.0),
    }


def _splice(values: tf.Tensor, start: tf.Tensor, word: tf.Tensor, shift: tf.Tensor) -> tf.Tensor:
    """Return `values[:start] + word` from index `shift` on, in the shape of `values`."""
    size = values.shape[0]
    indices = tf.range(size) + shift
    indices = tf.where(indices < start, indices, indices - start + size)
    pool = tf.concat([values, word, [0]], 0)
    return tf.gather(pool, tf.maximum(tf.minimum(indices, pool.shape[0] - 1), 0))
