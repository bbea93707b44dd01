"""Gradients of a word table as rows and their ids, so that a step need not visit every row.

TensorFlow produces them by itself, as `tf.IndexedSlices`. JAX only has dense gradients, so
`compute_sparse_gradients` collects the rows during the backward pass.
"""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any, NamedTuple

import keras
from keras import ops

from keras_nplm.layers.tensors import Shape, Tensor


class SparseGradient(NamedTuple):
    """The JAX counterpart of `tf.IndexedSlices`. The rows of a repeated index are summed."""

    values: Tensor
    indices: Tensor
    dense_shape: Shape


# Inside `compute_sparse_gradients`: the (ids, row gradients) so far, by `id` of the variable.
_recorded_rows: ContextVar[dict[int, list[tuple[Tensor, Tensor]]]] = ContextVar("recorded_rows")


def is_sparse(gradient: Any) -> bool:
    """Return whether `gradient` is a `SparseGradient` or a `tf.IndexedSlices`."""
    return hasattr(gradient, "indices") and hasattr(gradient, "dense_shape")


def densify(gradient: Any, row_count: int) -> Tensor:
    """Return `gradient` as a dense tensor with `row_count` rows."""
    if not is_sparse(gradient):
        return gradient
    return ops.segment_sum(gradient.values, ops.cast(gradient.indices, "int32"), row_count)


def take_rows(table: Tensor, ids: Tensor) -> Tensor:
    """Return `table[ids]`, with a sparse gradient where the backend allows one."""
    records = _recorded_rows.get({}).get(id(table))
    if records is None:
        return ops.take(table, ids, axis=0)
    import jax

    @jax.custom_vjp
    def gather(matrix: Tensor, ids: Tensor) -> Tensor:
        return ops.take(matrix, ids, axis=0)

    def record_gradient(ids: Tensor, rows: Tensor) -> tuple[None, None]:
        records.append((ops.reshape(ids, (-1,)), ops.reshape(rows, (-1, rows.shape[-1]))))
        return None, None

    gather.defvjp(lambda matrix, ids: (gather(matrix, ids), ids), record_gradient)
    return gather(table.value, ids)


def compute_sparse_gradients(
    compute_loss: Callable[[list[Tensor]], tuple[Tensor, Any]],
    variables: Sequence[keras.Variable],
    values: Sequence[Tensor],
    tables: Sequence[keras.Variable],
) -> tuple[list[Any], Any]:
    """Differentiate a loss on JAX, as `jax.grad(compute_loss, has_aux=True)(values)` does.

    Args:
        compute_loss: Maps values of `variables` to the loss and auxiliary outputs.
        variables: The trainable variables.
        values: Their current values.
        tables: The variables whose `take_rows` calls are recorded. Such a call must not be inside
            another JAX transformation, such as `scan` or `checkpoint`.

    Returns:
        The gradients, and the auxiliary outputs. A table that the loss reads only through
        `take_rows` has a `SparseGradient`.
    """
    import jax

    records: dict[int, list[tuple[Tensor, Tensor]]] = {id(table): [] for table in tables}
    densely_read_ids = set()

    def detect_dense_read(variable: keras.Variable, value: Tensor) -> Tensor:
        def record_gradient(_: None, gradient: Any) -> tuple[Any]:
            if isinstance(gradient, jax.custom_derivatives.SymbolicZero):
                return (None,)
            densely_read_ids.add(id(variable))
            return (gradient,)

        identity = jax.custom_vjp(lambda x: x)
        identity.defvjp(lambda x: (x.value, None), record_gradient, symbolic_zeros=True)
        return identity(value) if id(variable) in records else value

    token = _recorded_rows.set(records)
    try:
        gradients, auxiliary = jax.grad(
            lambda values: compute_loss(list(map(detect_dense_read, variables, values))),
            has_aux=True,
        )(list(values))
    finally:
        _recorded_rows.reset(token)

    for index, variable in enumerate(variables):
        if records.get(id(variable)):
            ids, rows = map(ops.concatenate, zip(*records[id(variable)], strict=True))
            gradient = SparseGradient(rows, ids, variable.shape)
            if id(variable) in densely_read_ids:
                gradient = gradients[index] + densify(gradient, variable.shape[0])
            gradients[index] = gradient
    return gradients, auxiliary
