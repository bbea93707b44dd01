"""An optimizer whose step costs little more with a large vocabulary than with a small one."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from keras_nplm.layers.keras_internals import get_variable_index
from keras_nplm.layers.sampling import find_last_indices
from keras_nplm.layers.sparse_gradients import SparseGradient, densify, is_sparse
from keras_nplm.layers.tensors import Tensor
from keras_nplm.layers.weight_roles import WeightRole, get_declared_role


@keras.saving.register_keras_serializable(package="keras_nplm")
class RowAdam(keras.optimizers.Optimizer):
    """Adam that updates only the rows of the batch in a matrix with one row for each word.

    Such a matrix has no momentum, and one second moment for each row, so a row without a gradient
    is unchanged. Every other weight gets Adam's usual update.

    Args:
        learning_rate: A float or a `LearningRateSchedule`.
        beta_1: The decay rate of the momentum.
        beta_2: The decay rate of the second moments.
        epsilon: Added to the root of each second moment, to avoid a division by zero.
        **kwargs: The arguments of every Keras optimizer. `weight_decay`, clipping, `use_ema` and
            gradient accumulation visit every row.

    >>> from keras_nplm import build_model
    >>> build_model(1000).compile(RowAdam(learning_rate=0.002))
    """

    def __init__(
        self,
        learning_rate: Any = 0.004,
        beta_1: float = 0.9,
        beta_2: float = 0.99,
        epsilon: float = 1e-8,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate=learning_rate, **kwargs)
        self.beta_1 = beta_1
        self.beta_2 = beta_2
        self.epsilon = epsilon

    def build(self, variables: list[Any]) -> None:
        if self.built:
            return
        super().build(variables)
        self._momenta: list[Any] = []
        self._variances: list[Any] = []
        for variable in variables:
            if get_declared_role(variable) is WeightRole.WORD_TABLE:
                self._momenta.append(None)
                self._variances.append(self.add_variable(variable.shape[:1], name="row_variance"))
            else:
                self._momenta.append(self.add_variable_from_reference(variable, "momentum"))
                self._variances.append(self.add_variable_from_reference(variable, "variance"))

    def apply(self, grads: Sequence[Any], trainable_variables: Any = None) -> None:
        # Keras would clip the rows of a repeated id one by one, instead of their sum.
        is_clipped = self.clipnorm or self.global_clipnorm or self.clipvalue
        if is_clipped or self.gradient_accumulation_steps or self.loss_scale_factor:
            grads = [densify(g, g.dense_shape[0]) if is_sparse(g) else g for g in grads]
        super().apply(grads, trainable_variables)

    def update_step(self, gradient: Any, variable: Any, learning_rate: Tensor) -> None:
        index = get_variable_index(self, variable)
        momentum, variance = self._momenta[index], self._variances[index]
        step = ops.cast(self.iterations + 1, variable.dtype)
        rate = ops.cast(learning_rate, variable.dtype) * ops.sqrt(1 - self.beta_2**step)

        def update_variance(squares: Tensor) -> Tensor:
            updated = self.beta_2 * variance + (1 - self.beta_2) * squares
            self.assign(variance, updated)
            return updated

        def compute_step_size(second_moment: Tensor) -> Tensor:
            return rate / (ops.sqrt(second_moment) + self.epsilon)

        row_count = variable.shape[0] if variable.shape else 1
        # With more rows in the batch than in the matrix, visiting the matrix is less work.
        if (
            momentum is None
            and is_sparse(gradient)
            and (gradient.indices.shape[0] or 0) < row_count
        ):
            ids = ops.cast(gradient.indices, "int32")
            # The sum for each id goes to its last occurrence, and the other rows become zero.
            last_indices = find_last_indices(ids, row_count)
            rows = ops.segment_sum(gradient.values, last_indices, ops.shape(ids)[0])
            squares = ops.segment_sum(ops.mean(ops.square(rows), axis=1), ids, row_count)
            change = rows * compute_step_size(ops.take(update_variance(squares), ids))[:, None]
            if isinstance(gradient, SparseGradient):
                self.assign(variable, variable.value.at[ids].add(-change))
            else:
                self.assign_sub(variable, type(gradient)(change, ids, gradient.dense_shape))
            return

        gradient = densify(gradient, row_count)
        if momentum is None:
            step_sizes = compute_step_size(update_variance(ops.mean(gradient**2, axis=1)))
            self.assign_sub(variable, gradient * step_sizes[:, None])
        else:
            average = self.beta_1 * momentum + (1 - self.beta_1) * gradient
            self.assign(momentum, average)
            step_sizes = compute_step_size(update_variance(gradient**2))
            self.assign_sub(variable, average / (1 - self.beta_1**step) * step_sizes)

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "beta_1": self.beta_1,
            "beta_2": self.beta_2,
            "epsilon": self.epsilon,
        }
