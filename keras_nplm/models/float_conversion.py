"""Converts a mixed-precision, quantized or LoRA network to plain float32 weights."""

from typing import Any

import keras

from keras_nplm.layers.keras_internals import get_float_matrix, list_layers
from keras_nplm.layers.sampled_or_full_softmax import SampledOrFullSoftmax
from keras_nplm.models.nplm import NPLM

_STORAGE_OPTIONS = ("quantization_config", "lora_rank", "lora_alpha")


def convert_to_float32(network: keras.Model) -> keras.Model:
    """Return `network` with float32 arithmetic, dequantized matrices and merged LoRA updates.

    Args:
        network: A model that `split_network` accepts. It is not modified.

    Returns:
        `network` itself if nothing needs converting, and otherwise an uncompiled copy.
    """
    if all(map(_is_plain_float32, list_layers(network))):
        return network
    copies: dict[keras.Layer, keras.Layer] = {}

    def copy_layer(layer: Any) -> Any:
        # A layer without weights is shared, because a `Lambda` cannot be rebuilt from its config.
        if not isinstance(layer, keras.Layer) or (not layer.weights and _is_plain_float32(layer)):
            return layer
        if layer not in copies:
            config = {k: v for k, v in layer.get_config().items() if k not in _STORAGE_OPTIONS}
            copies[layer] = type(layer).from_config({**config, "dtype": "float32"})
        return copies[layer]

    graph = keras.Model(network.inputs[0], network.outputs[0])
    clone = keras.models.clone_model(graph, clone_function=copy_layer, recursive=True)
    for layer, copy in copies.items():
        for source, target in zip(list_layers(layer), list_layers(copy), strict=True):
            target.load_own_variables(_read_float_variables(source))
    return NPLM(clone.inputs[0], clone.outputs[0], name=network.name)


def _is_plain_float32(layer: keras.Layer) -> bool:
    return layer.compute_dtype == "float32" and not (layer.quantization_mode or layer.lora_enabled)


def _read_float_variables(layer: keras.Layer) -> dict[str, Any]:
    """Return what `save_own_variables` would store if `layer` were not quantized."""
    store: dict[str, Any] = {}
    if not (layer.quantization_mode and layer.variable_serialization_spec):
        layer.save_own_variables(store)  # Merges a LoRA update.
        return store
    is_table = isinstance(layer, keras.layers.Embedding | SampledOrFullSoftmax)
    store["0"] = get_float_matrix(layer, "embeddings" if is_table else "kernel")
    if getattr(layer, "bias", None) is not None:
        store["1"] = layer.bias
    return store
