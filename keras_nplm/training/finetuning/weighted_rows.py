"""Merges the repeated examples of a text into weighted rows, which shortens an epoch."""

import functools

import numpy as np
from numpy.typing import NDArray

from keras_nplm.text.windows import TokenIds, build_contexts
from keras_nplm.training.privacy import Positions

_POSITIONS_PER_CHUNK = 2**16  # Bounds the array of contexts.


class WeightedRows:
    """The positions of a text that stand for all others, in a new random order in each epoch.

    Args:
        ids: The text, as its ids appear in contexts.
        positions: The indices into `ids` of the examples.
        context_size: The number of ids in one context.
        across_lines: Whether a context extends into earlier lines.
        max_weight: The most examples that one row stands for. It bounds the gradient's noise.
        targets: The target at each position, if equal examples need that to be equal too.
        seed: Determines the order of the rows.

    Attributes:
        positions: The position of each row.
        weights: The number of examples that each row stands for.

    >>> ids = np.array([7, 0, 7, 0, 7, 0, 8, 0], np.int32)
    >>> rows = WeightedRows(ids, np.arange(8), 2, False, 2, targets=ids, seed=0)
    >>> sorted(zip(rows.positions.tolist(), rows.weights.tolist()))
    [(0, 2), (1, 2), (4, 1), (5, 1), (6, 1), (7, 1)]
    """

    def __init__(
        self,
        ids: TokenIds,
        positions: Positions,
        context_size: int,
        across_lines: bool,
        max_weight: int,
        *,
        targets: TokenIds | None = None,
        seed: int,
    ) -> None:
        self._ids, self._context_size, self._across_lines = ids, context_size, across_lines
        self._seed = seed
        factors = np.random.default_rng(0).integers(2**63, size=context_size + 1)
        chunks = np.array_split(positions, len(positions) // _POSITIONS_PER_CHUNK + 1)
        hashes = np.concatenate([self._build_contexts(chunk) @ factors[1:] for chunk in chunks])
        if targets is not None:
            hashes += targets[positions] * factors[:1]
        order = np.argsort(hashes, kind="stable")
        hashes, indices = hashes[order], np.arange(len(order))
        starts_row = (indices - np.searchsorted(hashes, hashes)) % max_weight == 0
        self.positions = positions[order[starts_row]]
        self.weights = np.diff(indices[starts_row], append=len(order)).astype(np.int32)
        self._get_order = functools.lru_cache(maxsize=2)(self._shuffle_rows)

    def __len__(self) -> int:
        return len(self.positions)

    def select_rows(self, step: int, row_count: int) -> NDArray[np.integer]:
        """Return the indices of the `row_count` rows of `step`, counted from the run's start."""
        epoch, batch_index = divmod(step, -(-len(self) // row_count))
        indices = batch_index * row_count + np.arange(row_count)
        return self._get_order(epoch).take(indices, mode="wrap")

    def get_contexts(self, rows: NDArray[np.integer] | slice) -> TokenIds:
        """Return the contexts of `rows`, with shape `(row count, context_size)`."""
        return self._build_contexts(self.positions[rows])

    def _build_contexts(self, positions: Positions) -> TokenIds:
        return build_contexts(self._ids, positions, self._context_size, self._across_lines)

    def _shuffle_rows(self, epoch: int) -> NDArray[np.integer]:
        return np.random.default_rng([self._seed, epoch]).permutation(len(self))
