"""Runs the network on a context.

A large vocabulary is not scored whole. Its head, the most frequent words, is scored with one more
row for the sum of its tail. A tail word is scored only when a generator proposes it.
"""

from collections.abc import Sequence

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from keras_nplm.lexicon.entries import Entry
from keras_nplm.lexicon.suffix_classes import build_suffix_classes
from keras_nplm.models.bundle import ModelBundle
from keras_nplm.models.nplm import split_network
from keras_nplm.models.pruning import merge_rows, sort_ids_by_frequency

# Up to half as many words again as the head has, the full softmax costs about as little.
MAX_FULL_SOFTMAX_SIZE = 24_000
HEAD_SIZE = 16_000


class Predictor:
    """The network, with the output rows that each call scores.

    Attributes:
        head_ids: The token ids that each call scores, in increasing order.
        suffix_classes: The classes of the lexicon's words, if it has several.
    """

    def __init__(self, bundle: ModelBundle, entries: Sequence[Entry], exact_softmax: bool) -> None:
        vocabulary = bundle.vocabulary
        self.trunk, self.softmax = split_network(bundle.network)
        kernel, bias = map(keras.ops.convert_to_numpy, (self.softmax.kernel, self.softmax.bias))
        self.suffix_classes = build_suffix_classes(entries, kernel, bias)
        self.uses_full_softmax = exact_softmax or len(vocabulary) <= MAX_FULL_SOFTMAX_SIZE
        self.head_ids: NDArray[np.intp] = np.arange(len(vocabulary))
        if not self.uses_full_softmax:
            head_ids, tail_ids = np.split(sort_ids_by_frequency(vocabulary), [HEAD_SIZE])
            self.head_ids = np.sort(head_ids)
            self._head_kernel, self._head_bias = (
                np.concatenate([weight[self.head_ids], [merge_rows(weight, tail_ids, vocabulary)]])
                for weight in (kernel, bias)
            )

    def compute_head_logits(self, states: tf.Tensor) -> tf.Tensor:
        """Return the logit of each of `head_ids`, then that of the tail if there is one."""
        if self.uses_full_softmax:
            return self.softmax.logits(states)
        return tf.matmul(states, self._head_kernel, transpose_b=True) + self._head_bias

    def predict_next_token(self, context_ids: tf.Tensor) -> "Prediction":
        """Return the distribution after the `(context_size,)` `context_ids`."""
        return Prediction(self, self.trunk(context_ids[None], training=False))


class Prediction:
    """The distribution of the next token in one context.

    Attributes:
        head_probabilities: The probability of each of `head_ids`, then that of the whole tail.
    """

    def __init__(self, predictor: Predictor, state: tf.Tensor) -> None:
        self._predictor, self._state = predictor, state
        self._logits = predictor.compute_head_logits(state)
        self.head_probabilities = tf.reshape(tf.nn.softmax(self._logits), [-1])

    def get_token_probabilities(self, token_ids: tf.Tensor) -> tf.Tensor:
        """Return P(token | context) for `token_ids`, an int32 tensor of shape `(n,)`."""
        if self._predictor.uses_full_softmax:
            return tf.gather(self.head_probabilities, token_ids)
        softmax = self._predictor.softmax
        rows = tf.gather(softmax.kernel.value, token_ids)
        logits = tf.reshape(tf.matmul(rows, self._state, transpose_b=True), [-1])
        logits += tf.gather(softmax.bias.value, token_ids)
        # The likeliest row gives the softmax's normalizer.
        ratios = tf.exp(logits - tf.reduce_max(self._logits))
        return tf.minimum(ratios * tf.reduce_max(self.head_probabilities), 1.0)

    def compute_suffix_ratios(self) -> tf.Tensor:
        """Return the likelihood ratio of each suffix class in this context. Class 0 has 1."""
        classes = self._predictor.suffix_classes
        if classes is None:
            return tf.ones(1)
        logits = tf.matmul(self._state, classes.kernel, transpose_b=True) + classes.bias
        ratios = tf.reshape(tf.nn.softmax(logits), [-1]) * (1 / classes.fractions)
        return tf.concat([[1.0], ratios], 0)
