"""What the memory's buffer holds, and where. Changing any of this changes `MEMORY_VERSION`.

Nothing here depends on a model. Words are stored by their spelling, in buckets chosen by their
hash. Phrases refer to the slots of their words, so that deleting a word finds them all.
"""

from typing import NamedTuple, Self

import numpy as np
import tensorflow as tf

from keras_nplm.engine.memory.spellings import SPELLING_SIZE, read_rows, unpack_spellings
from keras_nplm.engine.parsing import ContextTokens
from keras_nplm.engine.tables import clip_integers
from keras_nplm.lexicon.hashing import MEMORY_HASH_BASE, compute_powers
from keras_nplm.runtime.contract import MEMORY_SIZE, MEMORY_VERSION
from keras_nplm.text.characters import Kind
from keras_nplm.text.rules import ENDS_SENTENCE

# These sizes fill the buffer.
_WORDS_PER_BUCKET, _WORD_BUCKET_COUNT = 16, 95
PHRASES_PER_BUCKET, _PHRASE_BUCKET_COUNT = 32, 256
WORD_CAPACITY = _WORDS_PER_BUCKET * _WORD_BUCKET_COUNT
COUNT_SCALE = 2**16  # What one occurrence adds to a word's decaying counts.
MAX_WORD_COUNT = 2**30 - 1
MAX_PHRASE_COUNT = 63
CASING_STATE_COUNT, _CASING_STATES_PER_ELEMENT = 16, 7
_CASING_STATE_WEIGHTS = CASING_STATE_COUNT ** np.arange(_CASING_STATES_PER_ELEMENT, dtype=np.int32)

# In a context, the values past the word slots stand for the kinds of token that are not stored.
_SLOT_COUNT = 2048
_ANY_SLOT = _SLOT_COUNT - 1
_KIND_SLOTS = (WORD_CAPACITY + np.where(ENDS_SENTENCE, 0, np.arange(len(Kind)))).astype(np.int32)
_KIND_SLOTS[Kind.WIDE_SEPARATOR] = _KIND_SLOTS[Kind.OTHER]  # Version 1 has one slot for both.
# The last part of a hyphenated word is not stored, and predicts nothing about other unknown words.
_AFTER_HYPHEN_SLOT = WORD_CAPACITY + len(Kind)
_HYPHEN_HASH = (ord("-") * compute_powers(MEMORY_HASH_BASE, range(1, 2)))[0]
_BUCKET_STRIDE = 157
_TAGS_PER_SLOT = _SLOT_COUNT // _PHRASE_BUCKET_COUNT

# The parts that follow the header, in order.
_PART_SIZES = {
    # See `CasingState`. Release 0.3.0 wrote zeros here.
    "casing_states": -(-WORD_CAPACITY // _CASING_STATES_PER_ELEMENT),
    "hashes": WORD_CAPACITY,
    "keys": WORD_CAPACITY,  # See `keys.py`.
    "slow_decay_counts": WORD_CAPACITY,
    "fast_decay_counts": WORD_CAPACITY,
    "spellings": WORD_CAPACITY * SPELLING_SIZE,  # See `spellings.py`.
    "log_mixture_weights": 4,  # See `MemoryMixture`.
    # See `Phrases`. A bucket is in order of last use, latest first.
    "phrases": PHRASES_PER_BUCKET * _PHRASE_BUCKET_COUNT,
}
_HEADER = np.pad(
    np.array([MEMORY_VERSION], np.int32), (0, MEMORY_SIZE - sum(_PART_SIZES.values()) - 1)
)
PART_STARTS = dict(
    zip(_PART_SIZES, np.cumsum([len(_HEADER), *_PART_SIZES.values()]).tolist(), strict=False)
)


class Phrases(NamedTuple):
    """How often a word followed a context. A tag and its bucket together give the context."""

    tags: tf.Tensor
    slots: tf.Tensor
    counts: tf.Tensor

    @classmethod
    def read(cls, packed: tf.Tensor) -> Self:
        """Unpack elements of the buffer."""
        upper_bits = packed // (MAX_PHRASE_COUNT + 1)
        counts = packed % (MAX_PHRASE_COUNT + 1)
        return cls(upper_bits // _SLOT_COUNT, upper_bits % _SLOT_COUNT, counts)

    def write(self) -> tf.Tensor:
        """Return the packed elements."""
        return (self.tags * _SLOT_COUNT + self.slots) * (MAX_PHRASE_COUNT + 1) + self.counts


class Memory:
    """A view of the `memory` buffer. All zeros is an empty memory."""

    def __init__(self, buffer: tf.Tensor) -> None:
        self.buffer = buffer

    def is_readable(self) -> tf.Tensor:
        """Return whether the buffer is empty or of this version."""
        return clip_integers(self.buffer[0], 0, MEMORY_VERSION) == self.buffer[0]

    def read_part(self, name: str) -> tf.Tensor:
        """Return all of the part `name`, flat."""
        return self.buffer[PART_STARTS[name] : PART_STARTS[name] + _PART_SIZES[name]]

    def read_elements(self, name: str, indices: tf.Tensor) -> tf.Tensor:
        """Return the elements at `indices` of the part `name`."""
        return tf.gather(self.buffer, indices + PART_STARTS[name])

    def replace_parts(self, **parts: tf.Tensor) -> "Memory":
        """Return a memory of this version with the given parts, each of any shape."""
        pieces = (
            tf.reshape(parts[name], [-1]) if name in parts else self.read_part(name)
            for name in _PART_SIZES
        )
        return Memory(tf.concat([_HEADER, *pieces], 0))

    def read_spellings(self, slots: tf.Tensor) -> tf.Tensor:
        """Return the packed spellings of the words in `slots`."""
        return read_rows(self.buffer, PART_STARTS["spellings"], SPELLING_SIZE, slots)

    def read_code_points(self, slots: tf.Tensor) -> tf.Tensor:
        """Return the `(n, MAX_STORED_WORD_LENGTH)` code points of the words in `slots`."""
        return unpack_spellings(self.read_spellings(slots), self.read_elements("keys", slots))

    def read_phrases(self, buckets: tf.Tensor) -> Phrases:
        """Return the `(n, PHRASES_PER_BUCKET)` phrases of `buckets`."""
        start = PART_STARTS["phrases"]
        return Phrases.read(read_rows(self.buffer, start, PHRASES_PER_BUCKET, buckets))

    def read_casing_states(self, slots: tf.Tensor) -> tf.Tensor:
        """Return the packed `CasingState` of the words in `slots`."""
        elements = self.read_elements("casing_states", slots // _CASING_STATES_PER_ELEMENT)
        weights = tf.gather(_CASING_STATE_WEIGHTS, slots % _CASING_STATES_PER_ELEMENT)
        return elements // weights % CASING_STATE_COUNT

    def replace_casing_states(self, slot_mask: tf.Tensor, state: tf.Tensor) -> tf.Tensor:
        """Return the part `casing_states`, with the packed `state` in the masked slots."""
        states = self.read_part("casing_states")[:, None] // _CASING_STATE_WEIGHTS
        mask = tf.pad(tf.cast(slot_mask, tf.int32), [[0, -WORD_CAPACITY % states.shape[1]]])
        states = tf.where(tf.reshape(mask, states.shape) > 0, state, states % CASING_STATE_COUNT)
        return tf.reduce_sum(states * _CASING_STATE_WEIGHTS, axis=1)

    def read_buckets(self, version1_hashes: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Return the slots of each word's bucket, and the hashes in them.

        A word with stacked marks has two hashes. That of release 0.3.0 selects its bucket, and is
        in its slot until it is learned again.
        """
        first_slots = version1_hashes % _WORD_BUCKET_COUNT * _WORDS_PER_BUCKET
        slots = first_slots[..., None] + tf.range(_WORDS_PER_BUCKET)
        return slots, self.read_elements("hashes", slots)

    def locate_contexts(self, context: ContextTokens) -> tuple[tf.Tensor, tf.Tensor]:
        """Return the phrase buckets and tags of the last token, and of the last two."""
        version1_hashes = context.compute_version1_hashes()[:2]
        slots, stored_hashes = self.read_buckets(version1_hashes)
        current_slots, version1_slots = (
            tf.reduce_max(tf.where(stored_hashes == hashes[:, None], slots, -1), axis=1)
            for hashes in (context.compute_hashes(MEMORY_HASH_BASE)[:2], version1_hashes)
        )
        word_slots = tf.where(current_slots >= 0, current_slots, version1_slots)
        kind_slots = tf.gather(_KIND_SLOTS, context.kinds[:2])
        kind_slots = tf.where(context.privacy_classes[:2] > 0, _KIND_SLOTS[Kind.DIGIT], kind_slots)
        is_word = (kind_slots != _KIND_SLOTS[Kind.LINE]) & (word_slots >= 0)
        last_slot, previous_slot = tf.unstack(tf.where(is_word, word_slots, kind_slots))
        is_last_part = (last_slot == _KIND_SLOTS[Kind.LETTER]) & (
            version1_hashes[1] == _HYPHEN_HASH
        )
        last_slot = tf.where(is_last_part, _AFTER_HYPHEN_SLOT, last_slot)
        previous_slots = tf.stack([_ANY_SLOT, previous_slot])
        buckets = (last_slot * _BUCKET_STRIDE + previous_slots) % _PHRASE_BUCKET_COUNT
        return buckets, last_slot * _TAGS_PER_SLOT + previous_slots // _PHRASE_BUCKET_COUNT

    def delete_words(self, deletion_mask: tf.Tensor) -> "Memory":
        """Return the memory without the words in the masked slots, or any phrase with one."""
        table = tf.reshape(self.read_part("phrases"), [-1, PHRASES_PER_BUCKET])
        phrases, buckets = Phrases.read(table), tf.range(_PHRASE_BUCKET_COUNT)[:, None]
        last_slots = phrases.tags // _TAGS_PER_SLOT % _SLOT_COUNT
        previous_slots = phrases.tags % _TAGS_PER_SLOT * _PHRASE_BUCKET_COUNT
        previous_slots += (buckets - last_slots * _BUCKET_STRIDE) % _PHRASE_BUCKET_COUNT
        is_kept = 1 - tf.cast(deletion_mask, tf.int32)
        is_slot_kept = tf.pad(is_kept, [[0, _SLOT_COUNT - WORD_CAPACITY]], constant_values=1)
        for slots in (phrases.slots, last_slots, previous_slots):
            table *= tf.gather(is_slot_kept, slots)
        columns = ("hashes", "keys", "slow_decay_counts", "fast_decay_counts")
        spellings = tf.reshape(self.read_part("spellings"), [WORD_CAPACITY, -1])
        return self.replace_parts(
            **{name: self.read_part(name) * is_kept for name in columns},
            casing_states=self.replace_casing_states(deletion_mask, 0),
            spellings=spellings * is_kept[:, None],
            phrases=table,
        )
