"""The model whose loss combines a domain's text with distillation from earlier weights."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import keras
import numpy as np
from keras import ops
from numpy.typing import NDArray

from keras_nplm.layers.sparse_gradients import take_rows
from keras_nplm.layers.tensors import Tensor
from keras_nplm.models.nplm import split_network
from keras_nplm.training.finetuning.teachers import Teacher


class BatchPart(NamedTuple):
    """Consecutive rows of each batch.

    Attributes:
        row_count: Their number.
        loss_scale: The factor on the weighted mean of their losses.
        teacher: The source of their distributions, or `None` for the domain's text.
    """

    row_count: int
    loss_scale: float
    teacher: Teacher | None = None


class DistillationModel(keras.Model):
    """Trains a network on batches that consist of `parts`.

    The three columns of `y` are a row's target, its weight, and its index in its teacher. On a
    teacher's row, the network learns the teacher's distribution over all targets of the batch.
    Those include the words of general text, and the words that the domain's rows make likelier.

    Args:
        network: The network to train.
        parts: The layout of a batch.
        expected_counts: The expected count of each id among the targets of a batch.

    Attributes:
        network: The network, for a callback to use.
    """

    def __init__(
        self, network: keras.Model, parts: Sequence[BatchPart], expected_counts: NDArray[np.float64]
    ) -> None:
        super().__init__(name="distillation")
        self.network = network
        self._trunk, self._softmax = split_network(network)
        self._log_counts = ops.convert_to_tensor(np.log(expected_counts + 1e-9), "float32")
        self._layout = [(part.row_count, part.loss_scale) for part in parts]
        self._teachers = [part.teacher and _TeacherLogits(part.teacher) for part in parts]
        self.built = True

    def call(self, contexts: Tensor, training: bool | None = None) -> Tensor:
        # Without dropout, a teacher's row has no gradient until the network drifts from it.
        return self._trunk(contexts, training=False)

    def save(self, *args: Any, **kwargs: Any) -> None:
        """Save the network alone, as `ModelCheckpoint` does in training."""
        self.network.save(*args, **kwargs)

    def save_weights(self, *args: Any, **kwargs: Any) -> None:
        """Save the weights of the network alone."""
        self.network.save_weights(*args, **kwargs)

    def compute_loss(
        self, x: Tensor = None, y: Tensor = None, y_pred: Tensor = None, *_: Any, **__: Any
    ) -> Tensor:
        targets, weights, teacher_rows = y[:, 0], ops.cast(y[:, 1], "float32"), y[:, 2]
        offsets = -ops.take(self._log_counts, targets)  # Corrects for how often each is drawn.
        kernel = ops.transpose(take_rows(self._softmax.kernel, targets))
        bias = ops.take(self._softmax.bias, targets) + offsets
        total, end = 0.0, 0
        for (row_count, loss_scale), teacher in zip(self._layout, self._teachers, strict=True):
            rows = slice(end, end := end + row_count)
            if teacher is None:
                losses = self._softmax.sampled_loss(y_pred[rows], targets[rows])
            else:
                expected = ops.softmax(teacher(teacher_rows[rows], targets) + offsets)
                logits = y_pred[rows] @ kernel + bias  # (row_count, batch size)
                losses = ops.logsumexp(logits, axis=1) - ops.sum(expected * logits, axis=1)
            total += loss_scale * ops.mean(weights[rows] * losses)
        return total


class _TeacherLogits(keras.Layer):
    """Holds a teacher's arrays as variables, since large constants slow compilation down."""

    def __init__(self, teacher: Teacher) -> None:
        super().__init__(dtype="float32", name="teacher")
        self._states, self._kernel, self._bias = (
            keras.Variable(array, trainable=False)
            for array in (teacher.states, teacher.kernel, teacher.bias)
        )
        self.built = True

    def call(self, rows: Tensor, ids: Tensor) -> Tensor:
        kernel = ops.transpose(ops.take(self._kernel, ids, axis=0))
        return ops.take(self._states, rows, axis=0) @ kernel + ops.take(self._bias, ids)
