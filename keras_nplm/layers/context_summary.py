"""Reduces a long context to an input that is small enough for a dense layer."""

from typing import Any

import keras
import numpy as np
from keras import ops
from numpy.typing import NDArray

from keras_nplm.layers.tensors import Shape, Tensor
from keras_nplm.utils.validation import validate_integer


@keras.saving.register_keras_serializable(package="keras_nplm")
class ContextSummary(keras.layers.Layer):
    """Concatenates the most recent words' features with decaying averages of the whole context.

        (batch, context_size, m) -> (batch, (window_size + num_averages) * m)

    A longer input is a run of overlapping contexts, and gives one output row for each of them.
    Training on runs looks each word up once, instead of once for every context that contains it.

    Args:
        context_size: The number of words in one context.
        window_size: The number of most recent words whose features are passed on unchanged.
        num_averages: The number of averages that follow them, in order of decreasing half-life.

    >>> ContextSummary(8, window_size=2, num_averages=1)(ops.ones((5, 8, 4))).shape == (5, 12)
    True
    """

    def __init__(
        self, context_size: int, window_size: int, num_averages: int, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        validate_integer("window_size", window_size, 1, context_size)
        validate_integer("num_averages", num_averages, 1)
        self.context_size = context_size
        self.window_size = window_size
        self.num_averages = num_averages

    def call(self, inputs: Tensor) -> Tensor:
        _, length, width = inputs.shape
        context_count = length - self.context_size + 1
        window_start = self.context_size - self.window_size
        weights = ops.convert_to_tensor(self._compute_weights(context_count), self.compute_dtype)
        if context_count == 1:
            window = [ops.reshape(inputs[:, window_start:], (-1, 1, self.window_size * width))]
            # XLA is ten times slower at a matrix product with so few rows.
            averages = ops.stack(
                [ops.sum(row[:, None] * inputs, 1) for row in ops.unstack(weights)], 1
            )
        else:
            starts = range(window_start, self.context_size)
            window = [inputs[:, start : start + context_count] for start in starts]
            averages = ops.matmul(weights, inputs)
        averages = ops.reshape(averages, (-1, context_count, self.num_averages * width))
        summary = ops.concatenate([*window, averages], axis=-1)
        return ops.reshape(summary, (-1, summary.shape[-1]))

    def _compute_weights(self, context_count: int) -> NDArray[np.float64]:
        """Return the weight of each position, of shape `(context_count * num_averages, length)`."""
        half_lives = np.geomspace(self.context_size / 3, 1, self.num_averages, endpoint=False)
        weights = 0.5 ** (np.arange(self.context_size)[::-1] / half_lives[:, None])
        weights /= np.linalg.norm(weights, axis=1, keepdims=True)
        paddings = [(start, context_count - 1 - start) for start in range(context_count)]
        return np.concatenate([np.pad(weights, [(0, 0), padding]) for padding in paddings])

    def compute_output_shape(self, input_shape: tuple[int | None, int, int]) -> Shape:
        batch_size, length, width = input_shape
        row_count = batch_size and batch_size * (length - self.context_size + 1)
        return (row_count, (self.window_size + self.num_averages) * width)

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "context_size": self.context_size,
            "window_size": self.window_size,
            "num_averages": self.num_averages,
        }
