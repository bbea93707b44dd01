"""Trains each matrix of a network to have 15 distinct values, so that 4 bits store it exactly."""

from typing import Any

import keras
import tensorflow as tf

_MAX_INT4_LEVEL = 2**3 - 1  # The symmetric range of a signed 4-bit integer.
# The two settings with which `en_tiny` was trained: the quantization step relative to a matrix's
# root mean square, and the fraction of the training steps that precede quantization.
_RELATIVE_STEP_SIZE = 0.36
_UNQUANTIZED_FRACTION = 0.6


class Int4Quantization(keras.callbacks.Callback):
    """Quantizes the matrices after each step, and adds the rounding error to the next step."""

    def on_train_begin(self, logs: Any = None) -> None:
        for layer in self.model.layers:
            # The converter would fold a scale into the next matrix, which then needs more bits.
            if isinstance(layer, keras.layers.RMSNormalization):
                layer.trainable = False
        self._matrices = [weight for weight in self.model.weights if weight.ndim == 2]
        self._residuals = [tf.Variable(tf.zeros(matrix.shape)) for matrix in self._matrices]
        step_count = self.params["epochs"] * self.params["steps"]
        self._steps_until_quantization = _UNQUANTIZED_FRACTION * step_count

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        self._steps_until_quantization -= 1
        if self._steps_until_quantization < 0:
            self._quantize_matrices()

    @tf.function(jit_compile=True)
    def _quantize_matrices(self) -> None:
        for matrix, residual in zip(self._matrices, self._residuals, strict=True):
            values = matrix + residual
            step_size = _RELATIVE_STEP_SIZE * tf.sqrt(tf.reduce_mean(values**2))
            max_value = (_MAX_INT4_LEVEL + 0.49) * step_size  # Still rounds to the last level.
            values = tf.clip_by_value(values, -max_value, max_value)
            quantized_values = step_size * tf.round(values / step_size)
            matrix.assign(quantized_values)
            residual.assign(values - quantized_values)
