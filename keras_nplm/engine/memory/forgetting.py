"""Deletes the last word of a text from the memory."""

import tensorflow as tf

from keras_nplm.engine.blocklist import split_at_apostrophe
from keras_nplm.engine.clusters import CharacterTable
from keras_nplm.engine.hashing import compute_hash_terms, shift_hashes
from keras_nplm.engine.memory.last_word import extract_last_word
from keras_nplm.engine.memory.layout import WORD_CAPACITY, Memory
from keras_nplm.engine.memory.spellings import unpack_spellings
from keras_nplm.engine.memory.stored_words import StoredWords
from keras_nplm.lexicon.hashing import MEMORY_HASH_BASE


def forget_word(text: tf.Tensor, buffer: tf.Tensor, table: CharacterTable) -> tf.Tensor:
    """Delete the last word in any casing, its parts and forms, and all their phrases.

    So "Zuri" and "Zuri's" delete each other and "d'Zuri", and "Anne-Sophie" deletes "Anne".
    """
    values = extract_last_word(text, table, token_count=1).typed.values
    word_hash, part_hashes, longest_part_hash = _split_word(values)
    memory = Memory(buffer)
    spellings = tf.reshape(memory.read_part("spellings"), [WORD_CAPACITY, -1])
    words = StoredWords(unpack_spellings(spellings, memory.read_part("keys")), table)
    stored_parts, _ = split_at_apostrophe(words.values)
    stored_parts = tf.where(stored_parts == 0, words.hashes, stored_parts)
    is_form = tf.reduce_any((stored_parts == word_hash) | (stored_parts == longest_part_hash), 0)
    is_part = tf.reduce_any(words.hashes[:, None] == part_hashes, axis=1)
    deletion_mask = (is_form | is_part) & (words.hashes != 0)
    deletion_mask |= (memory.read_part("hashes") == word_hash) & (word_hash != 0)
    is_changed = tf.reduce_any(deletion_mask) & memory.is_readable()
    return tf.where(is_changed, memory.delete_words(deletion_mask).buffer, buffer)


def _split_word(values: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Split at apostrophes and hyphens. Return the hashes of the word, its parts, the longest."""
    size = values.shape[0]
    is_separator = (values == ord("'")) | (values == ord("-"))
    part_indices = tf.cumsum(tf.cast(is_separator, tf.int32), exclusive=True)
    terms = compute_hash_terms(values, MEMORY_HASH_BASE)
    sums = tf.math.unsorted_segment_sum(tf.where(is_separator, 0, terms), part_indices, size)
    in_part = tf.cast(~is_separator & (values != 0), tf.int32)
    lengths = tf.math.unsorted_segment_sum(in_part, part_indices, size)
    offsets = tf.minimum(tf.cumsum(lengths + 1, exclusive=True), size)
    hashes = shift_hashes(sums, MEMORY_HASH_BASE, offsets, size)
    return tf.reduce_sum(terms), hashes, tf.gather(hashes, tf.argmax(lengths, output_type=tf.int32))
