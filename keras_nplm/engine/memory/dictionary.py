"""What the `user_dictionary` buffer holds. Changing any of this changes its version.

A word that the user added has a slot in four parts: hash, key, suffix key and spelling. Slot 0 is
unused, because its hash is the version. A word that is hidden or protected is stored without its
spelling, as its hash plus a `Mark`, in a bucket that is in order of age.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from keras_nplm.engine.memory import keys
from keras_nplm.engine.memory.spellings import (
    MISMATCH_PENALTY,
    SPELLING_SIZE,
    read_rows,
    select_words,
)
from keras_nplm.engine.memory.typed_chunk import TypedChunk
from keras_nplm.engine.tables import clip_integers
from keras_nplm.runtime.contract import USER_DICTIONARY_SIZE, USER_DICTIONARY_VERSION

SLOT_COUNT = 2048
MARKS_PER_BUCKET = 16
_KEYS_START, _SUFFIX_KEYS_START, _SPELLINGS_START = (SLOT_COUNT * i for i in (1, 2, 3))
_MARKS_START = _SPELLINGS_START + SLOT_COUNT * SPELLING_SIZE
# Odd, so that a remainder depends on all the bits of a hash. The last bucket is unused.
_BUCKET_COUNT = (USER_DICTIONARY_SIZE - _MARKS_START) // MARKS_PER_BUCKET - 1

# A suffix key is a hash of the clusters after the key. Cluster `i` is shifted left by 3 * i bits,
# so a left shift of the sum drops all but the first clusters.
_SUFFIX_LENGTH, _SUFFIX_BASE = 10, 8 * 0x2545F491
_SUFFIX_WEIGHTS, _SUFFIX_SHIFTS = (
    np.array(values, np.uint32).view(np.int32)
    for values in (
        [pow(_SUFFIX_BASE, i, 2**32) for i in range(_SUFFIX_LENGTH)],
        [0] * (keys.KEY_LENGTH + 1) + [2 ** (32 - 3 * i) for i in range(1, _SUFFIX_LENGTH + 1)],
    )
)


class Mark(IntEnum):
    """What the user said about a word. Neither kind of word is corrected."""

    HIDDEN = 1
    PROTECTED = 2


class Entries(NamedTuple):
    """Added words, a row each."""

    hashes: tf.Tensor
    keys: tf.Tensor
    suffix_keys: tf.Tensor
    spellings: tf.Tensor


class UserDictionary:
    """A view of the `user_dictionary` buffer. All zeros is an empty dictionary."""

    def __init__(self, buffer: tf.Tensor) -> None:
        self.buffer = buffer

    def has_contents(self) -> tf.Tensor:
        """Return whether the buffer is of this version, and not empty."""
        return self.buffer[0] == USER_DICTIONARY_VERSION

    def read_entries(self) -> Entries:
        """Return all slots."""
        hashes, word_keys, suffix_keys = tf.split(self.buffer[:_SPELLINGS_START], 3)
        spellings = tf.reshape(self.buffer[_SPELLINGS_START:_MARKS_START], [SLOT_COUNT, -1])
        return Entries(hashes, word_keys, suffix_keys, spellings)

    def search_entries(
        self, count: int, digit_likelihoods: tf.Tensor, text: tf.Tensor, chunk: TypedChunk
    ) -> tuple[tf.Tensor, Entries]:
        """Return the `count` best matches of the typed letters, as likelihoods and entries."""
        _, word_keys, suffix_keys, _ = self.read_entries()
        shift = tf.gather(_SUFFIX_SHIFTS, tf.minimum(chunk.length, len(_SUFFIX_SHIFTS) - 1))
        differences = tf.cast((suffix_keys - compute_suffix_key(chunk.values)) * shift, tf.float32)
        scores = keys.estimate_prefix_likelihoods(word_keys, digit_likelihoods)
        scores *= tf.maximum(1 - tf.abs(differences), 1 / MISMATCH_PENALTY)
        scores *= tf.minimum(tf.cast(word_keys, tf.float32), 1.0)
        scores, slots = select_words(scores, count, self.buffer, _SPELLINGS_START, text, chunk)
        columns = [tf.gather(self.buffer, slots + i) for i in (0, _KEYS_START, _SUFFIX_KEYS_START)]
        spellings = read_rows(self.buffer, _SPELLINGS_START, SPELLING_SIZE, slots)
        return scores, Entries._make([*columns, spellings])

    def read_buckets(self, hashes: tf.Tensor) -> tf.Tensor:
        """Return the `(n, MARKS_PER_BUCKET)` bucket of each of `hashes`."""
        table = tf.reshape(self.buffer[_MARKS_START:], [-1, MARKS_PER_BUCKET])
        return tf.gather(table, hashes % _BUCKET_COUNT)

    def read_marks(self, hashes: tf.Tensor) -> tf.Tensor:
        """Return the `Mark` of each of `hashes`, or 0."""
        marks = self.read_buckets(hashes) - hashes[:, None]
        return tf.reduce_max(
            marks * tf.cast(clip_integers(marks, 0, max(Mark).value) == marks, tf.int32), axis=1
        )

    def contains_words(self, hashes: tf.Tensor) -> tf.Tensor:
        """Return whether each of `hashes` is that of an added word."""
        return tf.reduce_any(hashes[:, None] == self.read_entries().hashes, axis=1) & (hashes != 0)

    def write(self, entries: Entries, word_hash: tf.Tensor, bucket: tf.Tensor) -> tf.Tensor:
        """Return the buffer with `entries`, and with `bucket` as the bucket of `word_hash`."""
        table = tf.reshape(self.buffer[_MARKS_START:], [-1, MARKS_PER_BUCKET])
        table = tf.where(
            tf.range(table.shape[0])[:, None] == word_hash % _BUCKET_COUNT, bucket, table
        )
        contents = tf.concat([tf.reshape(part, [-1]) for part in (*entries, table)], 0)[1:]
        version = tf.where(tf.reduce_any(contents != 0), USER_DICTIONARY_VERSION, 0)
        return tf.concat([version[None], contents], 0)


def compute_suffix_key(values: tf.Tensor) -> tf.Tensor:
    """Return the suffix key of a word with these cluster `values`."""
    suffix = values[keys.KEY_LENGTH : keys.KEY_LENGTH + _SUFFIX_LENGTH]
    return tf.reduce_sum(suffix * _SUFFIX_WEIGHTS)
