"""Draws the negative samples of the sampled softmax."""

from typing import NamedTuple

import keras
import numpy as np
from keras import ops
from numpy.typing import NDArray

from keras_nplm.layers.tensors import Tensor, get_replica_index

# Added to a logit to give it a probability of 0, without the NaN gradients of -inf.
EXCLUDED_LOGIT = -1e9
# Sampling is flatter than the counts, because a rare word is likely in a few specific contexts.
# Chosen by validation perplexity on the Penn Treebank, with 64 to 128 samples.
_COUNT_EXPONENT = 0.8
# The pool's size relative to the vocabulary: it rounds each probability to 1/16 of the average.
_SLOTS_PER_WORD = 16
# Replicas draw the same random numbers, so each shifts its slots by a multiple of this prime.
_REPLICA_STRIDE = 7919
# Multiples of the golden section, 2 - φ, are evenly spread modulo 1, however many there are.
_GOLDEN_SECTION = 0.381966


class NegativeSamples(NamedTuple):
    """The words that each group of examples scores besides its targets.

    Attributes:
        ids: Int32 of shape `(group_count, num_sampled)`.
        log_expected_counts: The log of each sampled word's expected number of draws, same shape.
        target_log_expected_counts: The same quantity for each target, of shape `(batch,)`.
    """

    ids: Tensor
    log_expected_counts: Tensor
    target_log_expected_counts: Tensor


class NegativeSampler:
    """Draws `num_sampled` words for each group of examples, one from each stratum of a pool.

    Args:
        vocabulary_size: The number of token ids.
        num_sampled: The number of words in one sample, less than `vocabulary_size`.
        word_counts: The frequency of each id. With `None`, the ids are assumed to follow Zipf's law
            and a quarter of each sample is the batch's most frequent targets.

    Attributes:
        log_expected_counts: The log of each id's expected number of draws from the pool.
    """

    def __init__(
        self, vocabulary_size: int, num_sampled: int, word_counts: NDArray[np.float64] | None
    ) -> None:
        self._vocabulary_size = vocabulary_size
        self._batch_word_count = num_sampled // 4 if word_counts is None else 0
        if word_counts is None:
            word_counts = vocabulary_size * 10 / np.arange(2, vocabulary_size + 2)
        pool = build_stratified_pool(word_counts, num_sampled - self._batch_word_count)
        self._stratum_count, self._stratum_size = pool.shape
        self._pool = ops.convert_to_tensor(pool.ravel())
        expected_counts = np.bincount(pool.ravel()) / self._stratum_size
        self.log_expected_counts = ops.convert_to_tensor(np.log(expected_counts), "float32")

    def draw_samples(
        self, targets: Tensor, group_count: Tensor, seed: keras.random.SeedGenerator
    ) -> NegativeSamples:
        """Draw one sample for each of `group_count` groups. `targets` has shape `(batch,)`."""
        size = self._stratum_size
        first_slots = keras.random.randint((self._stratum_count,), 0, size, seed=seed)
        # Evenly spread slots give the groups of one batch as many distinct words as possible.
        shifts = ops.arange(group_count, dtype="int32")[:, None] * round(_GOLDEN_SECTION * size)
        slots = (first_slots + shifts + _REPLICA_STRIDE * get_replica_index()) % size
        ids = ops.take(self._pool, slots + size * ops.arange(self._stratum_count))
        samples = NegativeSamples(
            ids,
            ops.take(self.log_expected_counts, ids),
            ops.take(self.log_expected_counts, targets),
        )
        return self._add_frequent_targets(samples, targets) if self._batch_word_count else samples

    def _add_frequent_targets(self, samples: NegativeSamples, targets: Tensor) -> NegativeSamples:
        """Append the batch's most frequent targets to each sample, and exclude other draws."""
        counts = ops.segment_sum(ops.ones_like(targets, "float32"), targets, self._vocabulary_size)
        target_counts = ops.take(counts, targets)
        # Ranking the batch, and not the vocabulary, keeps the cost independent of its size.
        last_indices = find_last_indices(targets, self._vocabulary_size)
        is_last = last_indices == ops.arange(ops.shape(targets)[0], dtype="int32")
        padding = [[0, self._batch_word_count]]
        top_counts, top_indices = ops.top_k(
            ops.pad(ops.where(is_last, target_counts, 0.0), padding), self._batch_word_count
        )
        top_ids = ops.take(ops.pad(targets, padding), top_indices)
        threshold = ops.maximum(top_counts[-1], 2)

        def append_columns(matrix: Tensor, row: Tensor) -> Tensor:
            return ops.concatenate([matrix, ops.zeros_like(matrix[:, :1]) + row], axis=1)

        is_duplicate = ops.take(counts, samples.ids) > threshold
        return NegativeSamples(
            append_columns(samples.ids, top_ids),
            append_columns(
                ops.where(is_duplicate, -EXCLUDED_LOGIT, samples.log_expected_counts),
                ops.where(top_counts > threshold, 0.0, -EXCLUDED_LOGIT),
            ),
            ops.where(target_counts - 1 > threshold, 0.0, samples.target_log_expected_counts),
        )


def find_last_indices(ids: Tensor, id_count: int) -> Tensor:
    """Return, for each element of `ids`, the index of the last element that equals it.

    `ids` is a vector of values below `id_count`. This is faster than sorting it.
    """
    indices = ops.arange(ops.shape(ids)[0], dtype="int32")
    return ops.take(ops.segment_max(indices, ids, id_count), ids)


def build_stratified_pool(counts: NDArray[np.float64], stratum_count: int) -> NDArray[np.int32]:
    """Arrange the word ids in `stratum_count` rows, from each of which a sample draws one slot.

    The most frequent words fill a row each, and so are in every sample. The others share the
    remaining rows in proportion to their flattened `counts`, with at least one slot each. A word's
    expected number of draws is exactly its number of slots divided by the row length.
    """
    order = np.argsort(-counts, kind="stable")
    weights = (counts[order] + 1) ** _COUNT_EXPONENT
    suffix_sums = np.cumsum(weights[::-1])[::-1]
    remaining_rows = stratum_count - np.arange(stratum_count)
    fills_row = weights[:stratum_count] * remaining_rows > suffix_sums[:stratum_count]
    head_count = int(np.argmin(fills_row))

    tail_row_count, tail_count = stratum_count - head_count, len(counts) - head_count
    row_length = -(-_SLOTS_PER_WORD * tail_count // tail_row_count)
    extra_slot_count = tail_row_count * row_length - tail_count
    cumulative_weights = np.cumsum(weights[head_count:])
    boundaries = np.rint(extra_slot_count * cumulative_weights / cumulative_weights[-1])
    extra_slots = np.diff(boundaries, prepend=0).astype(np.int64)
    slot_counts = np.concatenate([np.full(head_count, row_length), 1 + extra_slots])
    return np.repeat(order, slot_counts).astype(np.int32).reshape(stratum_count, row_length)
