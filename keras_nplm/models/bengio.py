"""The network of "A Neural Probabilistic Language Model".

Bengio, Ducharme, Vincent and Jauvin, Journal of Machine Learning Research 3 (2003).

    x = concat(C[w(t-n+1)], ..., C[w(t-1)])      the features of the context, oldest word first
    y = b + Wx + U tanh(d + Hx)                  W, the direct connections, is optional
    P(w(t) = i | context) = softmax(y)[i]
"""

from collections.abc import Sequence
from typing import Any

import keras

from keras_nplm.layers import DirectConnectionDense, SampledOrFullSoftmax, WordFeatureLookup
from keras_nplm.models.nplm import NPLM


def build_bengio_model(
    vocabulary_size: int,
    context_size: int,
    embedding_dim: int,
    hidden_dim: int,
    direct_connections: bool,
    num_sampled: int | None,
    word_counts: Sequence[float] | None = None,
    dtype: Any = None,
) -> NPLM:
    """Build the paper's network: `(batch, context_size)` ids to `(batch, vocabulary_size)`.

    Args:
        vocabulary_size: |V|, the number of token ids.
        context_size: n - 1, the number of preceding tokens in one input row.
        embedding_dim: m, the number of columns of C.
        hidden_dim: h, the number of hidden units. 0 requires `direct_connections`.
        direct_connections: Whether the network has the matrix W.
        num_sampled: The number of words that a training step samples. `None` scores all words.
        word_counts: The frequency of each id, shape `(vocabulary_size,)`, for sampling.
        dtype: A Keras dtype policy, such as `"mixed_bfloat16"`.

    The parameter count is the paper's |V|(1 + nm + h) + h(1 + (n - 1)m):

    >>> model = build_bengio_model(1000, 4, 60, 50, direct_connections=True, num_sampled=128)
    >>> model.count_params() == 1000 * (1 + 5 * 60 + 50) + 50 * (1 + 4 * 60)
    True
    """
    lookup = WordFeatureLookup(vocabulary_size, embedding_dim, dtype=dtype, name="features")
    concatenate = keras.layers.Flatten(dtype=dtype, name="concatenate")
    hidden = DirectConnectionDense(hidden_dim, direct_connections, dtype=dtype, name="hidden")
    softmax = SampledOrFullSoftmax(
        vocabulary_size, num_sampled, word_counts, dtype=dtype, name="softmax"
    )

    context = keras.Input((context_size,), dtype="int32", name="context")
    features = lookup(context)  # C[w]: (batch, context_size, embedding_dim)
    x = concatenate(features)  # (batch, context_size * embedding_dim)
    z = hidden(x)  # tanh(d + Hx), followed by x if there are direct connections
    probabilities = softmax(z)  # softmax(b + [U W]z): (batch, vocabulary_size)
    return NPLM(context, probabilities, name="nplm")
