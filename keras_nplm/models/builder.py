"""`build_model`: the paper's network, optionally with the additions of `modern.py`."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import keras

from keras_nplm.layers import SampledOrFullSoftmax, WordFeatureLookup
from keras_nplm.layers.context_summary import ContextSummary
from keras_nplm.models import modern
from keras_nplm.models.bengio import build_bengio_model
from keras_nplm.models.nplm import NPLM
from keras_nplm.utils.limits import MAX_CONTEXT_SIZE, MAX_VOCABULARY_SIZE
from keras_nplm.utils.validation import validate_integer


def build_model(
    vocabulary_size: int,
    context_size: int = 4,
    embedding_dim: int = 60,
    hidden_dim: int = 50,
    direct_connections: bool = False,
    num_sampled: int | None = 128,
    *,
    word_counts: Sequence[float] | None = None,
    tie_embeddings: bool = False,
    window_size: int | None = None,
    num_averages: int = 2,
    recall_context: bool = False,
    gated: bool = False,
    num_blocks: int = 0,
    dropout: float = 0.0,
    input_dropout: float = 0.0,
    word_dropout: float = 0.0,
    run_length: int = 1,
    dtype: Any = None,
) -> NPLM:
    """Build a network that predicts the next token id from the preceding ones.

    With the default keyword-only arguments it is the paper's `y = b + Wx + U tanh(d + Hx)`.

    Args:
        vocabulary_size: The number of token ids.
        context_size: The number of preceding tokens that one prediction depends on.
        embedding_dim: The number of features of each word.
        hidden_dim: The number of hidden units. 0 requires `direct_connections`.
        direct_connections: Whether the features also feed the output layer directly (W).
        num_sampled: The number of words that a training step samples. `None` scores all words.
        word_counts: The frequency of each id, shape `(vocabulary_size,)`, for sampling.
        tie_embeddings: Whether the output layer reuses the feature matrix.
        window_size: If set, only this many of the most recent words are concatenated, followed by
            `num_averages` exponentially decaying averages of the whole context.
        num_averages: The number of averages. Used only with `window_size`.
        recall_context: Whether the longest average, gated by the hidden units, is added to the
            output layer's input. Requires `window_size` and `tie_embeddings`.
        gated: Whether the hidden units are a SiLU-gated product instead of a tanh.
        num_blocks: The number of gated residual blocks after the hidden layer.
        dropout: The fraction of hidden units that a training step drops.
        input_dropout: The fraction of context features that a training step drops.
        word_dropout: The fraction of context words that a training step drops entirely.
        run_length: With `window_size`, the number of overlapping contexts in one input row, which
            then has `context_size + run_length - 1` ids and gives `run_length` output rows. The
            weights are the same, and training looks each word up only once.
        dtype: A Keras dtype policy, such as `"mixed_bfloat16"`. The default is the global policy.

    Returns:
        A functional model from int32 ids of shape `(batch, context_size)`, oldest first, to
        float32 probabilities of shape `(batch, vocabulary_size)`.

    >>> model = build_model(vocabulary_size=1000, context_size=4)
    >>> model.input_shape, model.output_shape
    ((None, 4), (None, 1000))
    """
    validate_integer("vocabulary_size", vocabulary_size, 1, MAX_VOCABULARY_SIZE)
    validate_integer("context_size", context_size, 1, MAX_CONTEXT_SIZE)
    validate_integer("num_blocks", num_blocks, 0)
    validate_integer("run_length", run_length, 1)
    rates = {"dropout": dropout, "input_dropout": input_dropout, "word_dropout": word_dropout}
    for name, rate in rates.items():
        if not (isinstance(rate, Real) and 0 <= rate < 1):
            raise ValueError(f"{name} must be at least 0 and less than 1, but is {rate!r}.")
    if run_length > 1 and window_size is None:
        raise ValueError(f"run_length={run_length} requires a window_size.")
    if recall_context and not (window_size and tie_embeddings):
        raise ValueError("recall_context=True requires a window_size and tie_embeddings=True.")

    if window_size is None and not any([tie_embeddings, gated, num_blocks, *rates.values()]):
        shape = (vocabulary_size, context_size, embedding_dim, hidden_dim, direct_connections)
        return build_bengio_model(*shape, num_sampled, word_counts, dtype)

    ids = keras.Input((context_size + run_length - 1,), dtype="int32", name="context")
    lookup = WordFeatureLookup(vocabulary_size, embedding_dim, dtype=dtype, name="features")
    features = modern.apply_word_dropout(lookup(ids), word_dropout, dtype)
    if window_size is None:
        context = keras.layers.Flatten(dtype=dtype, name="concatenate")(features)
    else:
        context = ContextSummary(context_size, window_size, num_averages, dtype=dtype)(features)
    context = modern.apply_dropout(context, input_dropout, dtype)

    x = modern.apply_hidden_layer(context, hidden_dim, direct_connections, gated, dtype)
    for _ in range(num_blocks):
        x = modern.apply_residual_block(x, dropout, dtype)
    if gated or num_blocks:
        x = modern.apply_normalization(x, dtype)
    x = state = modern.apply_dropout(x, dropout, dtype)

    if tie_embeddings:
        x = keras.layers.Dense(embedding_dim, dtype=dtype)(state)
    if recall_context and window_size:
        x = modern.add_context_recall(x, state, context, window_size, dtype)
    tied_to = lookup if tie_embeddings else None
    softmax = SampledOrFullSoftmax(
        vocabulary_size, num_sampled, word_counts, tied_to, dtype=dtype, name="softmax"
    )
    return NPLM(ids, softmax(x), name="nplm")
