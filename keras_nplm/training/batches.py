"""Splits off validation text, and divides the training text into shuffled batches."""

import functools

import numpy as np
from numpy.typing import NDArray

from keras_nplm.text.windows import END_OF_LINE_ID, TokenIds, build_contexts
from keras_nplm.training.privacy import TargetPools
from keras_nplm.training.subsampling import SUBSAMPLING_PERIOD, find_redundant_positions

type Batch = tuple[TokenIds, TokenIds]

MIN_TOKEN_COUNT = 12  # The least for which both parts of the split are certain to be non-empty.
_VALIDATION_FRACTION = 0.03
_MAX_VALIDATION_TOKENS = 50_000  # Bounds the time that the exact softmax takes after each epoch.
_MAX_SEGMENT_LENGTH = 2_000
# At the start of a text, a context across lines is mostly padding. This fraction of the rows of
# each batch is truncated at the start of its line, so that training covers that case.
_TRUNCATED_ROW_FRACTION = 1 / 16


def split_validation_ids(ids: TokenIds) -> tuple[TokenIds, TokenIds]:
    """Return `(train_ids, valid_ids)`.

    `valid_ids` consists of evenly spaced segments, cut at line ends where one is near.
    """
    if len(ids) < MIN_TOKEN_COUNT:
        raise ValueError(
            f"The text has {len(ids)} tokens, and training needs at least {MIN_TOKEN_COUNT}. "
            "Useful suggestions require about 100,000 words."
        )
    valid_length = min(_MAX_VALIDATION_TOKENS, int(_VALIDATION_FRACTION * len(ids)) + 1)
    segment_count = max(min(8, valid_length // 16 + 1), valid_length // _MAX_SEGMENT_LENGTH)
    spacing = len(ids) // segment_count

    def find_line_start(position: int) -> int:
        nearby_ids = ids[position - 1 : position + min(spacing // 5, 200)]
        line_ends = np.flatnonzero(nearby_ids == END_OF_LINE_ID)
        return position + int(line_ends[0]) if len(line_ends) else position

    boundaries = []
    for index in range(segment_count):
        start = find_line_start(index * spacing + spacing // 2)
        boundaries += [start, find_line_start(start + valid_length // segment_count)]
    segments = np.split(ids, boundaries)
    return np.concatenate(segments[::2]), np.concatenate(segments[1::2])


class BatchSampler:
    """Computes the batch of any step from the seed, so that a run can resume at that step.

    Args:
        ids: The training text. It is not copied.
        context_ids: The id that stands for each id in a context.
        context_size: The number of ids in one context.
        across_lines: Whether a context extends into earlier lines.
        batch_size: The number of targets in a batch, before rounding to whole rows.
        seed: Determines the order of the rows and the draws from `pools`.
        run_length: The number of consecutive targets in a row. Above 1, it needs `across_lines`.
        replica_count: The number of rows is rounded to a multiple of it.
        pools: If given, the targets are drawn from it.
        positions: With a `run_length` of 1, the positions to train on. By default, all.
        subsample: Whether an epoch skips most redundant positions. It needs `across_lines` off.

    Attributes:
        steps_per_epoch: The number of batches that make up one epoch.
    """

    def __init__(
        self,
        ids: TokenIds,
        context_ids: TokenIds,
        context_size: int,
        across_lines: bool,
        batch_size: int,
        seed: int,
        *,
        run_length: int = 1,
        replica_count: int = 1,
        pools: TargetPools | None = None,
        positions: NDArray[np.integer] | None = None,
        subsample: bool = False,
    ) -> None:
        self._ids, self._context_ids, self._context_size = ids, context_ids, context_size
        self._across_lines, self._run_length, self._seed = across_lines, run_length, seed
        self._pools, self._positions = pools, positions
        # Successive epochs take successive rows.
        self._redundant_groups: NDArray[np.integer] = np.zeros((1, 0), np.int32)
        if subsample:
            positions = np.arange(len(ids), dtype=np.int32) if positions is None else positions
            is_redundant = find_redundant_positions(ids)[positions]
            redundant = positions[is_redundant]
            redundant = redundant[len(redundant) % SUBSAMPLING_PERIOD :]
            self._positions = positions[~is_redundant]
            self._redundant_groups = redundant.reshape(-1, SUBSAMPLING_PERIOD).T
        self._row_count = max(1, batch_size // run_length // replica_count) * replica_count
        self._run_count = len(ids) // run_length
        if self._positions is not None:
            self._run_count = len(self._positions) + self._redundant_groups.shape[1]
        self._get_run_starts = functools.lru_cache(maxsize=1)(self._shuffle_run_starts)
        self.steps_per_epoch = -(-self._run_count // self._row_count)

    def get_batch(self, step: int, process_index: int = 0, process_count: int = 1) -> Batch:
        """Return one process's rows of the batch of `step`, counted from the start of the run.

        Returns:
            Contexts of shape `(rows, context_size + run_length - 1)`, and targets of shape
            `(rows, run_length)`.
        """
        epoch, batch_index = divmod(step, self.steps_per_epoch)
        rows = batch_index * self._row_count + np.arange(self._row_count)
        starts = self._get_run_starts(epoch).take(rows, mode="wrap")
        positions = starts[:, None] + np.arange(self._run_length)

        width = self._context_size + self._run_length - 1
        contexts = build_contexts(self._ids, positions[:, -1], width, self._across_lines)
        if self._run_length > 1:
            truncated = slice(round(self._row_count * _TRUNCATED_ROW_FRACTION))
            contexts[truncated, : self._context_size] = build_contexts(
                self._ids, positions[truncated, 0], self._context_size
            )
        if self._pools is None:
            targets = self._ids[positions]
        else:
            generator = np.random.default_rng([self._seed, epoch, batch_index + 1])
            targets = self._pools.draw_targets(positions, generator)
        process_rows = slice(process_index, None, process_count)
        return self._context_ids[contexts[process_rows]], targets[process_rows]

    def _shuffle_run_starts(self, epoch: int) -> NDArray[np.integer]:
        generator = np.random.default_rng([self._seed, epoch, 0])
        if self._positions is not None:
            redundant = self._redundant_groups[epoch % len(self._redundant_groups)]
            return generator.permutation(np.append(self._positions, redundant))
        # The offset moves the boundaries between runs from one epoch to the next.
        offset, length = generator.integers(self._run_length), self._run_length
        starts = np.arange(offset, offset + self._run_count * length, length, dtype=np.int32)
        starts[-1] = min(starts[-1], len(self._ids) - length)
        generator.shuffle(starts)
        return starts
