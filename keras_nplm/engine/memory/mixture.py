"""Mixes four distributions of the user's words with the network's, by adaptive weights.

The network has the weight 1. The words that followed the last token, and the last two, have their
mixture weight times a power of their mean count. All recent words, by their slowly and their
quickly decaying counts, have their mixture weight alone, and each is scaled by its likelihood ratio
in the context. Each learned word moves the logarithms of the mixture weights one step up the
gradient of its probability. So repetitive messages come to rely on the memory, and varied ones on
the network.
"""

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from keras_nplm.engine.frequencies import FrequencyTable
from keras_nplm.engine.memory.layout import COUNT_SCALE, WORD_CAPACITY, Memory
from keras_nplm.engine.parsing import ContextTokens

# Chosen by keystroke savings on validation text. The minima keep a repeated phrase or name visible.
_INITIAL_LOG_WEIGHTS = np.array([-2.0, -0.7, -3.0, -2.0], np.float32)
_MIN_LOG_WEIGHTS = np.array([-6.5, -3.5, -6.5, -6.5], np.float32)
_MAX_LOG_WEIGHT = 2.0
_LEARNING_RATE = 0.25
_PHRASE_DISCOUNT, _PHRASE_EXPONENT = 0.4, 1.25
_RATIO_EXPONENT, _MAX_RATIO = 0.65, 30.0
_COUNTS_FOR_HALF_WEIGHT = np.array([200, 50], np.float32) * COUNT_SCALE
_STORED_UNIT = 2.0**-12  # A stored log weight is its distance from the initial one, in this unit.


class LikelihoodRatioTable:
    """Compares a word's probability in a context with its overall frequency."""

    def __init__(self, counts: NDArray[np.int64]) -> None:
        self._frequencies = FrequencyTable(counts)

    def compute_ratios(self, token_ids: tf.Tensor, probabilities: tf.Tensor) -> tf.Tensor:
        """Return the flattened ratio for `token_ids`, given their `probabilities`."""
        ratios = probabilities / self._frequencies[token_ids]
        return tf.minimum(ratios**_RATIO_EXPONENT, _MAX_RATIO)


class MemoryMixture:
    """The mixture in one context. `is_readable` is 1.0, or 0.0 to give the memory no weight.

    Attributes:
        network_weight: The network's fraction of the mixture.
    """

    def __init__(
        self, memory: Memory, context: ContextTokens, is_readable: tf.Tensor = 1.0
    ) -> None:
        buckets, tags = memory.locate_contexts(context)
        phrases = memory.read_phrases(buckets)
        counts = tf.cast(tf.where(phrases.tags == tags[:, None], phrases.counts, 0), tf.float32)
        discounted_counts = tf.maximum(counts - _PHRASE_DISCOUNT, 0.0)  # (2, PHRASES_PER_BUCKET)
        phrase_totals = tf.reduce_sum(discounted_counts, axis=1)
        type_counts = tf.reduce_sum(tf.minimum(counts, 1.0), axis=1)
        mean_counts = phrase_totals / tf.maximum(type_counts, 1.0)
        self._word_counts = [
            tf.maximum(tf.cast(memory.read_part(name), tf.float32), 0.0)
            for name in ("slow_decay_counts", "fast_decay_counts")
        ]
        word_totals = tf.stack([tf.reduce_sum(column) for column in self._word_counts])

        stored_weights = tf.cast(memory.read_part("log_mixture_weights"), tf.float32) * _STORED_UNIT
        self._log_weights = _clip_log_weights(stored_weights + _INITIAL_LOG_WEIGHTS)
        word_evidence = word_totals / (word_totals + _COUNTS_FOR_HALF_WEIGHT)
        evidence = tf.concat([mean_counts**_PHRASE_EXPONENT, word_evidence], 0)
        weights = tf.exp(self._log_weights) * evidence * is_readable
        self.network_weight = 1 / (1 + tf.reduce_sum(weights))
        self._fractions = weights * self.network_weight
        totals = tf.concat([phrase_totals, word_totals], 0)
        self._scales = self._fractions / tf.maximum(totals, _STORED_UNIT)
        self._phrase_slots = phrases.slots
        self._phrase_probabilities = discounted_counts * self._scales[:2, None]

    def compute_slot_probabilities(self) -> tuple[tf.Tensor, tf.Tensor]:
        """Return each slot's probability from phrases, and from counts before the ratio."""
        slots = tf.minimum(tf.reshape(self._phrase_slots, [-1]), WORD_CAPACITY - 1)
        probabilities = tf.reshape(self._phrase_probabilities, [-1])
        slow_counts, fast_counts = self._word_counts
        return (
            tf.math.unsorted_segment_sum(probabilities, slots, WORD_CAPACITY),
            slow_counts * self._scales[2] + fast_counts * self._scales[3],
        )

    def update_mixture_weights(
        self, slot: tf.Tensor, network_probability: tf.Tensor, likelihood_ratio: tf.Tensor
    ) -> tf.Tensor:
        """Return the log weights to store, after the word in `slot` was observed."""
        phrase_terms = tf.where(self._phrase_slots == slot, self._phrase_probabilities, 0.0)
        word_terms = tf.stack([tf.gather(c, slot) for c in self._word_counts]) * self._scales[2:]
        terms = tf.concat([tf.reduce_sum(phrase_terms, axis=1), word_terms * likelihood_ratio], 0)
        total = tf.reduce_sum(terms) + self.network_weight * network_probability + 1e-30
        gradient = terms / total - self._fractions
        log_weights = _clip_log_weights(self._log_weights + _LEARNING_RATE * gradient)
        return tf.cast(tf.round((log_weights - _INITIAL_LOG_WEIGHTS) / _STORED_UNIT), tf.int32)


def _clip_log_weights(log_weights: tf.Tensor) -> tf.Tensor:
    return tf.minimum(tf.maximum(log_weights, _MIN_LOG_WEIGHTS), _MAX_LOG_WEIGHT)
