"""Proposes the user's words, and adds their probability to the model's candidates."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from keras_nplm.engine.candidates import (
    MAX_ALIGNED_LENGTH,
    Candidates,
    concatenate_candidates,
    resize_rows,
)
from keras_nplm.engine.casing import DEFAULT_CASE_WEIGHTS, CasingMode
from keras_nplm.engine.hashing import compute_hashes
from keras_nplm.engine.memory import keys
from keras_nplm.engine.memory.dictionary import Mark
from keras_nplm.engine.memory.model_tables import ModelTables
from keras_nplm.engine.memory.shortlist import DictionaryMatches, Shortlist
from keras_nplm.engine.memory.spellings import unpack_spellings
from keras_nplm.engine.memory.stored_words import StoredWords
from keras_nplm.engine.memory.typed_chunk import TypedChunk
from keras_nplm.engine.memory.word_casing import lower_initials
from keras_nplm.engine.parsing import TypedPrefix
from keras_nplm.engine.query import Query
from keras_nplm.lexicon.hashing import MEMORY_HASH_BASE
from keras_nplm.text.windows import UNKNOWN_ID
from keras_nplm.utils.limits import MAX_WORD_LENGTH

# A word that is not confirmed may be a typo. It gets only these estimated fractions of P(`<unk>`):
# in lower case, and with a capital, as a name has.
_UNCONFIRMED_FRACTIONS = (1e-4, 1e-2)
# The same once it is typed whole. In lower case it must not prevent its own correction.
_TYPED_UNCONFIRMED_FRACTIONS = (1e-12, 1e-2)
# About that of the 3,000th most frequent word, so that a full dictionary sums to 4%.
_ADDED_WORD_PROBABILITY = 2e-5
# An estimate of the probability that "Saint-" continues as the user's word that starts with it.
_CONTINUATION_PROBABILITY = 0.1
# In these modes "Rose" and "rose" are shown differently.
_SHOWS_STORED_CASE = np.isin(list(CasingMode), [CasingMode.EMPTY_PREFIX, CasingMode.LOWER])
_CAPITAL_OFFSET = 2**30 + 1  # Added to a hash, to tell those two apart.


class _ModelView(NamedTuple):
    """What the model knows about each row of a shortlist."""

    token_ids: tf.Tensor
    has_word: tf.Tensor
    is_capitalized: tf.Tensor


class MemoryCandidateGenerator:
    """Scores a `Shortlist` under the mixture with the network."""

    def __init__(self, model: ModelTables) -> None:
        self._model = model

    def generate_candidates(
        self,
        query: Query,
        chunk: TypedChunk,
        shortlist: Shortlist,
        matches: DictionaryMatches,
        network_weight: tf.Tensor,
        model_candidates: Candidates,
    ) -> tuple[Candidates, tf.Tensor]:
        """Return the user's and the model's candidates, and whether to keep the typed word.

        A chunk such as "B1" is kept, because it may be complete although it begins "B12".
        """
        model, typed, prediction = self._model, query.typed, query.prediction
        words = StoredWords(unpack_spellings(shortlist.spellings, shortlist.keys), model.characters)
        model_scores = model_candidates.probabilities * network_weight
        model_scores = tf.where(matches.is_model_word_hidden, 0.0, model_scores)
        view = self._look_up_words(words, model_candidates, model_scores)
        is_usable = self._find_usable_rows(chunk, shortlist, words)
        is_continuation = _match_chunk(typed, chunk, words) & is_usable
        is_confirmed = keys.is_confirmed(shortlist.keys) | (shortlist.marks == Mark.PROTECTED)
        is_added = tf.cast(shortlist.is_added, tf.float32)
        letters = model.decoder.find_letters(_align_values(typed, chunk, words, is_continuation))

        # Unless the user has overruled it, the model decides whether a word has a capital.
        shows_stored_case = tf.gather(_SHOWS_STORED_CASE, typed.mode)
        follows_model = (shortlist.follows_model > 0) & view.has_word & shows_stored_case
        capitals = tf.where(follows_model, view.is_capitalized, words.is_capitalized)
        code_points = lower_initials(words, capitals < words.is_capitalized, model.characters)
        weights = tf.gather(tf.gather(DEFAULT_CASE_WEIGHTS, typed.mode), capitals)
        weights = tf.where(is_usable, weights, 0.0)

        network_probabilities = prediction.get_token_probabilities(view.token_ids)
        ratios = model.likelihood_ratios.compute_ratios(view.token_ids, network_probabilities)
        scores = shortlist.phrase_probabilities + shortlist.word_probabilities * ratios
        scores += is_added * _ADDED_WORD_PROBABILITY
        unconfirmed_scores = prediction.head_probabilities[UNKNOWN_ID] * network_weight
        unconfirmed_scores *= tf.where(
            words.hashes == compute_hashes(typed.values, MEMORY_HASH_BASE),
            tf.gather(_TYPED_UNCONFIRMED_FRACTIONS, capitals),
            tf.gather(_UNCONFIRMED_FRACTIONS, capitals),
        )
        unconfirmed_scores = tf.where(view.has_word, 0.0, unconfirmed_scores)
        scores = tf.where(is_confirmed, scores, unconfirmed_scores) * weights
        scores += tf.where(is_continuation, _CONTINUATION_PROBABILITY, 0.0)
        has_network_score = (view.token_ids != UNKNOWN_ID) & (capitals == view.is_capitalized)
        network_scores = tf.where(has_network_score, network_probabilities * weights, 0.0)

        capital_offset = tf.where(shows_stored_case, _CAPITAL_OFFSET, 0)
        word_ids = words.hashes + tf.where(view.has_word, capitals * capital_offset, 0)
        model_ids = model_candidates.hashes + model_candidates.is_capitalized * capital_offset
        is_same = tf.cast(word_ids[:, None] == model_ids, tf.float32)
        scores, model_scores = _merge_with_model(
            _merge_with_dictionary(scores, word_ids, is_added),
            network_scores * network_weight,
            model_scores,
            is_same,
            is_added,
        )
        requires_capital = is_same * tf.cast(model_candidates.requires_capital, tf.float32)
        candidates = Candidates(
            probabilities=scores,
            code_points=resize_rows(code_points, MAX_WORD_LENGTH),
            letters=letters,
            hashes=words.hashes,
            is_capitalized=tf.maximum(capitals, tf.where(is_continuation, chunk.is_capitalized, 0)),
            requires_capital=tf.cast(tf.reduce_max(requires_capital, axis=1), tf.int32),
            is_from_memory=np.ones(is_added.shape, np.int32),
            is_tentative=tf.cast(~is_confirmed, tf.int32),
            extra_width=tf.where(is_continuation, chunk.width - typed.width, 0),
        )
        model_candidates = model_candidates._replace(probabilities=model_scores)
        keeps_typed_word = matches.has_typed_word | tf.reduce_any(is_continuation)
        return concatenate_candidates(candidates, model_candidates), keeps_typed_word

    def _look_up_words(
        self, words: StoredWords, model_candidates: Candidates, model_scores: tf.Tensor
    ) -> _ModelView:
        """Find `words` among the network's tokens, and among the model's candidates."""
        tokens = self._model.tokens
        token_ids = tokens.find_token_ids(compute_hashes(words.values, tokens.hash_base))
        is_token = token_ids != UNKNOWN_ID
        is_listed = tf.cast(words.hashes[:, None] == model_candidates.hashes, tf.float32)
        listed_scores = is_listed * model_scores
        best_rows = tf.argmax(listed_scores, axis=1, output_type=tf.int32)
        is_capitalized = tf.where(
            is_token,
            self._model.capitals.look_up(token_ids),
            tf.gather(model_candidates.is_capitalized, best_rows),
        )
        has_word = is_token | (tf.reduce_max(listed_scores, axis=1) > 0)
        return _ModelView(token_ids, has_word, is_capitalized)

    def _find_usable_rows(
        self, chunk: TypedChunk, shortlist: Shortlist, words: StoredWords
    ) -> tf.Tensor:
        """Return whether each row holds a word that may be offered."""
        # A word that no longer has its hash is damaged.
        stored_hashes = shortlist.stored_hashes
        is_intact = (words.hashes == stored_hashes) | (words.version1_hashes == stored_hashes)
        is_intact &= (stored_hashes != 0) & words.is_printable
        is_learned_usable = ~self._model.blocklist.contains_words(words.values)
        is_learned_usable &= ~keys.is_emoji(shortlist.keys) | (chunk.length == 0)
        is_learned_usable &= shortlist.marks != Mark.HIDDEN
        # An added word is offered even if the model blocks it.
        return is_intact & (is_learned_usable | (shortlist.is_added > 0))


def _match_chunk(typed: TypedPrefix, chunk: TypedChunk, words: StoredWords) -> tf.Tensor:
    """Return whether each word continues a chunk that is no plain prefix, as "B1" or "e-m"."""
    is_equal = (words.values == chunk.values) | (chunk.values == 0)
    is_longer = tf.gather(tf.pad(words.values, [[0, 0], [0, 1]]), chunk.length, axis=1) != 0
    is_plain = (chunk.length <= typed.length) & (typed.mode != CasingMode.SUPPRESSED)
    is_match = tf.reduce_all(is_equal, axis=1) & (is_longer | (typed.length > 0))
    return is_match & (~is_plain & (chunk.length > 0) & (chunk.length >= typed.length))


def _align_values(
    typed: TypedPrefix, chunk: TypedChunk, words: StoredWords, is_continuation: tf.Tensor
) -> tf.Tensor:
    """Return the values that the channel compares with `typed`: "Malo" after "Saint-Ma"."""
    offset = tf.maximum(chunk.length - typed.length, 0)
    values = resize_rows(words.values, 2 * MAX_ALIGNED_LENGTH)
    suffix_values = tf.gather(values, offset + tf.range(MAX_ALIGNED_LENGTH), axis=1)
    return tf.where(is_continuation[:, None], suffix_values, values[:, :MAX_ALIGNED_LENGTH])


def _merge_with_dictionary(
    scores: tf.Tensor, word_ids: tf.Tensor, is_added: tf.Tensor
) -> tf.Tensor:
    """Move the score of a word that both buffers have to its row from the dictionary."""
    added_ids = tf.where(is_added * scores > 0, word_ids, 0)
    is_equal = tf.cast(added_ids[:, None] == word_ids, tf.float32)
    return scores * (1 - tf.reduce_max(is_equal, 0)) + tf.reduce_sum(is_equal * scores, 1)


def _merge_with_model(
    scores: tf.Tensor,
    network_scores: tf.Tensor,
    model_scores: tf.Tensor,
    is_same: tf.Tensor,
    is_added: tf.Tensor,
) -> tuple[tf.Tensor, tf.Tensor]:
    """Return the total scores of the user's rows and of the model's.

    A learned word that the model lists stays on the side that gives it more. An added word stays on
    the user's side. One that the model does not list gains its `network_scores`.
    """
    duplicate_scores = tf.reduce_max(is_same * model_scores, axis=1)
    is_kept = tf.cast(scores > duplicate_scores * (1 - is_added), tf.float32)
    total_scores = scores + tf.where(duplicate_scores > 0, duplicate_scores, network_scores)
    model_scores += tf.reduce_sum(is_same * scores[:, None], axis=0) * tf.sign(model_scores)
    is_replaced = tf.reduce_max(is_same * is_kept[:, None], axis=0)
    return total_scores * is_kept, model_scores * (1 - is_replaced)
