import keras
import numpy as np
import pytest
from networks import LETTER_PAIRS, predict_log_probabilities, randomize_weights

from keras_nplm import SampledOrFullSoftmax, build_model
from keras_nplm.models.bundle import ModelBundle
from keras_nplm.models.pruning import prune_bundle

SIZE = len(LETTER_PAIRS)


def build_network_with_a_second_embedding():
    """Its first embedding has seven rows that are not words."""
    ids = keras.Input((2,), dtype="int32")
    features = keras.layers.Embedding(7, 4)(ids % 7) + keras.layers.Embedding(SIZE, 4)(ids)
    return keras.Model(ids, SampledOrFullSoftmax(SIZE)(keras.layers.Flatten()(features)))


@pytest.mark.parametrize(
    "build_network",
    [
        lambda: build_model(SIZE, 2, 8, 8),
        lambda: build_model(SIZE, 2, 8, 8, tie_embeddings=True),
        build_network_with_a_second_embedding,
    ],
    ids=["untied", "tied", "second_embedding"],
)
def test_pruning_keeps_every_word_and_the_odds_of_the_frequent_ones(build_network):
    network = randomize_weights(build_network())
    pruned = prune_bundle(ModelBundle(network, LETTER_PAIRS), 58)
    assert [*pruned.vocabulary.words, *pruned.vocabulary.lexicon] == LETTER_PAIRS.words
    assert len(pruned.network.weights) == len(network.weights)
    expected = predict_log_probabilities(network, [7, 32])[2:58]
    actual = predict_log_probabilities(pruned.network, [7, 32])[2:]
    np.testing.assert_allclose(np.diff(actual), np.diff(expected), atol=1e-4)


def test_a_table_of_fifteen_values_keeps_them():
    network = build_model(SIZE, 2, 64, 64, tie_embeddings=True)
    generator = np.random.default_rng(0)
    network.set_weights([0.03 * generator.integers(-7, 8, w.shape) for w in network.weights])
    pruned = prune_bundle(ModelBundle(network, LETTER_PAIRS), 100)
    levels = pruned.network.layers[-1].kernel.numpy() / 0.03
    np.testing.assert_allclose(levels, np.rint(levels), atol=1e-4)
