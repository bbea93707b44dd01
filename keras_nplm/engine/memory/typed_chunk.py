"""Reads the text before the cursor as one word, whatever the tokenizer splits it into."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from keras_nplm.engine.clusters import CharacterTable
from keras_nplm.engine.parsing import MAX_PREFIX_LENGTH
from keras_nplm.text.characters import Kind

SEPARATOR_KINDS = (Kind.LINE, Kind.SPACE, Kind.WIDE_SENTENCE_TERMINAL, Kind.WIDE_SEPARATOR)
INITIAL_KINDS = (Kind.LETTER, Kind.DIGIT, Kind.UNSPACED_LETTER)
_IS_SEPARATOR, _IS_INITIAL = (
    np.isin(list(Kind), kinds).astype(np.int32) for kinds in (SEPARATOR_KINDS, INITIAL_KINDS)
)


class TypedChunk(NamedTuple):
    """The text from the first letter or digit after the last space: "Saint-Ma" in "(Saint-Ma".

    Its fields are like those of `TypedPrefix`, which in that example describes "Ma".
    """

    values: tf.Tensor
    length: tf.Tensor
    width: tf.Tensor
    is_capitalized: tf.Tensor  # 0 or 1.


def extract_typed_chunk(text: tf.Tensor, table: CharacterTable) -> TypedChunk:
    """Return the chunk that the contract's `text` ends with."""
    clusters = table.split_clusters(text)
    kinds = clusters.kind[: MAX_PREFIX_LENGTH + 1]
    positions = tf.range(MAX_PREFIX_LENGTH + 1) * tf.gather(_IS_INITIAL, kinds)
    length = tf.reduce_max(tf.where(tf.cumsum(tf.gather(_IS_SEPARATOR, kinds)) > 0, 0, positions))
    indices = tf.maximum(length - tf.range(MAX_PREFIX_LENGTH), 0)
    return TypedChunk(
        values=tf.gather(clusters.value, indices),
        length=length,
        width=tf.reduce_sum(tf.gather(clusters.width, indices)),
        is_capitalized=tf.gather(clusters.is_upper, length),
    )
