"""Rejects token ids that are out of range, which a compiled gather would silently clamp or wrap."""

import copy
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np

from keras_nplm.models.autotuning import preserve_autotuning


@dataclass(frozen=True)
class IdValidator:
    """Validates the inputs of `fit`, `evaluate` and `predict`.

    Attributes:
        vocabulary_size: Valid ids range from 0 to `vocabulary_size - 1`.
        ignore_class: One more value that is valid as a target.
    """

    vocabulary_size: int
    ignore_class: int | None = None

    def validate_inputs(self, x: Any, y: Any = None) -> Any:
        """Validate arrays now and return `x`, or wrap a source of batches to validate each one."""
        tf, torch = sys.modules.get("tensorflow"), sys.modules.get("torch")
        if tf and isinstance(x, tf.data.Dataset):
            return preserve_autotuning(x.map(lambda *batch: self._assert_in_graph(tf, batch)))
        if torch and isinstance(x, torch.utils.data.DataLoader):
            loader = copy.copy(x)
            loader.collate_fn = lambda examples: self.validate_batch(x.collate_fn(examples))
            return loader
        if isinstance(x, keras.utils.PyDataset):
            return _ValidatedDataset(x, self)
        if isinstance(x, Iterator):
            return (self.validate_batch(batch) for batch in x)
        self.validate_batch((x, y))
        return x

    def validate_batch(self, batch: Any) -> Any:
        """Return `batch`, an `x`, `(x, y)` or `(x, y, sample_weight)` of arrays, if it is valid."""
        for name, array, ignore_class in self._list_arrays(batch):
            is_tensor = keras.ops.is_tensor(array)
            if not (is_tensor or hasattr(array, "__array__")):
                continue
            ids = keras.ops.convert_to_numpy(array) if is_tensor else np.asarray(array)
            ids = ids if ignore_class is None else ids[ids != ignore_class]
            if ids.size and not 0 <= ids.min() <= ids.max() < self.vocabulary_size:
                invalid_id = ids.max() if ids.min() >= 0 else ids.min()
                raise ValueError(f"{self._describe_range(name)}, but one is {invalid_id}.")
        return batch

    def _assert_in_graph(self, tf: Any, batch: tuple[Any, ...]) -> Any:
        for name, tensor, ignore_class in self._list_arrays(batch):
            ids = tf.cast(tensor, tf.int64)
            is_valid = (ids >= 0) & (ids < self.vocabulary_size)
            if ignore_class is not None:
                is_valid |= ids == ignore_class
            tf.debugging.Assert(tf.reduce_all(is_valid), [f"{self._describe_range(name)}."])
        return batch if len(batch) > 1 else batch[0]

    def _list_arrays(self, batch: Any) -> list[tuple[str, Any, int | None]]:
        x, y, _ = keras.utils.unpack_x_y_sample_weight(batch)
        return [
            (name, array, ignore_class)
            for name, structure, ignore_class in [("x", x, None), ("y", y, self.ignore_class)]
            for array in _flatten_arrays(structure)
        ]

    def _describe_range(self, name: str) -> str:
        return f"The token ids in {name} must be from 0 to {self.vocabulary_size - 1}"


def _flatten_arrays(structure: Any) -> list[Any]:
    """Return the arrays in `structure`. Nested lists of numbers are one array."""
    leaves = [leaf for leaf in keras.tree.flatten(structure) if leaf is not None]
    return [np.array(leaves)] if leaves and np.isscalar(leaves[0]) else leaves


class _ValidatedDataset(keras.utils.PyDataset):
    def __init__(self, dataset: keras.utils.PyDataset, validator: IdValidator) -> None:
        super().__init__(dataset.workers, dataset.use_multiprocessing, dataset.max_queue_size)
        self._dataset, self._validator = dataset, validator
        self.on_epoch_begin, self.on_epoch_end = dataset.on_epoch_begin, dataset.on_epoch_end

    @property
    def num_batches(self) -> int | None:
        return self._dataset.num_batches

    def __getitem__(self, index: int) -> Any:
        return self._validator.validate_batch(self._dataset[index])
