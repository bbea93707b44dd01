"""Proposes two words for a typed word that lacks a space, or has a letter in place of one."""

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from keras_nplm.engine.candidate_generators.head_words import HeadWordGenerator
from keras_nplm.engine.candidates import Candidates, SymbolDecoder
from keras_nplm.engine.casing import CAPITALIZES
from keras_nplm.engine.frequencies import (
    compute_frequencies,
    dequantize_costs,
    quantize_probabilities,
)
from keras_nplm.engine.hashing import compute_hash_terms, shift_hashes
from keras_nplm.engine.parsing import MAX_PREFIX_LENGTH
from keras_nplm.engine.prediction import Predictor
from keras_nplm.engine.query import Query
from keras_nplm.engine.tables import CompactIntegerArray, HashTable
from keras_nplm.engine.token_lookup import TokenLookup
from keras_nplm.engine.word_predictions import predict_after_words
from keras_nplm.lexicon.alphabet import SPACE_SYMBOL, SpecialLetter
from keras_nplm.text.windows import UNKNOWN_ID
from keras_nplm.utils.limits import MAX_WORD_LENGTH

# Running the network again after the first word took a tenth of a keystroke's time. So a table
# holds its likeliest pairs, at five bytes each, and any other second word has its frequency.
_FIRST_WORD_COUNT, _PAIR_COUNT = 1024, 700
# A second word below this probability is discounted, so that an unknown compound stays whole.
# Chosen by word error rate on German validation text.
_MIN_COLLOCATION_PROBABILITY = 0.01


class WordSplitGenerator:
    """Finds the likeliest split into two head words that are typed exactly."""

    def __init__(
        self,
        head_words: HeadWordGenerator,
        tokens: TokenLookup,
        decoder: SymbolDecoder,
        predictor: Predictor,
        counts: NDArray[np.int64],
    ) -> None:
        self._head_words, self._tokens, self._decoder = head_words, tokens, decoder
        head_ids, self._head_indices = predictor.head_ids, None
        if len(head_ids) < len(counts):
            head_indices = np.full(len(counts), UNKNOWN_ID)
            head_indices[head_ids] = np.arange(len(head_ids))
            self._head_indices = CompactIntegerArray(head_indices)
        frequencies = compute_frequencies(counts)[head_ids]
        frequencies *= ~head_words.fragment_mask[: len(head_ids)]
        # A capitalized second word must be a collocation, or a compound of nouns would be split.
        is_excluded = head_words.capitalized_mask[: len(head_ids)]
        is_excluded = is_excluded & (frequencies < _MIN_COLLOCATION_PROBABILITY)
        self._word_costs = CompactIntegerArray(quantize_probabilities(frequencies * ~is_excluded))
        frequencies *= head_words.probability_limits[: len(head_ids)] > 0
        self._pair_costs = _build_pair_table(predictor, frequencies)

    def generate_candidates(self, query: Query) -> Candidates:
        """Return one row."""
        channel = query.channel
        hashes = compute_split_hashes(query.typed.values, self._tokens.hash_base)
        token_ids = self._tokens.find_token_ids(hashes)
        indices = token_ids if self._head_indices is None else self._head_indices[token_ids]

        # The first word has `i + 1` letters. The second follows it directly, or after one letter.
        splits = np.arange(MAX_PREFIX_LENGTH - 1, dtype=np.int32)
        pairs = np.array([np.r_[splits, splits], np.r_[splits, splits + 1] + MAX_PREFIX_LENGTH])
        pairs = tf.gather(indices, pairs)
        first_words, second_words = tf.unstack(pairs)
        omitted, replaced = (
            table[SpecialLetter.SPACE, 1:MAX_PREFIX_LENGTH]
            for table in (channel.omissions, channel.emissions)
        )
        keys = _compute_pair_keys(first_words, second_words)
        costs = self._pair_costs.look_up(keys, self._word_costs[second_words])
        second_probabilities = dequantize_costs(costs)
        probabilities = (
            tf.gather(query.prediction.head_probabilities, first_words)
            * second_probabilities
            * tf.minimum(second_probabilities * (1 / _MIN_COLLOCATION_PROBABILITY), 1.0)
        )
        limits = tf.gather(self._head_words.probability_limits, pairs)
        probabilities = tf.minimum(probabilities, tf.reduce_min(limits, axis=0))
        best = tf.math.top_k(probabilities * tf.concat([omitted, replaced], 0), 1).indices
        pair = tf.reshape(tf.gather(pairs, best, axis=1), [2])
        return self._build_candidate(pair, tf.gather(probabilities, best), query.typed.mode)

    def _build_candidate(
        self, pair: tf.Tensor, probability: tf.Tensor, mode: tf.Tensor
    ) -> Candidates:
        """Return the row of the two head words at the indices `pair`."""
        symbols, lengths = self._head_words.read_symbols(pair)
        is_capitalized, capital_offsets = self._head_words.get_capitalization(pair)
        first_is_capitalized, second_is_capitalized = tf.split(is_capitalized, 2)
        probability *= self._head_words.get_first_word_weights(pair, mode)[:1]
        # `apply_casing` adds no capital for `mode` to a row that has another one.
        needs_capital = second_is_capitalized * tf.gather(CAPITALIZES, mode)
        row = self._decoder.decode_entries(
            self._join_words(symbols, lengths),
            probability,
            tf.maximum(first_is_capitalized, needs_capital),
        )
        is_second_initial = lengths[0] == np.arange(-1, MAX_WORD_LENGTH - 1, dtype=np.int32)
        offsets = tf.where(is_second_initial, capital_offsets[1:], 0)
        return row._replace(code_points=row.code_points + offsets)

    def _join_words(self, symbols: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
        """Return one row of symbols: the two rows of `symbols`, with a space between them."""
        width, columns = self._head_words.max_length, tf.range(MAX_PREFIX_LENGTH + 1)
        pool = tf.concat([tf.reshape(symbols, [-1]), [0, SPACE_SYMBOL]], 0)
        second_positions = tf.minimum(columns - lengths[0] + (width - 1), 2 * width)
        positions = tf.where(columns < lengths[0], columns, second_positions)
        return tf.gather(pool, tf.where(columns == lengths[0], 2 * width + 1, positions)[None])


def compute_split_hashes(values: tf.Tensor, base: int) -> tf.Tensor:
    """Return the hashes of the first 1, 2, ... of the typed `values`, then those of the rest."""
    terms = compute_hash_terms(values, base)
    lengths = np.arange(1, MAX_PREFIX_LENGTH + 1, dtype=np.int32)
    suffix_hashes = tf.cumsum(terms, exclusive=True, reverse=True)
    suffix_hashes = shift_hashes(suffix_hashes, base, lengths, MAX_PREFIX_LENGTH)
    return tf.concat([tf.cumsum(terms), suffix_hashes], 0)


def _compute_pair_keys(first_words: tf.Tensor, second_words: tf.Tensor) -> tf.Tensor:
    return first_words * 2**20 + second_words


def _build_pair_table(predictor: Predictor, frequencies: NDArray[np.float64]) -> HashTable:
    """Return the cost of P(second | first) where `frequencies` underestimates it the most."""
    first_words = np.argsort(-frequencies, kind="stable")[:_FIRST_WORD_COUNT].astype(np.int32)
    probabilities = predict_after_words(predictor, predictor.head_ids[first_words])
    gains = np.sqrt(frequencies[first_words, None]) * (probabilities - 3 * frequencies)
    gains = (gains * (frequencies > 0)).ravel()
    best = np.argpartition(-gains, min(_PAIR_COUNT, len(gains) - 1))[:_PAIR_COUNT]
    rows, second_words = np.divmod(best[gains[best] > 0].astype(np.int32), len(frequencies))
    keys = _compute_pair_keys(first_words[rows], second_words)
    costs = quantize_probabilities(probabilities[rows, second_words])
    return HashTable(dict(zip(keys.tolist(), costs.tolist(), strict=True)))
