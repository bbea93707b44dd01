"""Interpolation weights, fitted by expectation-maximization."""

import numpy as np

from keras_nplm.ngram.arrays import FloatArray, IntArray

# Convergence criteria. The tolerance is the largest change of a weight in one iteration.
_MAX_ITERATIONS = 200
_TOLERANCE = 1e-5


def interpolate_components(
    components: FloatArray, weights: FloatArray, bins: IntArray
) -> FloatArray:
    """Return the weighted sum of the components' probabilities, with shape `(token_count,)`.

    Args:
        components: `(component_count, token_count)`.
        weights: `(component_count, bin_count)`.
        bins: `(token_count,)`: the column of `weights` for each token.
    """
    return (weights[:, bins] * components).sum(axis=0)


def fit_weights(components: FloatArray, bins: IntArray, bin_count: int) -> FloatArray:
    """Return the `weights` of `interpolate_components` that maximize the smoothed likelihood.

    Each bin gets `component_count` pseudocounts, distributed like the counts of the whole text.
    No weight is therefore zero, and an empty bin gets the overall weights.
    """
    component_count = len(components)
    weights: FloatArray = np.full((component_count, bin_count), 1 / component_count)
    for _ in range(_MAX_ITERATIONS):
        responsibilities = weights[:, bins] * components
        responsibilities /= responsibilities.sum(axis=0)
        expected_counts = np.array([np.bincount(bins, row, bin_count) for row in responsibilities])
        overall_counts = 1 + expected_counts.sum(axis=1, keepdims=True)
        smoothed_counts = expected_counts + component_count * overall_counts / overall_counts.sum()
        previous_weights, weights = weights, smoothed_counts / smoothed_counts.sum(axis=0)
        if np.abs(weights - previous_weights).max() < _TOLERANCE:
            break
    return weights
