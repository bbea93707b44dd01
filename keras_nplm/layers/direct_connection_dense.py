"""The hidden layer, and the direct connections that bypass it."""

from typing import Any

import keras
from keras import ops

from keras_nplm.layers.tensors import Shape, Tensor
from keras_nplm.utils.validation import validate_integer


@keras.saving.register_keras_serializable(package="keras_nplm")
class DirectConnectionDense(keras.layers.Dense):
    """A `Dense` layer that can append its input to its output.

        output = tanh(d + Hx)               (..., n) -> (..., hidden_dim)
        output = [tanh(d + Hx), x]          (..., n) -> (..., hidden_dim + n)

    With direct connections, the next layer's matrix is the paper's `[U W]`.

    Args:
        hidden_dim: The number of hidden units. 0 requires `direct_connections`, and makes the
            layer an identity without weights.
        direct_connections: Whether the input is appended to the output.
        activation: The activation function of the hidden units.
        kernel_initializer: The initializer of H.
        kernel_regularizer: The regularizer of H.
        **kwargs: Other arguments of `Dense`, such as `use_bias` and `lora_rank`.

    >>> DirectConnectionDense(5, direct_connections=True)(ops.ones((2, 12))).shape == (2, 17)
    True
    """

    def __init__(
        self,
        hidden_dim: int,
        direct_connections: bool = False,
        activation: Any = "tanh",
        kernel_initializer: Any = "glorot_uniform",
        kernel_regularizer: Any = None,
        **kwargs: Any,
    ) -> None:
        validate_integer("hidden_dim", hidden_dim, 0)
        if not hidden_dim and not direct_connections:
            raise ValueError("hidden_dim=0 leaves no output. Pass direct_connections=True.")
        super().__init__(
            max(hidden_dim, 1),  # `Dense` rejects 0 units.
            activation,
            kernel_initializer=kernel_initializer,
            kernel_regularizer=kernel_regularizer,
            **kwargs,
        )
        self.hidden_dim = self.units = hidden_dim
        self.direct_connections = direct_connections

    def build(self, input_shape: Shape) -> None:
        if self.hidden_dim:
            super().build(input_shape)

    def call(self, inputs: Tensor) -> Tensor:
        return self._append_inputs(super().call(inputs), inputs) if self.hidden_dim else inputs

    def quantized_call(self, inputs: Tensor) -> Tensor:
        return self._append_inputs(super().quantized_call(inputs), inputs)

    def _append_inputs(self, hidden: Tensor, inputs: Tensor) -> Tensor:
        return ops.concatenate([hidden, inputs], axis=-1) if self.direct_connections else hidden

    def quantize(
        self, mode: str | None = None, type_check: bool = True, config: Any = None
    ) -> None:
        """Quantize H as `Dense.quantize` does."""
        if not self.hidden_dim:
            raise NotImplementedError("A layer with hidden_dim=0 has no kernel to quantize.")
        super().quantize(mode, type_check and type(self) is not DirectConnectionDense, config)

    def enable_lora(self, *args: Any, **kwargs: Any) -> None:
        """Freeze H and train a low-rank update of it, as `Dense.enable_lora` does."""
        if self.hidden_dim:
            super().enable_lora(*args, **kwargs)

    def save_own_variables(self, store: Any) -> None:
        if self.hidden_dim:
            super().save_own_variables(store)

    def load_own_variables(self, store: Any) -> None:
        if self.hidden_dim:
            super().load_own_variables(store)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        direct_dim = input_shape[-1] if self.direct_connections else 0
        return (*input_shape[:-1], None if direct_dim is None else self.hidden_dim + direct_dim)

    def get_config(self) -> dict[str, Any]:
        config = super().get_config()
        config["hidden_dim"] = config.pop("units")
        return {**config, "direct_connections": self.direct_connections}
