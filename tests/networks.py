"""A vocabulary and random weights, for tests that need no training."""

import string

import keras
import numpy as np

from keras_nplm import Vocabulary

LETTER_PAIRS = Vocabulary(
    {first + second: 9 for first in string.ascii_lowercase for second in string.ascii_lowercase}
)


def randomize_weights(network, standard_deviation=1.0):
    generator = np.random.default_rng(0)
    shapes = [weight.shape for weight in network.weights]
    network.set_weights([generator.normal(0, standard_deviation, shape) for shape in shapes])
    return network


def predict_log_probabilities(network, context_ids):
    """Return the network's distribution after one context. Of a sequence, the last step's."""
    output = keras.ops.convert_to_numpy(network(np.array([context_ids], np.int32)))
    return np.log(output.reshape(-1, output.shape[-1])[-1])


def assert_suggests_top_words(keyboard, text, words, log_probabilities, tolerance=1e-3):
    """Assert that the suggestions for `text` are the most probable of `words`, with their scores.

    `log_probabilities` ends with one element for each of `words`.
    """
    scores = log_probabilities[-len(words) :]
    suggestions = keyboard.suggest(text)
    expected = np.sort(scores)[::-1][:3]
    actual = [scores[words.index(suggestion.word)] for suggestion in suggestions]
    np.testing.assert_allclose(actual, expected, atol=tolerance)
    np.testing.assert_allclose([row.score for row in suggestions], expected, atol=tolerance)
