"""Stores log-probabilities in a byte each."""

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from keras_nplm.engine.tables import CompactIntegerArray

_COSTS_PER_NAT = 4  # With it, a byte holds probabilities down to 1e-27.


def quantize_probabilities(probabilities: NDArray[np.floating]) -> NDArray[np.int64]:
    """Return the cost of each of `probabilities`, from 0 to 255."""
    return np.rint(-np.log(np.maximum(probabilities, 1e-27)) * _COSTS_PER_NAT).astype(np.int64)


def dequantize_costs(costs: tf.Tensor) -> tf.Tensor:
    """Return the probability that each of `costs` stands for."""
    return tf.exp(tf.cast(costs, tf.float32) * (-1 / _COSTS_PER_NAT))


def compute_frequencies(counts: NDArray[np.int64]) -> NDArray[np.float64]:
    """Return the smoothed relative frequency of each of `counts`."""
    return (counts + 1) / (counts + 1).sum()


class FrequencyTable:
    """The relative frequency of each token id. Equal tables share their bytes in a file."""

    def __init__(self, counts: NDArray[np.int64]) -> None:
        self._costs = CompactIntegerArray(quantize_probabilities(compute_frequencies(counts)))

    def __getitem__(self, token_ids: tf.Tensor) -> tf.Tensor:
        return dequantize_costs(self._costs[token_ids])
