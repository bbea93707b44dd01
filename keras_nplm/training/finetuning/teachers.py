"""Samples text from earlier weights of a network, with the distributions that they predict."""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

import keras
import numpy as np
from keras import ops
from numpy.typing import NDArray

from keras_nplm.models.batch_sampling import sample_token_ids
from keras_nplm.models.bundle import ModelBundle
from keras_nplm.models.nplm import split_network
from keras_nplm.models.resizing import Weight
from keras_nplm.text.windows import END_OF_LINE_ID, TokenIds
from keras_nplm.training.finetuning.general_weights import extend_weights
from keras_nplm.training.finetuning.validation import score_ids
from keras_nplm.training.finetuning.weighted_rows import WeightedRows

# A teacher's row has its whole distribution as the target, so a high weight adds little noise.
_MAX_ROW_WEIGHT = 8
# In nats. A context of an earlier domain is at least seven times as likely as in general text.
_MIN_DOMAIN_LOG_RATIO = 2.0
_BATCH_SIZE = 2048


class Teacher(NamedTuple):
    """Sampled text. The distribution of a row is `softmax(kernel @ states[row] + bias)`.

    Attributes:
        ids: The text.
        rows: Its contexts.
        states: The output layer's input in each row.
        kernel: The output layer's matrix.
        bias: The output layer's bias.
    """

    ids: TokenIds
    rows: WeightedRows
    states: Weight
    kernel: Weight
    bias: Weight


def build_teacher(
    bundle: ModelBundle,
    context_ids: TokenIds,
    weights: list[Weight],
    token_count: int,
    seed: int,
    general_weights: list[Weight] | None = None,
) -> Teacher | None:
    """Sample about `token_count` tokens from `bundle.network` as it would be with `weights`.

    Args:
        bundle: The extended model. Its weights are restored afterwards.
        context_ids: The id that stands for each id in a context.
        weights: Its word tables may lack the last words, which then count as rare.
        token_count: The approximate length of the text.
        seed: Determines the text and the order of its rows.
        general_weights: If given, only the contexts that these weights find much less likely are
            kept. They belong to earlier domains, so learning them costs little general language.

    Returns:
        The teacher, or `None` if no context is kept.
    """
    network, across_lines = bundle.network, bundle.across_lines
    with _assign_weights(network, weights):
        ids = sample_token_ids(network, context_ids, token_count, across_lines, seed)
        positions = np.arange(len(ids))
        if general_weights is not None:
            log_ratios = score_ids(bundle, context_ids, ids)
            with _assign_weights(network, general_weights):
                log_ratios -= score_ids(bundle, context_ids, ids)
            context_log_ratios = _sum_over_contexts(log_ratios, ids, bundle.context_size)
            positions = positions[context_log_ratios > _MIN_DOMAIN_LOG_RATIO]
        if not len(positions):
            return None
        layout = (bundle.context_size, across_lines)
        rows = WeightedRows(context_ids[ids], positions, *layout, _MAX_ROW_WEIGHT, seed=seed)
        trunk, softmax = split_network(network)
        batches = (slice(start, start + _BATCH_SIZE) for start in range(0, len(rows), _BATCH_SIZE))
        outputs = (trunk(rows.get_contexts(batch), training=False) for batch in batches)
        states = np.concatenate(list(map(ops.convert_to_numpy, outputs)))
        kernel, bias = (np.array(ops.convert_to_numpy(w)) for w in (softmax.kernel, softmax.bias))
    return Teacher(ids, rows, states, kernel, bias)


@contextlib.contextmanager
def _assign_weights(network: keras.Model, weights: list[Weight]) -> Iterator[None]:
    previous_weights = [np.array(weight) for weight in network.get_weights()]
    network.set_weights(extend_weights(weights, network))
    yield
    network.set_weights(previous_weights)


def _sum_over_contexts(
    values: NDArray[np.float64], ids: TokenIds, context_size: int
) -> NDArray[np.float64]:
    """Return, for each position, the sum of `values` over its context inside its line.

    >>> _sum_over_contexts(np.array([1.0, 2, 4, 8, 16, 32]), np.array([7, 7, 7, 0, 7, 0]), 2)
    array([ 0.,  1.,  3.,  6.,  0., 16.])
    """
    positions, sums = np.arange(len(ids)), np.append(0, np.cumsum(values))
    line_starts = np.maximum.accumulate(positions * np.append(True, ids[:-1] == END_OF_LINE_ID))
    return sums[:-1] - sums[np.maximum(line_starts, positions - context_size)]
