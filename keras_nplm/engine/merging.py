"""Scores the candidates of all generators by the channel, and ranks them."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from keras_nplm.engine.autocorrection import WholeWordScores, select_autocorrection
from keras_nplm.engine.candidates import MAX_ALIGNED_LENGTH, Candidates
from keras_nplm.engine.casing import CasingMode
from keras_nplm.engine.channel import MIN_EXACT_PROBABILITY
from keras_nplm.engine.confidence import calibrate_posteriors
from keras_nplm.engine.parsing import MAX_PREFIX_LENGTH
from keras_nplm.engine.query import Query
from keras_nplm.runtime.contract import NUM_SUGGESTIONS, VISIBLE_ROW_COUNT

# The least channel probability of a suggestion, by prefix length. One letter allows only a
# neighboring key or an accent, two allow an edit, and five allow two.
_MIN_CHANNEL_PROBABILITIES = np.pad(
    np.array([1, 5e-3, 1e-3, 2e-4, 5e-5, 5e-6, 1e-6, 2e-7], np.float32),
    (0, MAX_PREFIX_LENGTH),
    "edge",
)
_WHOLE_WORD_TOLERANCE = 0.1  # The factor on that limit for a word that ends with the prefix.
_MIN_USEFUL_RATIO = 1e-3  # A row this far below the best does not displace the typed word.
_MIN_NEAR_EXACT_PROBABILITY = 0.7  # Just below that of an omitted accent.
_RANK_STEP = 1.01  # Any factor that float32 keeps above 1 does.


class Suggestions(NamedTuple):
    """`NUM_SUGGESTIONS` rows, best first. The attributes are int32, 0 or 1."""

    code_points: tf.Tensor  # Before casing.
    scores: tf.Tensor  # Probabilities, adjusted so that they are in order. 0 marks an empty row.
    confidences: tf.Tensor
    is_capitalized: tf.Tensor
    is_from_memory: tf.Tensor
    is_correction: tf.Tensor
    is_autocorrection: tf.Tensor
    extra_width: tf.Tensor
    # Scalars: P(typed letters | context), as the start of a word and as all of one.
    prefix_likelihood: tf.Tensor = None
    whole_word_likelihood: tf.Tensor = None


class UnlistedScores(NamedTuple):
    """The scores of what no generator proposes."""

    prefix: tf.Tensor  # Words that the typed letters may begin.
    whole_word: tf.Tensor  # The typed letters as an unknown word.


def convert_ranked_candidates(candidates: Candidates, max_length: int) -> Suggestions:
    """Return the suggestions for an empty prefix: ranked `candidates` of at most `max_length`."""
    zeros, probabilities = tf.zeros(NUM_SUGGESTIONS, tf.int32), candidates.probabilities
    return Suggestions(
        candidates.code_points[:, :max_length],
        probabilities,
        probabilities,
        candidates.is_capitalized,
        *[zeros] * 4,
    )


def merge_candidates(
    query: Query, candidates: Candidates, unlisted: UnlistedScores, allows_corrections: tf.Tensor
) -> Suggestions:
    """Return the best of `candidates`. Of equal words, the first row counts."""
    typed = query.typed
    # A long word may have lost two letters, a short one only one. Marks take a step each.
    step_count = typed.width + tf.minimum(typed.length, 1) + tf.cast(typed.length > 4, tf.int32)
    step_count = tf.minimum(step_count, MAX_ALIGNED_LENGTH - 1)
    as_prefix, as_whole_word = query.channel.score_words(candidates.letters, step_count)
    is_exact, is_typed_word = (p > MIN_EXACT_PROBABILITY for p in (as_prefix, as_whole_word))
    is_tentative = candidates.is_tentative > 0
    min_probability = tf.gather(_MIN_CHANNEL_PROBABILITIES, typed.length)
    is_close = allows_corrections & (as_prefix > min_probability) & ~is_tentative
    is_kept = (is_exact | is_close) & ~_find_duplicates(candidates)
    priors = tf.where(is_kept, candidates.probabilities, 0.0)
    posteriors = priors * tf.minimum(as_prefix, 1.0)
    prefix_likelihood = tf.reduce_sum(posteriors) + unlisted.prefix + 1e-37
    posteriors /= tf.where(typed.length > 0, prefix_likelihood, 1.0)

    inexact_factors = as_prefix**query.ranking_exponent * query.inexact_factor
    # A whole word that lacks only an accent, as "ou" does for "où", is not lowered.
    is_near_exact = (as_whole_word > _MIN_NEAR_EXACT_PROBABILITY) & ~query.has_touch_points
    inexact_factors = tf.where(is_near_exact, as_whole_word, inexact_factors)
    scores = priors * tf.where(is_exact, 1.0, inexact_factors)
    best_score = tf.reduce_max(tf.where(is_tentative, 0.0, scores))
    scores = tf.where(is_tentative & (best_score > 0), _rank_below(scores, best_score), scores)
    # Selecting the typed word saves no keystroke, so unless it is first, it yields its visible row.
    gains_capital = (candidates.is_capitalized > 0) & (typed.mode == CasingMode.LOWER)
    is_redundant = is_typed_word & ~gains_capital & (scores < best_score) & (typed.length > 0)
    visible_scores = tf.math.top_k(tf.where(is_redundant, 0.0, scores), VISIBLE_ROW_COUNT).values
    last_visible_score = visible_scores[-1]
    is_redundant &= last_visible_score > best_score * _MIN_USEFUL_RATIO
    scores = tf.where(is_redundant, _rank_below(scores, last_visible_score), scores)

    is_whole_word = as_whole_word > min_probability * _WHOLE_WORD_TOLERANCE
    word_scores = tf.where(is_whole_word & allows_corrections, priors * as_whole_word, 0.0)
    words = WholeWordScores(word_scores, as_whole_word, is_typed_word, unlisted.whole_word)
    is_autocorrection = select_autocorrection(query, candidates, words, visible_scores)
    displaced_score = tf.math.top_k(scores, VISIBLE_ROW_COUNT).values[-1]
    raised_scores = tf.maximum(word_scores, displaced_score * _RANK_STEP)
    scores = tf.where(is_autocorrection, tf.maximum(scores, raised_scores), scores)

    # It stays below 1, which marks typed letters that must not be changed.
    whole_word_likelihood = tf.minimum(
        tf.reduce_sum(word_scores) + unlisted.whole_word + 1e-37, 0.99
    )
    scores, rows = tf.math.top_k(scores, NUM_SUGGESTIONS)
    return Suggestions(
        code_points=tf.gather(candidates.code_points, rows),
        scores=tf.minimum(scores, 1.0),
        confidences=calibrate_posteriors(
            tf.minimum(tf.gather(posteriors, rows), 1.0), typed.length
        ),
        is_capitalized=tf.gather(candidates.is_capitalized, rows),
        is_from_memory=tf.gather(candidates.is_from_memory, rows),
        is_correction=tf.gather(tf.cast(~is_exact, tf.int32), rows),
        is_autocorrection=tf.gather(tf.cast(is_autocorrection, tf.int32), rows),
        extra_width=tf.gather(candidates.extra_width, rows),
        prefix_likelihood=prefix_likelihood,
        whole_word_likelihood=tf.where(allows_corrections, whole_word_likelihood, 1.0),
    )


def _rank_below(scores: tf.Tensor, limit: tf.Tensor) -> tf.Tensor:
    return tf.minimum(scores, limit * (1 / _RANK_STEP))


def _find_duplicates(candidates: Candidates) -> tf.Tensor:
    """Return whether each row repeats an earlier one that is not empty."""
    rows = tf.range(candidates.hashes.shape[0])
    keys = candidates.hashes + candidates.is_capitalized * (2**30 + 1)
    keys = tf.where(candidates.probabilities > 0, keys, -rows)
    is_same = tf.cast(keys[:, None] == keys, tf.float32)
    return tf.argmax(is_same, axis=1, output_type=tf.int32) < rows
