"""Layers declare which of their weights are indexed by token id."""

import enum
from typing import Any

import keras

from keras_nplm.layers.keras_internals import list_layers


class WeightRole(enum.Enum):
    """What the first axis of a weight is indexed by, and what the weight holds."""

    #: Shape `(vocabulary_size, n)`: one row of features for each token id.
    WORD_TABLE = enum.auto()
    #: Shape `(vocabulary_size,)`: one additive logit for each token id.
    WORD_BIAS = enum.auto()
    #: Any other weight, including the codes and scales of a quantized table.
    OTHER = enum.auto()


def declare_role(weight: Any, role: WeightRole) -> None:
    """Record `role` on `weight`, where an optimizer can read it without knowing the layer."""
    weight.nplm_role = role


def get_declared_role(weight: Any) -> WeightRole:
    """Return the role that a layer declared for `weight`, or `WeightRole.OTHER`."""
    return getattr(weight, "nplm_role", WeightRole.OTHER)


def get_weight_roles(network: keras.Model) -> list[WeightRole]:
    """Return the role of each element of `network.weights`, in the same order.

    A stock `Embedding` declares nothing. Its matrix is a word table if `input_dim` equals the
    vocabulary size, which excludes an embedding of positions.

    Args:
        network: A model whose first output has shape `(..., vocabulary_size)`.

    >>> from keras_nplm import build_model
    >>> [role.name for role in get_weight_roles(build_model(10))]
    ['WORD_TABLE', 'OTHER', 'OTHER', 'WORD_TABLE', 'WORD_BIAS']
    """
    vocabulary_size = network.outputs[0].shape[-1]
    stock_table_ids = {
        id(layer.embeddings)
        for layer in list_layers(network)
        if isinstance(layer, keras.layers.Embedding)
        and layer.input_dim == vocabulary_size
        and not (layer.quantization_mode or layer.lora_enabled)
    }
    return [
        WeightRole.WORD_TABLE if id(weight) in stock_table_ids else get_declared_role(weight)
        for weight in network.weights
    ]
