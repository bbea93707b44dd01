"""Samples token ids from a network, for many sequences in each step."""

import keras
import numpy as np
from keras import ops
from numpy.typing import NDArray

from keras_nplm.layers.tensors import Tensor
from keras_nplm.models.network_step import NetworkStep
from keras_nplm.text.windows import END_OF_LINE_ID, TokenIds, build_contexts

# More streams make fewer steps. Each stream starts at a line start, which short ones would
# overrepresent.
_MAX_STREAM_COUNT = 512
_MIN_STREAM_LENGTH = 64
# About the square root of a typical vocabulary size, which minimizes the two cumulative sums.
_BLOCK_SIZE = 128
# Replaces a temperature of 0. Only logits within float32's rounding error then compete.
_MIN_TEMPERATURE = 1e-6


class TokenSampler(NetworkStep):
    """Samples the next id of each context, by inverse transform sampling in two levels.

    It selects a block of ids and then an id in that block, because one cumulative sum over the
    whole vocabulary is slow.

    Args:
        network: A model that `split_network` accepts.
        allowed_mask: Shape `(vocabulary_size,)`: the ids that may be sampled. By default, all.
    """

    def __init__(self, network: keras.Model, allowed_mask: NDArray[np.bool_] | None = None) -> None:
        super().__init__(network)
        if allowed_mask is None:
            allowed_mask = np.ones(self.softmax.vocabulary_size, np.bool_)
        self.allowed_mask = allowed_mask

    def sample(
        self, contexts: TokenIds, generator: np.random.Generator, temperature: float = 1.0
    ) -> TokenIds:
        """Map `(batch, context_size)` ids to `(batch,)`. A `temperature` of 0 is greedy."""
        quantiles = generator.random((len(contexts), 2), np.float32)
        if not temperature:
            quantiles[:] = 0.5
        scales = np.full((len(contexts), 1), 1 / max(temperature, _MIN_TEMPERATURE), np.float32)
        return self.predict_on_batch((contexts, quantiles, scales))

    def call(self, inputs: tuple[Tensor, Tensor, Tensor]) -> Tensor:
        contexts, quantiles, scales = inputs
        size = self.softmax.vocabulary_size
        logits = self.softmax.logits(self.trunk(contexts, training=False))
        logits = ops.where(self.allowed_mask, logits, -np.inf)
        weights = ops.exp(scales * (logits - ops.max(logits, axis=1, keepdims=True)))
        weights = ops.pad(weights, [[0, 0], [0, -size % _BLOCK_SIZE]])
        blocks = ops.reshape(weights, (-1, weights.shape[1] // _BLOCK_SIZE, _BLOCK_SIZE))
        block_indices = _find_quantile(ops.sum(blocks, axis=2), quantiles[:, :1])
        block = ops.take_along_axis(blocks, block_indices[:, None, None], axis=1)[:, 0]
        ids = block_indices * _BLOCK_SIZE + _find_quantile(block, quantiles[:, 1:])
        return ops.minimum(ids, size - 1)


def _find_quantile(weights: Tensor, quantiles: Tensor) -> Tensor:
    """Return the first index in each row of `weights` at which the sum passes its quantile."""
    sums = ops.cumsum(weights, axis=1)
    return ops.sum(ops.cast(sums[:, :-1] <= quantiles * sums[:, -1:], "int32"), axis=1)


def sample_token_ids(
    network: keras.Model, context_ids: TokenIds, token_count: int, across_lines: bool, seed: int = 0
) -> TokenIds:
    """Return about `token_count` sampled ids, as concatenated streams that each end a line.

    Args:
        network: A model that `split_network` accepts.
        context_ids: The id that represents each id in a context.
        token_count: The approximate length of the result.
        across_lines: Whether a context extends into earlier lines.
        seed: Seeds the sampling.
    """
    generator, sampler = np.random.default_rng(seed), TokenSampler(network)
    context_size = network.inputs[0].shape[1]
    stream_count = int(np.clip(token_count // _MIN_STREAM_LENGTH, 1, _MAX_STREAM_COUNT))
    # Each row is one stream, after `context_size` ids of padding and before one line end.
    row_length = context_size + token_count // stream_count + 1
    ids = np.full(stream_count * row_length, END_OF_LINE_ID, np.int32)
    for column in range(context_size, row_length - 1):
        positions = np.arange(column, len(ids), row_length)
        contexts = context_ids[build_contexts(ids, positions, context_size, across_lines)]
        ids[positions] = sampler.sample(contexts, generator)
    return ids.reshape(stream_count, row_length)[:, context_size:].ravel()
