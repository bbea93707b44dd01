"""Every use of a private Keras name. A new minor release of Keras may break only this module."""

from typing import Any

import keras
from keras.src.backend import common
from keras.src.backend.common import tensor_attributes
from keras.src.trainers.compile_utils import MetricsList

from keras_nplm.layers.tensors import Shape, Tensor

get_mask = common.get_keras_mask
set_mask = common.set_keras_mask
# Unlike `getattr` and `setattr`, these also work on JAX arrays.
get_tensor_attribute = tensor_attributes.get_tensor_attr
set_tensor_attribute = tensor_attributes.set_tensor_attr


def list_layers(layer: keras.Layer) -> list[keras.Layer]:
    """Return `layer` and all the layers nested in it, each once."""
    return layer._flatten_layers()


def get_producer(tensor: keras.KerasTensor) -> tuple[Any, list[keras.KerasTensor]]:
    """Return the layer or operation that computes a symbolic `tensor`, and its input tensors."""
    operation, node_index, _ = getattr(tensor, "_keras_history", (None, 0, 0))
    if operation is None:
        return None, []
    return operation, operation._inbound_nodes[node_index].input_tensors


def is_connected(layer: keras.Layer) -> bool:
    """Return whether `layer` has been called on symbolic tensors."""
    return bool(layer._inbound_nodes)


def is_rematerialized(layer: keras.Layer) -> bool:
    """Return whether `layer` was created in a `keras.RematScope`."""
    return layer._remat_mode is not None


def replace_sublayer(layer: keras.Layer, attribute: str, replacement: keras.Layer) -> None:
    """Replace the sublayer `getattr(layer, attribute)`, even after `layer` has been built."""
    was_locked = layer._tracker.locked
    layer._tracker.unlock()
    layer._tracker.untrack(getattr(layer, attribute))
    setattr(layer, attribute, replacement)
    if was_locked:
        layer._post_build()  # PyTorch lists the layer's parameters again.
        layer._tracker.lock()


def get_float_matrix(layer: keras.Layer, name: str) -> Tensor:
    """Return the matrix that `layer` multiplies by: dequantized, and with its LoRA update.

    Args:
        layer: A layer that stores its matrix as `Dense` or `Embedding` does.
        name: `"kernel"` or `"embeddings"`.

    Returns:
        The variable itself, if the layer is neither quantized nor has LoRA.
    """
    quantized = layer._quantized_weight()
    matrix = getattr(layer, f"_{name}") if quantized is None else quantized.dequantize("float32")
    if not layer.lora_enabled:
        return matrix
    update = keras.ops.matmul(getattr(layer, f"lora_{name}_a"), getattr(layer, f"lora_{name}_b"))
    return keras.ops.add(matrix, layer.lora_alpha / layer.lora_rank * update)


def get_variable_index(optimizer: keras.Optimizer, variable: Any) -> int:
    """Return the index of `variable` in the list that `optimizer` was built with."""
    return optimizer._get_variable_index(variable)


def has_compiled_metrics(model: keras.Model) -> bool:
    """Return whether `model.compile` was given `metrics` or `weighted_metrics`."""
    return model._compile_metrics is not None


def discard_validation_iterator(evaluate_options: dict[str, Any]) -> None:
    """Make a call of `evaluate` from `fit` read its arguments, not the iterator that `fit` made."""
    evaluate_options.pop("_use_cached_eval_dataset", None)


def update_jax_metrics(model: keras.Model, *arguments: Any) -> tuple[dict[str, Tensor], list[Any]]:
    """Return the logs and the new metric variables of a JAX training step.

    `arguments` are the metric variables, the loss, `x`, `y`, `y_pred` and `sample_weight`.
    """
    return model._update_metrics_variables(*arguments)


def mark_as_minimized(metric: keras.Metric) -> None:
    """Let `EarlyStopping` and `ModelCheckpoint` infer `mode="min"` for `metric`."""
    metric._direction = "down"


class MetricGroup(MetricsList):
    """Holds metrics where callbacks look for their direction. They skip a layer's own metrics."""


class KeepsJaxVariables:
    """A mixin for a model whose weights must survive an exception in the first batch.

    On JAX, `fit` sets every variable to `None` before it reads that batch.
    """

    def _purge_model_variables(self, *args: Any, **kwargs: Any) -> None:
        pass


class EmbeddingStorage(keras.Layer):
    """Stores, quantizes and saves a matrix with the code of `Embedding`, without being one."""

    _quantization_geometry = keras.layers.Embedding._quantization_geometry
    _quantization_mode_error = keras.layers.Embedding._quantization_mode_error

    def build_matrix(self, shape: Shape, initializer: Any, regularizer: Any) -> None:
        """Create the matrix, or its codes and scales if the dtype policy is a quantized one."""
        self.input_dim, self.output_dim = shape
        self.embeddings_initializer = initializer
        self.embeddings_regularizer = regularizer
        self.embeddings_constraint = None
        self.lora_rank: int | None = None  # The caller enables LoRA after adding its other weights.
        keras.layers.Embedding.build(self)
