import keras
import numpy as np
import pytest

from keras_nplm.layers.sparse_gradients import (
    compute_sparse_gradients,
    densify,
    is_sparse,
    take_rows,
)

pytestmark = pytest.mark.skipif(keras.backend.backend() != "jax", reason="specific to JAX")


@pytest.mark.parametrize("reads_all_rows", [False, True])
def test_gradient_is_sparse_unless_the_loss_reads_all_rows(reads_all_rows):
    table = keras.Variable(np.ones((4, 2), "float32"))

    def compute_loss(values):
        with keras.StatelessScope([(table, values[0])]):
            loss = take_rows(table, np.array([[1, 3]])).sum()
            loss += 2 * take_rows(table, np.array([1])).sum()
            return (loss + keras.ops.sum(table) if reads_all_rows else loss), None

    [gradient], _ = compute_sparse_gradients(compute_loss, [table], [table.value], [table])
    assert is_sparse(gradient) != reads_all_rows
    expected = np.array([[0, 0], [3, 3], [0, 0], [1, 1]]) + reads_all_rows
    np.testing.assert_array_equal(densify(gradient, 4), expected)
