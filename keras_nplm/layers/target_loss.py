"""Connects the loss that a softmax adds for its `targets` to the model that contains the layer.

Keras passes `sample_weight` only to compiled losses and, on JAX, discards the updates that a
layer makes to a metric. It has no hook for either, so `extend_keras_model` wraps the methods of
`keras.Model` that are involved. They are unchanged for a model without such a softmax.
"""

import functools
import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

import keras
from keras import ops

from keras_nplm.layers.keras_internals import (
    MetricGroup,
    get_tensor_attribute,
    mark_as_minimized,
    set_tensor_attribute,
)
from keras_nplm.layers.tensors import Tensor, get_replica_count

_TOKEN_LOSSES_ATTRIBUTE = "_nplm_token_losses"


class PerplexityTracker(MetricGroup):
    """Reports the exponential of the mean token loss, under a name that says how it was computed.

    The name is `"perplexity"` for exact losses and `"sampled_perplexity"` for estimates. It is
    chosen when a step is traced, and a step that has no targets reports nothing.
    """

    def __init__(self) -> None:
        super().__init__([keras.metrics.Mean(name="perplexity")], name="perplexity")
        mark_as_minimized(self.metrics[0])

    def disable(self) -> None:
        """Report nothing until the next `update_state`."""
        self.name = "no_targets"

    def update_state(self, losses: Tensor, weights: Tensor, is_sampled: bool) -> None:
        self.name = "sampled_perplexity" if is_sampled else "perplexity"
        self.metrics[0].update_state(ops.reshape(losses, (-1,)), ops.reshape(weights, (-1,)))

    def result(self) -> dict[str, Tensor]:
        return {} if self.name == "no_targets" else {self.name: ops.exp(self.metrics[0].result())}


class TokenLosses(NamedTuple):
    """The losses of one batch, before their reduction.

    Attributes:
        losses: The negative log-probability of each target, of shape `(batch, ...)`.
        mask: Float32 of the same shape: 1 for a target that counts, and 0 for padding.
        is_sampled: Whether `losses` are estimates.
        tracker: The metric of the softmax that computed them.
    """

    losses: Tensor
    mask: Tensor
    is_sampled: bool
    tracker: PerplexityTracker

    def compute_mean(self, sample_weight: Tensor | None = None) -> Tensor:
        """Return the weighted sum over the number of unmasked targets, as a stock loss does."""
        total = ops.sum(self.losses * self._compute_weights(sample_weight))
        return ops.divide_no_nan(total, ops.sum(self.mask))

    def update_perplexity(self, sample_weight: Tensor | None) -> None:
        """Add this batch to the softmax's perplexity metric."""
        losses = ops.stop_gradient(self.losses)
        self.tracker.update_state(losses, self._compute_weights(sample_weight), self.is_sampled)

    def add_to_layer(self, layer: keras.Layer) -> None:
        """Add the mean to the losses of `layer`, in a form that `compute_loss` can weight."""
        loss = self.compute_mean()
        set_tensor_attribute(loss, _TOKEN_LOSSES_ATTRIBUTE, self)
        layer.add_loss(loss)

    def _compute_weights(self, sample_weight: Tensor | None) -> Tensor:
        if sample_weight is None:
            return self.mask
        shape = (-1,) if len(self.mask.shape) == 1 else (ops.shape(self.mask)[0], -1)
        return self.mask * ops.reshape(ops.cast(sample_weight, "float32"), shape)


@functools.cache
def extend_keras_model() -> None:
    """Wrap the methods of `keras.Model` that receive sample weights, once in each process."""
    keras.Model.compute_loss = _wrap_compute_loss(keras.Model.compute_loss)
    for name in ("fit", "evaluate", "train_on_batch", "test_on_batch"):
        setattr(keras.Model, name, _wrap_with_weight_check(getattr(keras.Model, name)))


def _wrap_compute_loss(method: Callable[..., Tensor]) -> Callable[..., Tensor]:
    @functools.wraps(method)
    def compute_loss(
        self: keras.Model,
        x: Any = None,
        y: Any = None,
        y_pred: Any = None,
        sample_weight: Any = None,
        training: bool = True,
    ) -> Tensor:
        total = method(self, x, y, y_pred, sample_weight, training)
        for loss in self.losses if _has_softmax(self) else []:
            token_losses = get_tensor_attribute(loss, _TOKEN_LOSSES_ATTRIBUTE)
            if token_losses is None:
                continue
            if keras.tree.is_nested(sample_weight):
                raise ValueError(
                    "sample_weight has one array for each output, so it is ambiguous for a softmax "
                    "called with targets=. Weight softmax.sampled_loss in your own compute_loss."
                )
            token_losses.update_perplexity(sample_weight)
            if sample_weight is not None:
                total += (token_losses.compute_mean(sample_weight) - loss) / get_replica_count()
        return total

    return compute_loss


def _wrap_with_weight_check(method: Callable[..., Any]) -> Callable[..., Any]:
    signature = inspect.signature(method)

    @functools.wraps(method)
    def check_weights(self: keras.Model, *args: Any, **kwargs: Any) -> Any:
        arguments = signature.bind(self, *args, **kwargs).arguments
        names = [
            name for name in ("sample_weight", "class_weight") if arguments.get(name) is not None
        ]
        if names and arguments.get("y") is None and _has_softmax(self):
            # A dataset, unlike arrays, has its targets inside `x`.
            inputs = keras.tree.flatten(arguments.get("x"))
            if all(hasattr(array, "shape") for array in inputs):
                raise ValueError(
                    f"Keras ignores {names[0]} when y is None. Pass the targets as y too: "
                    f"{method.__name__}([contexts, targets], targets, {names[0]}=...)."
                )
        return method(self, *args, **kwargs)

    return check_weights


def _has_softmax(model: keras.Model) -> bool:
    return any(isinstance(metric, PerplexityTracker) for metric in model.metrics)
