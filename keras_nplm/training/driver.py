"""The one call of `fit` that training and fine-tuning share."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import keras

from keras_nplm.models.compilation import is_xla_optional
from keras_nplm.training.batches import Batch
from keras_nplm.training.progress import ProgressLogger

_PREFETCHED_BATCH_COUNT = 8
# For the keyboard recipe on a CPU, XLA compiles for over 3 s and saves about 4 ms in each step.
_MIN_XLA_STEP_COUNT = 1000


def fit_batches(
    model: keras.Model,
    get_batch: Callable[[int], Batch],
    epochs: int,
    steps_per_epoch: int,
    *,
    verbose: bool,
    callbacks: Sequence[keras.callbacks.Callback] = (),
    initial_step: int = 0,
    min_xla_step_count: int = _MIN_XLA_STEP_COUNT,
) -> None:
    """Train a compiled `model` in place. The run ends early if the loss is not finite.

    Args:
        model: The model to train.
        get_batch: Returns the batch of a step. All batches have the same shapes.
        epochs: The number of epochs of the whole run.
        steps_per_epoch: The number of batches in one epoch.
        verbose: Whether to write progress to standard error.
        callbacks: They run before the progress is logged, so they can add `val_perplexity`.
        initial_step: The number of steps that an interrupted run has already completed.
        min_xla_step_count: The shortest run that repays XLA's compilation on TensorFlow's CPU.
    """
    # By the whole run's length, so that a resumed run computes what an uninterrupted one does.
    if epochs * steps_per_epoch < min_xla_step_count and is_xla_optional():
        model.jit_compile = False
    steps = range(initial_step, epochs * steps_per_epoch)
    logger = [ProgressLogger(initial_step)] if verbose else []
    model.fit(
        _create_input(get_batch, steps),
        initial_epoch=initial_step // steps_per_epoch,
        epochs=epochs,
        steps_per_epoch=steps_per_epoch,
        callbacks=[_StopConditions(len(steps)), *callbacks, *logger],
        shuffle=False,
        verbose=0,
    )


class _StopConditions(keras.callbacks.Callback):
    """Stops after `step_count` steps, or when the loss is not finite.

    A run that resumed within an epoch ends within one. Keras's `TerminateOnNaN` is not used,
    because it always prints to standard output.
    """

    def __init__(self, step_count: int) -> None:
        super().__init__()
        self._remaining_steps = step_count

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        self._remaining_steps -= 1
        if not self._remaining_steps or not math.isfinite(logs["loss"]):
            self.model.stop_training = True


def _create_input(get_batch: Callable[[int], Batch], steps: range) -> Any:
    """Return the batches of `steps` in the form that the backend's `fit` reads fastest."""
    # JAX reads ahead of the last step, and warns if the input ends there.
    steps = range(steps.start, steps.stop + _PREFETCHED_BATCH_COUNT)
    if keras.backend.backend() != "tensorflow":
        return (get_batch(step) for step in steps)
    import tensorflow as tf

    from keras_nplm.models.autotuning import disable_autotuning

    shapes = [ids.shape for ids in get_batch(steps.start)]

    @tf.autograph.experimental.do_not_convert
    def load_batch(step: Any) -> Any:
        tensors = tf.numpy_function(lambda index: get_batch(int(index)), [step], [tf.int32] * 2)
        return tuple(map(tf.ensure_shape, tensors, shapes))

    # `from_generator` would call back into Python when its iterator is garbage-collected, and
    # print a traceback if the callback was collected first.
    dataset = tf.data.Dataset.range(steps.start, steps.stop).map(load_batch)
    return disable_autotuning(dataset.prefetch(_PREFETCHED_BATCH_COUNT))
