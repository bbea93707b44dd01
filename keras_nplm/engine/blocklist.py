"""Recognizes blocked words among those that do not come from the model's own tables."""

import numpy as np
import tensorflow as tf

from keras_nplm.engine.hashing import compute_hash_terms, shift_hashes
from keras_nplm.engine.tables import HashTable
from keras_nplm.lexicon.hashing import MEMORY_HASH_BASE, hash_words
from keras_nplm.text.vocabulary import Vocabulary

_APOSTROPHE, _HYPHEN = map(ord, "'-")
_MAX_PART_COUNT = 6  # As in "qu'est-ce-que-c'est".


def split_at_apostrophe(values: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Split words, given as `(words, length)` cluster `values`, at their apostrophe.

    Returns:
        The `(3, words)` hashes of each word, of its part before the apostrophe and of its part
        after it; and the number of its apostrophes.
    """
    terms, length = compute_hash_terms(values, MEMORY_HASH_BASE), values.shape[1]
    is_apostrophe = tf.cast(values == _APOSTROPHE, tf.int32)
    counts = tf.cumsum(is_apostrophe, axis=1)
    hashes = tf.reduce_sum(terms, axis=1)
    heads = hashes - tf.reduce_sum(terms * counts, axis=1)
    offsets = tf.reduce_max(is_apostrophe * np.arange(1, length + 1, dtype=np.int32), axis=1)
    tails = tf.reduce_sum(terms * (counts - is_apostrophe), axis=1)
    tails = shift_hashes(tails, MEMORY_HASH_BASE, offsets, length)
    return tf.stack([hashes, heads, tails]), counts[:, -1]


class Blocklist:
    """`Vocabulary.is_blocked` on tensors."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        def build_table(words: list[str]) -> HashTable:
            hashes = hash_words([w for w in words if w], vocabulary.tokenizer, MEMORY_HASH_BASE)
            return HashTable(dict.fromkeys(hashes.tolist(), 1))

        prefixes = sorted(vocabulary.block_rules.prefixes)
        self._words = build_table(sorted(vocabulary.block_rules.words))
        self._prefixes = build_table(prefixes) if prefixes else None

    def contains_words(self, values: tf.Tensor) -> tf.Tensor:
        """Return whether each word is blocked, whole or in a part between apostrophes or hyphens.

        `values` is `(words, length)` cluster values. A word of over `_MAX_PART_COUNT` parts is
        blocked.
        """
        word_count, length = values.shape
        is_separator = (values == _APOSTROPHE) | (values == _HYPHEN)
        # A separator belongs to the part before it, and adds nothing to that part's hash.
        part_indices = tf.cumsum(tf.cast(is_separator, tf.int32), axis=1, exclusive=True)
        row_starts = np.arange(word_count, dtype=np.int32)[:, None] * _MAX_PART_COUNT
        segments = tf.reshape(tf.minimum(part_indices, _MAX_PART_COUNT - 1) + row_starts, [-1])

        def sum_parts(terms: tf.Tensor) -> tf.Tensor:
            segment_count = word_count * _MAX_PART_COUNT
            sums = tf.math.unsorted_segment_sum(tf.reshape(terms, [-1]), segments, segment_count)
            return tf.reshape(sums, [word_count, _MAX_PART_COUNT])

        def repeat_parts(part_values: tf.Tensor) -> tf.Tensor:
            return tf.reshape(tf.gather(tf.reshape(part_values, [-1]), segments), values.shape)

        def count_matches(table: HashTable, *hashes: tf.Tensor) -> tf.Tensor:
            return tf.reduce_sum(table.look_up(tf.concat(hashes, 1), 0), axis=1)

        terms = compute_hash_terms(values, MEMORY_HASH_BASE)
        part_terms = tf.where(is_separator, 0, terms)
        sums = sum_parts(part_terms)
        offsets = tf.cumsum(sum_parts(np.ones(values.shape, np.int32)), axis=1, exclusive=True)
        part_hashes = shift_hashes(sums, MEMORY_HASH_BASE, offsets, length)
        hashes = tf.reduce_sum(terms, axis=1, keepdims=True)
        match_counts = count_matches(self._words, hashes, part_hashes)
        if self._prefixes is not None:
            earlier_sums = repeat_parts(tf.cumsum(sums, axis=1, exclusive=True))
            prefix_sums = tf.cumsum(part_terms, axis=1) - earlier_sums
            part_prefixes = shift_hashes(
                prefix_sums, MEMORY_HASH_BASE, repeat_parts(offsets), length
            )
            match_counts += count_matches(self._prefixes, tf.cumsum(terms, axis=1), part_prefixes)
        return (match_counts > 0) | (part_indices[:, -1] >= _MAX_PART_COUNT)
