"""The perplexity of predicted distributions."""

from typing import Any

import keras
from keras import ops

from keras_nplm.layers.keras_internals import get_mask, mark_as_minimized
from keras_nplm.layers.tensors import Tensor


@keras.saving.register_keras_serializable(package="keras_nplm")
class Perplexity(keras.metrics.Mean):
    """The exponential of the mean negative log-probability of the targets.

    It takes `y_true`, token ids of shape `(...)`, and `y_pred`, of shape `(..., vocabulary_size)`,
    and skips masked steps. Callbacks that monitor it infer `mode="min"`.

    Args:
        name: The key in the logs.
        dtype: The dtype of the result.
        from_logits: Whether `y_pred` holds logits instead of probabilities.
        ignore_class: A target id that does not count, such as padding.

    >>> metric = Perplexity()
    >>> metric.update_state([0, 2], [[0.5, 0.25, 0.25], [0.75, 0.125, 0.125]])
    >>> round(float(metric.result()), 3)
    4.0
    """

    def __init__(
        self,
        name: str = "perplexity",
        dtype: Any = None,
        from_logits: bool = False,
        ignore_class: int | None = None,
    ) -> None:
        super().__init__(name=name, dtype=dtype)
        self.from_logits = from_logits
        self.ignore_class = ignore_class
        mark_as_minimized(self)

    def update_state(
        self, y_true: Tensor, y_pred: Tensor, sample_weight: Tensor | None = None
    ) -> None:
        mask = get_mask(y_pred)
        y_pred = ops.convert_to_tensor(y_pred, "float32")
        shape = (ops.shape(y_pred)[0], -1)  # (batch, steps)
        targets = ops.reshape(ops.cast(ops.convert_to_tensor(y_true), "int32"), shape)
        is_counted = ops.ones_like(targets, "bool") if mask is None else ops.reshape(mask, shape)
        if self.ignore_class is not None:
            is_counted = ops.logical_and(is_counted, targets != self.ignore_class)

        scores = ops.reshape(y_pred, (*shape, y_pred.shape[-1]))
        indices = ops.where(is_counted, targets, 0)[..., None]
        target_scores = ops.take_along_axis(scores, indices, -1)[..., 0]
        # The stock loss would clip each probability at 1e-7, and so understate the perplexity.
        if self.from_logits:
            losses = ops.logsumexp(scores, axis=-1) - target_scores
        else:
            losses = -ops.log(target_scores)

        weights = ops.cast(is_counted, "float32")
        if sample_weight is not None:
            weights *= ops.reshape(ops.convert_to_tensor(sample_weight, "float32"), shape)
        losses = ops.where(weights != 0, losses, 0.0)
        super().update_state(ops.reshape(losses, (-1,)), ops.reshape(weights, (-1,)))

    def result(self) -> Tensor:
        return ops.exp(super().result())

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "from_logits": self.from_logits,
            "ignore_class": self.ignore_class,
        }
