"""Later additions to the paper's network, each a function of symbolic tensors.

The order in which these functions create and call layers determines their seeds, and the order of
`model.get_weights()`, on which checkpoints depend.
"""

from typing import Any

import keras

from keras_nplm.layers import DirectConnectionDense
from keras_nplm.layers.outer_dropout import OuterDropout
from keras_nplm.layers.tensors import Tensor

# Multiplies the gate of `add_context_recall`. Saved networks store it as part of their graph.
_RECALL_GATE_SCALE = 4.0


def apply_dropout(x: Tensor, rate: float, dtype: Any) -> Tensor:
    """Drop a fraction `rate` of the elements of `x`, of shape `(batch, n)`, during training."""
    return OuterDropout(rate, dtype=dtype)(x) if rate else x


def apply_word_dropout(features: Tensor, rate: float, dtype: Any) -> Tensor:
    """Drop a fraction `rate` of the words of `features`, `(batch, length, embedding_dim)`."""
    return keras.layers.Dropout(rate, (None, None, 1), dtype=dtype)(features) if rate else features


def apply_normalization(x: Tensor, dtype: Any) -> Tensor:
    """Scale each row of `x` to a learned root mean square."""
    return keras.layers.RMSNormalization(dtype=dtype)(x)


def apply_hidden_layer(
    context: Tensor, hidden_dim: int, direct_connections: bool, gated: bool, dtype: Any
) -> Tensor:
    """Return `tanh(d + Hx)` or, if `gated`, `(d + Hx) * silu(dense(normalize(x)))`."""
    activation = None if gated else "tanh"
    hidden = DirectConnectionDense(
        hidden_dim, direct_connections, activation, dtype=dtype, name="hidden"
    )(context)
    if not gated:
        return hidden
    gate = keras.layers.Dense(hidden.shape[-1], "silu", dtype=dtype)
    return hidden * gate(apply_normalization(context, dtype))


def apply_residual_block(x: Tensor, dropout: float, dtype: Any) -> Tensor:
    """Return `x + dense(silu(dense(n)) * dense(n))`, where `n = normalize(x)`."""
    width = x.shape[-1]
    normalized = apply_normalization(x, dtype)
    gate = keras.layers.Dense(width, "silu", dtype=dtype)(normalized)
    values = keras.layers.Dense(width, dtype=dtype)(normalized)
    products = apply_dropout(gate * values, dropout, dtype)
    return x + keras.layers.Dense(width, dtype=dtype)(products)


def add_context_recall(
    projection: Tensor, state: Tensor, context: Tensor, window_size: int, dtype: Any
) -> Tensor:
    """Add the context's longest average, gated by `state`, to the input of a tied softmax.

    Words tend to recur, and that average has a large dot product with the context's words.

    Args:
        projection: The softmax's input, of shape `(batch, embedding_dim)`.
        state: The last hidden layer, of shape `(batch, n)`.
        context: The output of `ContextSummary`.
        window_size: The number of words that precede the averages in `context`.
        dtype: A Keras dtype policy.
    """
    embedding_dim = projection.shape[-1]
    start = window_size * embedding_dim
    gate = keras.layers.Dense(embedding_dim, dtype=dtype)(state)
    return projection + gate * context[:, start : start + embedding_dim] * _RECALL_GATE_SCALE
