"""Keyboards whose expected suggestions are known without training."""

import keras

from keras_nplm import Keyboard, Vocabulary, build_model
from keras_nplm.exporting.tflite import convert_to_tflite
from keras_nplm.models.bundle import ModelBundle


def build_unigram_network(vocabulary, context_size=3):
    """Return a network that gives each word its count plus 1, normalized, in any context."""
    network = build_model(len(vocabulary), context_size, 4, 4, word_counts=vocabulary.counts)
    kernel = network.layers[-1].kernel
    kernel.assign(keras.ops.zeros(kernel.shape))
    return network


def build_unigram_keyboard(words, signature_names=(), **vocabulary_options):
    """Return a keyboard in which the probability of `words` decreases with their index."""
    counts = {"<unk>": 1} | {word: 2 * len(words) - index for index, word in enumerate(words)}
    vocabulary = Vocabulary(counts, **vocabulary_options)
    bundle = ModelBundle(build_unigram_network(vocabulary), vocabulary)
    return Keyboard(convert_to_tflite(bundle, signature_names=signature_names))


def get_suggested_words(keyboard, text, k=3):
    return [suggestion.word for suggestion in keyboard.suggest(text, k)]
