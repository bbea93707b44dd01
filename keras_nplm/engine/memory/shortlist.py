"""Selects the few words of the memory and of the dictionary that one keystroke scores."""

from typing import NamedTuple

import tensorflow as tf

from keras_nplm.engine.hashing import compute_hashes
from keras_nplm.engine.memory import keys
from keras_nplm.engine.memory.dictionary import Mark, UserDictionary
from keras_nplm.engine.memory.layout import PART_STARTS, Memory
from keras_nplm.engine.memory.mixture import MemoryMixture
from keras_nplm.engine.memory.spellings import select_words
from keras_nplm.engine.memory.typed_chunk import TypedChunk
from keras_nplm.engine.memory.word_casing import CasingState
from keras_nplm.engine.query import Query
from keras_nplm.lexicon.alphabet import Alphabet
from keras_nplm.lexicon.hashing import MEMORY_HASH_BASE
from keras_nplm.runtime.contract import NUM_SUGGESTIONS, VISIBLE_ROW_COUNT

_MAX_ADDED_ROW_COUNT = VISIBLE_ROW_COUNT + 1
# In the competition for rows, an added word counts as a learned word of this probability, which is
# that of one use in a full memory.
_ADDED_WORD_PRIORITY = 3e-4


class Shortlist(NamedTuple):
    """`NUM_SUGGESTIONS` of the user's words. Any row may be empty or damaged."""

    spellings: tf.Tensor
    stored_hashes: tf.Tensor
    keys: tf.Tensor
    is_added: tf.Tensor  # Whether it is from the dictionary. If so, the next fields are 0.
    phrase_probabilities: tf.Tensor  # These two are those of `MemoryMixture`.
    word_probabilities: tf.Tensor
    follows_model: tf.Tensor  # See `CasingState`.
    marks: tf.Tensor  # A `Mark`, or 0.


class DictionaryMatches(NamedTuple):
    """What the dictionary says about words outside the shortlist."""

    is_model_word_hidden: tf.Tensor  # By each of `model_hashes`.
    has_typed_word: tf.Tensor  # A scalar: whether the typed word is added, hidden or protected.


def build_shortlist(
    text: tf.Tensor,
    chunk: TypedChunk,
    query: Query,
    alphabet: Alphabet,
    memory: Memory,
    mixture: MemoryMixture,
    dictionary: UserDictionary,
    model_hashes: tf.Tensor,
) -> tuple[Shortlist, DictionaryMatches]:
    """Return the words that best fit the context and the typed letters."""
    digit_likelihoods = keys.compute_digit_likelihoods(query, chunk, alphabet)
    phrase_probabilities, word_probabilities = mixture.compute_slot_probabilities()
    scores = keys.estimate_prefix_likelihoods(memory.read_part("keys"), digit_likelihoods)
    scores *= phrase_probabilities + word_probabilities
    scores, slots = select_words(
        scores, NUM_SUGGESTIONS, memory.buffer, PART_STARTS["spellings"], text, chunk
    )
    learned = Shortlist(
        spellings=memory.read_spellings(slots),
        stored_hashes=tf.where(scores > 0, memory.read_elements("hashes", slots), 0),
        keys=memory.read_elements("keys", slots),
        is_added=tf.zeros(NUM_SUGGESTIONS, tf.int32),
        phrase_probabilities=tf.gather(phrase_probabilities, slots),
        word_probabilities=tf.gather(word_probabilities, slots),
        follows_model=CasingState.read(memory.read_casing_states(slots)).follows_model,
        marks=tf.zeros(NUM_SUGGESTIONS, tf.int32),
    )

    def read_dictionary() -> tuple[Shortlist, DictionaryMatches]:
        added_scores, entries = dictionary.search_entries(
            _MAX_ADDED_ROW_COUNT, digit_likelihoods, text, chunk
        )
        # An added word needs a typed letter.
        added_scores *= tf.where(chunk.length > 0, _ADDED_WORD_PRIORITY, 0.0)
        zeros = tf.zeros(_MAX_ADDED_ROW_COUNT, tf.int32)
        added = Shortlist(
            spellings=entries.spellings,
            stored_hashes=tf.where(added_scores > 0, entries.hashes, 0),
            keys=entries.keys,
            is_added=zeros + 1,
            phrase_probabilities=tf.zeros(zeros.shape),
            word_probabilities=tf.zeros(zeros.shape),
            follows_model=zeros,
            marks=zeros,
        )
        marked = learned._replace(marks=dictionary.read_marks(learned.stored_hashes))
        rows = tf.math.top_k(tf.concat([scores, added_scores], 0), NUM_SUGGESTIONS).indices
        fields = (tf.gather(tf.concat(pair, 0), rows) for pair in zip(marked, added, strict=True))

        typed_hashes = compute_hashes(
            tf.stack([query.typed.values, chunk.values]), MEMORY_HASH_BASE
        )
        is_listed = dictionary.contains_words(typed_hashes) | (
            dictionary.read_marks(typed_hashes) > 0
        )
        is_hidden = dictionary.read_marks(model_hashes) == Mark.HIDDEN
        return Shortlist(*fields), DictionaryMatches(is_hidden, tf.reduce_any(is_listed))

    # An empty dictionary costs a keystroke almost nothing.
    no_matches = DictionaryMatches(tf.zeros(model_hashes.shape, tf.bool), tf.constant(False))
    return tf.cond(dictionary.has_contents(), read_dictionary, lambda: (learned, no_matches))
