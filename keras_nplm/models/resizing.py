"""Copies a network for a vocabulary of another size."""

from collections.abc import Callable
from typing import Any

import keras
import numpy as np
from numpy.typing import NDArray

from keras_nplm.layers import SampledOrFullSoftmax, WordFeatureLookup
from keras_nplm.layers.weight_roles import WeightRole, get_weight_roles
from keras_nplm.models.float_conversion import convert_to_float32
from keras_nplm.models.nplm import NPLM
from keras_nplm.text.vocabulary import Vocabulary

type Weight = NDArray[np.float32]


def resize_network(
    network: keras.Model, vocabulary: Vocabulary, resize_weight: Callable[[Weight], Weight]
) -> NPLM:
    """Return a float32 copy of `network` whose token ids are those of `vocabulary`.

    Args:
        network: A model that `split_network` accepts. It is not modified.
        vocabulary: The new vocabulary.
        resize_weight: Maps a word table `(old size, n)` to `(new size, n)`, and a word bias
            `(old size,)` to `(new size,)`.
    """
    network = convert_to_float32(network)
    word_weight_ids = {
        id(weight)
        for weight, role in zip(network.weights, get_weight_roles(network), strict=True)
        if role != WeightRole.OTHER
    }
    copies: dict[keras.Layer, keras.Layer] = {}

    def copy_layer(layer: Any) -> Any:
        # A layer without weights is shared, because a `Lambda` cannot be rebuilt from its config.
        if not isinstance(layer, keras.Layer) or not layer.weights:
            return layer
        if layer in copies:
            return copies[layer]
        config, size = layer.get_config(), len(vocabulary)
        # The initializers are replaced because they may hold pretrained vectors of the old shape.
        if isinstance(layer, SampledOrFullSoftmax):
            config |= {"word_counts": vocabulary.counts, "kernel_initializer": "zeros"}
            config |= {"vocabulary_size": size, "tied_to": copy_layer(layer.tied_to)}
            return copies.setdefault(layer, type(layer)(**config))
        if word_weight_ids.intersection(map(id, layer.weights)):
            if not isinstance(layer, WordFeatureLookup | keras.layers.Embedding):
                raise ValueError(
                    f"The layer {layer.name} contains a word table, which cannot be resized "
                    "there. Call the Embedding or WordFeatureLookup directly in the model."
                )
            size_key = "vocabulary_size" if isinstance(layer, WordFeatureLookup) else "input_dim"
            config |= {size_key: size, "embeddings_initializer": "zeros"}
        return copies.setdefault(layer, type(layer).from_config(config))

    graph = keras.Model(network.inputs[0], network.outputs[0])
    clone = keras.models.clone_model(graph, clone_function=copy_layer, recursive=True)
    for layer, copy in copies.items():
        for source, target in zip(layer.weights, copy.weights, strict=True):
            values = source.numpy()
            target.assign(resize_weight(values) if id(source) in word_weight_ids else values)
    return NPLM(clone.inputs[0], clone.outputs[0], name="nplm")
