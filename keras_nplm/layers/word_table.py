"""The matrix with one row for each word, which the lookup and the softmax store alike."""

from typing import Any

import keras

from keras_nplm.layers.keras_internals import get_float_matrix
from keras_nplm.layers.tensors import Tensor
from keras_nplm.layers.weight_roles import WeightRole, declare_role


class WordTableLayer(keras.Layer):
    """Names the variables that the code of `Embedding` creates, and declares their roles."""

    def add_weight(self, *args: Any, name: str | None = None, **kwargs: Any) -> Any:
        # Autocasting would convert the whole table at each step, to read a few of its rows.
        kwargs["autocast"] = False
        weight = super().add_weight(
            *args, name="word_table" if name == "embeddings" else name, **kwargs
        )
        if name in ("embeddings", "lora_embeddings_a") and "float" in weight.dtype:
            declare_role(weight, WeightRole.WORD_TABLE)
        return weight

    @property
    def embeddings(self) -> Tensor:
        """The effective float matrix: a variable, or a tensor if quantized or with LoRA."""
        return get_float_matrix(self, "embeddings")
