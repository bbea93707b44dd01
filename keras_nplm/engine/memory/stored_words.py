"""Derives the properties of words that arrive as code points, and not from the model's tables."""

import numpy as np
import tensorflow as tf

from keras_nplm.engine.clusters import CharacterTable
from keras_nplm.engine.hashing import compute_hashes
from keras_nplm.lexicon.hashing import MEMORY_HASH_BASE

_EMOJI_PRESENTATION_SELECTOR = 0xFE0F  # It is invisible, but part of an emoji's spelling.


class StoredWords:
    """The properties of `(words, length)` `code_points`, each row padded with 0.

    Attributes:
        values: `(words, length)`: the values of each word's clusters, padded with 0.
        hashes: The same for a word in any case.
        version1_hashes: The hashes of release 0.3.0, which differ for words with stacked marks.
        classes: `(words, length)`: the class of each code point in `table`.
        is_capitalized: 1 for a word that starts with a capital, and otherwise 0.
        is_printable: False for a word with a control or invisible character.
        has_letter: False for a word without any letter.
    """

    def __init__(self, code_points: tf.Tensor, table: CharacterTable) -> None:
        self.code_points = code_points
        word_count, length = code_points.shape
        classes, values = table.look_up(code_points)
        positions = tf.cumsum(table.get_property("starts_cluster", classes), axis=1)
        row_starts = np.arange(word_count, dtype=np.int32)[:, None] * length
        segments = tf.reshape(tf.maximum(positions - 1, 0) + row_starts, [-1])
        sums = tf.math.unsorted_segment_sum(tf.reshape(values, [-1]), segments, word_count * length)
        self.values = tf.reshape(sums, [word_count, length])
        self.hashes = compute_hashes(self.values, MEMORY_HASH_BASE)
        self.classes = classes
        version1_values = table.compute_version1_values(classes, values)
        self.version1_hashes = compute_hashes(version1_values, MEMORY_HASH_BASE, positions)
        self.is_capitalized = table.get_property("is_upper", classes[:, 0])
        is_unprintable = table.get_property("is_unprintable", classes)
        is_unprintable *= tf.cast(code_points != _EMOJI_PRESENTATION_SELECTOR, tf.int32)
        self.is_printable = tf.reduce_max(is_unprintable, 1) == 0
        self.has_letter = tf.reduce_max(table.get_property("is_letter", classes), 1) > 0
