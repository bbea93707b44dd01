import keras
import numpy as np
import pytest

from keras_nplm import RowAdam, SampledOrFullSoftmax, WordFeatureLookup, build_model
from keras_nplm.models.nplm import NPLM

TABLE = np.arange(10.0).reshape(5, 2)


def run_first_step(layer, ids, **options):
    """Return the table after one step on the sum of its gathered rows, weighted [3, 4]."""
    model = keras.Sequential([keras.Input((), dtype="int32"), layer])
    model.set_weights([TABLE])
    model.compile(RowAdam(0.1, **options), lambda y, rows: keras.ops.sum(y * rows, axis=1))
    model.fit(np.array(ids), np.tile([3.0, 4.0], (len(ids), 1)), batch_size=len(ids), verbose=0)
    return model.get_weights()[0]


@pytest.mark.parametrize("ids", [[1, 3, 1], [1, 3, 1] * 4], ids=["few rows", "many rows"])
def test_word_table_has_one_step_size_for_each_row(ids):
    expected = TABLE.copy()
    expected[[1, 3]] -= 0.1 * np.array([3, 4]) / np.sqrt((9 + 16) / 2)
    np.testing.assert_allclose(run_first_step(WordFeatureLookup(5, 2), ids), expected, rtol=1e-5)


def test_stock_embedding_gets_the_adam_update():
    expected = TABLE.copy()
    expected[[1, 3]] -= 0.1
    np.testing.assert_allclose(
        run_first_step(keras.layers.Embedding(5, 2), [1, 3, 1]), expected, 1e-5
    )


@pytest.mark.parametrize("option", ["clipnorm", "global_clipnorm", "clipvalue"])
def test_clipping_applies_to_the_sum_over_repeated_ids(option):
    gradient = np.zeros_like(TABLE)
    gradient[[1, 3]] = np.outer([2 / 3, 1 / 3], [3, 4])
    clipped = (
        np.minimum(gradient, 1) if option == "clipvalue" else gradient / np.linalg.norm(gradient)
    )
    # With a large epsilon the update depends on the gradient's magnitude. 0.1 is sqrt(1 - beta_2).
    root_mean_squares = np.sqrt((clipped**2).mean(axis=1, keepdims=True))
    expected = TABLE - 0.1 * 0.1 * clipped / (0.1 * root_mean_squares + 1)
    table = run_first_step(WordFeatureLookup(5, 2), [1, 3, 1], epsilon=1.0, **{option: 1.0})
    np.testing.assert_allclose(table, expected, atol=1e-6)


def test_only_the_rows_of_the_batch_change():
    """Adam's first step has the size of the learning rate, here as a row's root mean square."""
    random = np.random.default_rng(0)
    model = build_model(30, 3, 5, 7, num_sampled=None)
    model.set_weights([random.normal(0, 0.5, weight.shape) for weight in model.weights])
    model.compile(RowAdam(0.01))
    before = model.get_weights()
    model.train_on_batch(np.array([[4, 9, 4], [4, 2, 2]]), np.array([1, 2]))
    features, kernel, *_ = (new - old for new, old in zip(model.get_weights(), before, strict=True))
    sizes = np.sqrt((features**2).mean(axis=1))
    np.testing.assert_allclose(sizes, 0.01 * np.isin(range(30), [2, 4, 9]), atol=1e-5)
    np.testing.assert_allclose(np.median(abs(kernel)), 0.01, atol=1e-5)

    before = model.get_weights()[0]
    model.train_on_batch(np.array([[7, 7, 7], [7, 7, 7]]), np.array([1, 2]))
    assert np.flatnonzero((model.get_weights()[0] != before).any(axis=1)).tolist() == [7]


@pytest.mark.parametrize("regularizer", [None, "l2"])
def test_sparse_and_dense_gradients_give_the_same_update(regularizer):
    """A tied table is gathered three times, and a regularizer also reads all of its rows."""
    weights = []
    for clipnorm in (None, 1e9):  # Clipping makes the gradients dense.
        keras.utils.set_random_seed(0)
        ids = keras.Input((1,), dtype="int32")
        lookup = WordFeatureLookup(50, 4, embeddings_regularizer=regularizer)
        softmax = SampledOrFullSoftmax(50, 8, tied_to=lookup, seed=0)
        model = NPLM(ids, softmax(keras.layers.Flatten()(lookup(ids))))
        model.compile(RowAdam(0.1, epsilon=0.01, clipnorm=clipnorm))
        for _ in range(2):
            model.train_on_batch(np.array([[3], [3], [40]]), np.array([40, 7, 3]))
        weights.append(model.get_weights()[0])
    np.testing.assert_allclose(*weights, atol=1e-5)
