"""The input layer, which holds the paper's matrix C."""

from typing import Any

import keras
from keras import ops

from keras_nplm.layers.sparse_gradients import take_rows
from keras_nplm.layers.tensors import Tensor
from keras_nplm.layers.word_table import WordTableLayer
from keras_nplm.utils.validation import validate_integer


@keras.saving.register_keras_serializable(package="keras_nplm")
class WordFeatureLookup(WordTableLayer, keras.layers.Embedding):
    """Maps token ids to rows of one feature matrix, which all positions share.

        output[..., :] = C[ids[...]]        (...) -> (..., embedding_dim)

    It is an `Embedding` whose matrix `RowAdam` updates sparsely, on TensorFlow and on JAX.

    Args:
        vocabulary_size: The number of token ids, which range from 0 to `vocabulary_size - 1`.
        embedding_dim: The number of features of each word.
        embeddings_initializer: The initializer of C. Pass `keras.initializers.Constant(vectors)`
            to start from pretrained vectors, and `trainable=False` to freeze them.
        embeddings_regularizer: The regularizer of C.
        **kwargs: Other arguments of `Embedding`, such as `mask_zero` and `lora_rank`.

    >>> WordFeatureLookup(100, 8)(ops.array([[4, 7, 4]])).shape == (1, 3, 8)
    True
    """

    def __init__(
        self,
        vocabulary_size: int,
        embedding_dim: int,
        embeddings_initializer: Any = "uniform",
        embeddings_regularizer: Any = None,
        **kwargs: Any,
    ) -> None:
        validate_integer("vocabulary_size", vocabulary_size, 1)
        validate_integer("embedding_dim", embedding_dim, 1)
        super().__init__(
            vocabulary_size, embedding_dim, embeddings_initializer, embeddings_regularizer, **kwargs
        )
        self.vocabulary_size = vocabulary_size
        self.embedding_dim = embedding_dim

    def call(self, inputs: Tensor) -> Tensor:
        return ops.cast(take_rows(self.embeddings, ops.cast(inputs, "int32")), self.compute_dtype)

    def quantize(
        self, mode: str | None = None, type_check: bool = True, config: Any = None
    ) -> None:
        """Quantize C as `Embedding.quantize` does."""
        super().quantize(mode, type_check and type(self) is not WordFeatureLookup, config)

    def get_config(self) -> dict[str, Any]:
        config = super().get_config()
        config["vocabulary_size"] = config.pop("input_dim")
        config["embedding_dim"] = config.pop("output_dim")
        return config
