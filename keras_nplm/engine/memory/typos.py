"""Decides how often a word must be typed before the memory trusts it."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from keras_nplm.engine.candidates import MAX_ALIGNED_LENGTH, Candidates
from keras_nplm.engine.query import Query

# A word needs further uses for each threshold that its odds of being a typo exceed. So slang that
# resembles a word is learned soon, and "teh" or "dont" late, unless the user protects it.
_ODDS_THRESHOLDS = np.array([1, 10, 100, 1000], np.float32)
_EXTRA_USES = np.array([1, 1, 2, 6], np.int32)
# Two extra letters, as in the possessive of a known word, are less likely than this.
_MIN_TYPO_LIKELIHOOD = 1e-6


class WordSearch(NamedTuple):
    """What the model says about a word that was typed whole."""

    query: Query
    candidates: Candidates  # Words near the typed one, and that word if the model has it.
    unknown_word_score: tf.Tensor  # See `UnknownWordModel`.


def count_required_uses(
    search: WordSearch, word_hash: tf.Tensor, is_in_model: tf.Tensor
) -> tf.Tensor:
    """Return 1 for a word of the model and 2 for another, plus more if it looks like a typo."""
    query, candidates = search.query, search.candidates
    step_count = tf.minimum(query.typed.width + 2, MAX_ALIGNED_LENGTH - 1)
    _, likelihoods = query.channel.score_words(candidates.letters, step_count)
    scores, is_typed_word = candidates.probabilities * likelihoods, candidates.hashes == word_hash
    literal_score = tf.reduce_max(tf.where(is_typed_word, scores, 0.0)) + search.unknown_word_score
    is_correction = ~is_typed_word & (likelihoods > _MIN_TYPO_LIKELIHOOD)
    typo_score = tf.reduce_max(tf.where(is_correction, scores, 0.0))
    extra_uses = tf.reduce_sum(
        tf.where(typo_score > literal_score * _ODDS_THRESHOLDS, _EXTRA_USES, 0)
    )
    return tf.where(is_in_model, 1, 2) + extra_uses
