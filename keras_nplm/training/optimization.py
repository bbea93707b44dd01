"""The optimizers and learning-rate schedules of training and fine-tuning."""

import keras
from keras import ops

from keras_nplm.layers.tensors import Tensor
from keras_nplm.optimizers.row_adam import RowAdam
from keras_nplm.training.recipes import Recipe

# The warmup takes a tenth of a run, up to this many steps: the horizon of RowAdam's `beta_2`.
_MAX_WARMUP_STEPS = 100
_UNDECAYED_WEIGHT_NAMES = ["bias", "scale"]


class _LinearWarmupDecay(keras.optimizers.schedules.LearningRateSchedule):
    def __init__(self, peak_rate: float, step_count: int) -> None:
        self._peak_rate, self._step_count = peak_rate, step_count

    def __call__(self, step: Tensor) -> Tensor:
        step = ops.cast(step, "float32")
        warmup_factor = (step + 1) / min(_MAX_WARMUP_STEPS, self._step_count / 10)
        return self._peak_rate * ops.minimum(warmup_factor, 1 - step / self._step_count)


def build_row_adam(
    peak_rate: float, step_count: int, weight_decay: float = 0.0, epsilon: float = 1e-8
) -> RowAdam:
    """Return a `RowAdam` whose rate warms up to `peak_rate`, and is 0 after `step_count` steps."""
    schedule = _LinearWarmupDecay(peak_rate, step_count)
    optimizer = RowAdam(schedule, epsilon=epsilon, weight_decay=weight_decay or None)
    optimizer.exclude_from_weight_decay(var_names=_UNDECAYED_WEIGHT_NAMES)
    return optimizer


def build_optimizer(recipe: Recipe, step_count: int) -> keras.optimizers.Optimizer:
    """Return the optimizer of `recipe.schedule`, for a run of `step_count` steps."""
    if recipe.schedule == "linear":
        return build_row_adam(recipe.learning_rate, step_count, recipe.weight_decay)
    # The paper takes one step per example, whereas a batch's loss is a mean over its examples.
    batch_size = recipe.batch_size
    schedule = keras.optimizers.schedules.InverseTimeDecay(1e-3 * batch_size, 1, 1e-8 * batch_size)
    optimizer = keras.optimizers.SGD(schedule, weight_decay=1e-4)
    optimizer.exclude_from_weight_decay(var_names=_UNDECAYED_WEIGHT_NAMES)
    return optimizer
