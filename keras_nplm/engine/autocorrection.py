"""Decides which candidate, if any, a space should commit in place of the typed word."""

from typing import NamedTuple

import tensorflow as tf

from keras_nplm.engine.candidates import Candidates
from keras_nplm.engine.casing import CasingMode
from keras_nplm.engine.query import Query

# Chosen by word error rate, false corrections and keystroke savings on validation text.
# A correction must be this much likelier than a typed word that is known, divided by this power of
# its channel probability. So several edits rarely replace a real word.
_KNOWN_WORD_MARGIN, _MARGIN_EXPONENT = 3.0, 0.25
# The least ratio of a correction's score to that of the visible row that it would displace.
_MIN_RATIO_WITH_TOUCHES, _MIN_RATIO_WITHOUT_TOUCHES = 1e-3, 0.5
# Below this ratio to the best completion, the typed letters are an unfinished word, as "iph" is.
_MIN_RATIO_TO_BEST_SCORE = 1e-4


class WholeWordScores(NamedTuple):
    """The evidence if the typed letters are all of a word."""

    scores: tf.Tensor  # By candidate: P(word | context) * P(typed letters | word).
    likelihoods: tf.Tensor  # By candidate: the second factor.
    is_typed_word: tf.Tensor  # By candidate: whether it is the typed letters, in any case.
    unknown_word_score: tf.Tensor  # The score of the typed letters as a word that the model lacks.


def select_autocorrection(
    query: Query, candidates: Candidates, words: WholeWordScores, visible_scores: tf.Tensor
) -> tf.Tensor:
    """Return a mask of at most one candidate. `visible_scores` are those of the first rows."""
    typed_word_scores = tf.where(words.is_typed_word, words.scores, 0.0)
    is_excluded = words.is_typed_word | (candidates.is_tentative > 0)
    margins = _KNOWN_WORD_MARGIN * (words.likelihoods + 1e-20) ** -_MARGIN_EXPONENT
    literal_scores = tf.reduce_sum(typed_word_scores) * margins + words.unknown_word_score
    scores = tf.where(is_excluded | (words.scores <= literal_scores), 0.0, words.scores)
    # The typed word with its missing capital competes with the corrections.
    lacks_capital = (candidates.requires_capital > 0) & (query.typed.mode == CasingMode.LOWER)
    best = tf.math.top_k(scores + tf.where(lacks_capital, typed_word_scores, 0.0), 1)

    min_ratio = tf.where(
        query.has_touch_points, _MIN_RATIO_WITH_TOUCHES, _MIN_RATIO_WITHOUT_TOUCHES
    )
    min_score = tf.maximum(
        visible_scores[-1] * min_ratio, visible_scores[0] * _MIN_RATIO_TO_BEST_SCORE
    )
    # A final apostrophe closes a quotation or marks a plural possessive, and must not be lost.
    last_value = tf.gather(query.typed.values, tf.maximum(query.typed.length - 1, 0))
    is_committed = (best.values > min_score) & (last_value != 0) & (last_value != ord("'"))
    if query.has_vowel_points is not None:  # A correction would delete them.
        is_committed &= ~query.has_vowel_points
    return (tf.range(words.scores.shape[0]) == best.indices) & is_committed
