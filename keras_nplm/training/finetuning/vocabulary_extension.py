"""Adds weights for new words to a network, initialized from the contexts that they occur in."""

from collections.abc import Callable

import keras
import numpy as np

from keras_nplm.layers.weight_roles import WeightRole, get_weight_roles
from keras_nplm.models.nplm import NPLM
from keras_nplm.models.resizing import Weight, resize_network
from keras_nplm.text.vocabulary import Vocabulary
from keras_nplm.text.windows import UNKNOWN_ID, TokenIds

_MAX_CONTEXTS_PER_WORD = 4  # Each costs one full softmax.
# The highest unigram probability that a new word starts with. A short run cannot undo more.
_MAX_INITIAL_PROBABILITY = 5e-4
# The weight of `<unk>`'s features in each mean. It matters only for a word with no context.
_UNKNOWN_WEIGHT = 1e-3
_BATCH_SIZE = 256


def extend_network(
    network: keras.Model,
    vocabulary: Vocabulary,
    targets: TokenIds,
    get_contexts: Callable[[TokenIds], TokenIds],
) -> NPLM:
    """Return a copy of `network` that has weights for all words of `vocabulary`.

    As the paper proposes, the features of a new word are the mean of the features of all words,
    weighted by their probabilities in the new word's contexts.

    Args:
        network: Its ids are the first ids of `vocabulary`.
        vocabulary: The extended vocabulary, with the new words last.
        targets: The training targets, as ids of `vocabulary`.
        get_contexts: Returns the contexts of some indices into `targets`, as ids of `network`.
    """
    base_size = network.outputs[0].shape[-1]
    new_count = len(vocabulary) - base_size
    indices = np.flatnonzero(targets >= base_size).astype(np.int32)
    indices = indices[np.argsort(targets[indices], kind="stable")]
    rows = targets[indices] - base_size
    is_used = np.arange(len(rows)) - np.searchsorted(rows, rows) < _MAX_CONTEXTS_PER_WORD
    indices, rows = indices[is_used], rows[is_used]

    def compute_features(table: Weight) -> Weight:
        sums = np.tile(_UNKNOWN_WEIGHT * table[UNKNOWN_ID], (new_count, 1))
        for start in range(0, len(rows), _BATCH_SIZE):
            batch = slice(start, start + _BATCH_SIZE)
            probabilities = keras.ops.convert_to_numpy(network(get_contexts(indices[batch])))
            np.add.at(sums, rows[batch], probabilities @ table)
        return sums / (np.bincount(rows, minlength=new_count)[:, None] + _UNKNOWN_WEIGHT)

    def compute_biases(bias: Weight) -> Weight:
        # A bias is approximately the logarithm of the word's count, plus a constant.
        log_counts = np.log(vocabulary.counts + 1)
        offset = np.median(bias - log_counts[:base_size])
        max_log_count = np.log(_MAX_INITIAL_PROBABILITY * vocabulary.counts.sum() + 1)
        return np.minimum(log_counts[base_size:], max_log_count) + offset

    def append_zeros(weight: Weight) -> Weight:
        return np.concatenate([weight, np.zeros((new_count, *weight.shape[1:]), np.float32)])

    extended = resize_network(network, vocabulary, append_zeros)
    initializers = {WeightRole.WORD_TABLE: compute_features, WeightRole.WORD_BIAS: compute_biases}
    for weight, role in zip(extended.weights, get_weight_roles(extended), strict=True):
        if role in initializers:
            values = weight.numpy()[:base_size]
            weight.assign(np.concatenate([values, initializers[role](values)], dtype=np.float32))
    return extended
