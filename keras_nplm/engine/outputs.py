"""Turns ranked suggestions into the output tensors of the contract."""

import tensorflow as tf

from keras_nplm.engine.candidates import resize_rows
from keras_nplm.engine.casing import apply_casing
from keras_nplm.engine.clusters import CharacterTable
from keras_nplm.engine.merging import Suggestions
from keras_nplm.engine.parsing import TypedPrefix
from keras_nplm.runtime.contract import TEXT_LENGTH, Flag
from keras_nplm.text.characters import Kind
from keras_nplm.utils.limits import MAX_WORD_LENGTH

_MIN_PROBABILITY = 1e-37  # Near float32's least normal number. Its logarithm is about -85.


def build_outputs(
    suggestions: Suggestions, text: tf.Tensor | None, typed: TypedPrefix, table: CharacterTable
) -> dict[str, tf.Tensor]:
    """Case the words, and pack the attributes into `flags`. An empty row is all zeros.

    `text` is `None` if the prefix is known to be empty.
    """
    is_present = tf.cast(suggestions.scores > 0, tf.int32)
    code_points = suggestions.code_points * is_present[:, None]
    classes, _ = table.look_up(code_points)
    words = apply_casing(
        code_points, classes, suggestions.is_capitalized * is_present, typed.mode, table
    )
    words = resize_rows(words, MAX_WORD_LENGTH)
    attributes = {
        Flag.SPACE_FOLLOWS: table.get_property("kind", classes[:, 0]) != Kind.UNSPACED_LETTER,
        Flag.CORRECTS: suggestions.is_correction,
        Flag.FROM_MEMORY: suggestions.is_from_memory,
        Flag.AUTOCORRECT: suggestions.is_autocorrection,
    }
    widths = typed.width + suggestions.extra_width
    if text is not None:
        positions = TEXT_LENGTH - widths[:, None] + tf.range(MAX_WORD_LENGTH)
        typed_code_points = tf.gather(tf.pad(text, [[0, MAX_WORD_LENGTH]]), positions)
        attributes[Flag.EQUALS_TYPED] = tf.reduce_all(words == typed_code_points, axis=1)
    flags = sum(tf.cast(is_set, tf.int32) * flag.value for flag, is_set in attributes.items())
    return {
        "words": words,
        "scores": tf.math.log(suggestions.scores + _MIN_PROBABILITY),
        "replace": widths * is_present,
        "flags": flags * is_present,
    }
