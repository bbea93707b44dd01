"""Dropout that is cheap on a CPU."""

from typing import Any

import keras
from keras import ops

from keras_nplm.layers.tensors import Tensor


@keras.saving.register_keras_serializable(package="keras_nplm")
class OuterDropout(keras.layers.Dropout):
    """Dropout on `(batch, n)` inputs that draws `batch + n` random numbers, not `batch * n`.

    On a CPU, XLA takes longer to draw a number for each element than to train the network. This
    layer draws an odd integer for each row and for each column instead. Their outer product,
    modulo 2**32, is uniform and pairwise independent. The arguments are those of `Dropout`.
    """

    def call(self, inputs: Tensor, training: Any = False) -> Tensor:
        if not training or not self.rate:
            return inputs
        width = inputs.shape[-1]
        shape = (ops.shape(inputs)[0] + width,)
        factors = 2 * keras.random.randint(shape, -(2**30), 2**30 - 1, seed=self.seed_generator) + 1
        keep_mask = factors[width:, None] * factors[:width] >= int((self.rate - 0.5) * 2**32)
        return inputs * ops.cast(keep_mask, inputs.dtype) * (1 / (1 - self.rate))
