"""Turns the posterior probabilities of the suggestions into calibrated confidences."""

import numpy as np
import tensorflow as tf

from keras_nplm.engine.parsing import MAX_PREFIX_LENGTH

# The network is too sure of itself on text unlike its corpus. So the posteriors are flattened, and
# the remainder, which stands for every other word, is raised: more after a long prefix, where an
# unknown word is the usual cause of an error. Both are estimates from reliability tables of
# validation text (sentences, text messages and orders), and were not optimized.
_EXPONENT = 0.9
_REMAINDER_WEIGHTS = np.array([1, 1.2, 1.2, 1.4, *[1.8] * MAX_PREFIX_LENGTH], np.float32)


def calibrate_posteriors(posteriors: tf.Tensor, prefix_length: tf.Tensor) -> tf.Tensor:
    """Return the confidences of rows whose `posteriors` sum to at most 1.

    Without a prefix they are unchanged: there the probability of punctuation, which a typed space
    has ruled out, already lowers them enough.
    """
    remainder = tf.nn.relu(1.0 - tf.reduce_sum(posteriors)) ** _EXPONENT
    weights = posteriors**_EXPONENT
    total_weight = tf.reduce_sum(weights) + remainder * tf.gather(_REMAINDER_WEIGHTS, prefix_length)
    return tf.where(prefix_length > 0, weights / total_weight, posteriors)
