import keras
import numpy as np
import pytest

from keras_nplm import Perplexity

PROBABILITIES = np.array([[[0.5, 0.5, 0], [0.125, 0.875, 0]], [[1e-12, 1, 0], [0.25, 0.75, 0]]])


def compute_result(metric, *arguments):
    return float(keras.ops.convert_to_numpy(metric(*arguments)))


def test_small_probabilities_are_not_clipped():
    expected = (0.5 * 0.125 * 1e-12 * 0.25) ** -0.25
    result = compute_result(Perplexity(), np.zeros((2, 2)), PROBABILITIES)
    assert result == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    ("options", "targets", "sample_weight"),
    [
        ({"ignore_class": -1}, [[0, 0], [-1, -1]], None),
        ({}, [[0, 0], [2, 2]], np.array([3.0, 0.0])),
        ({}, [[0, 0], [2, 2]], np.array([[1.0, 1.0], [0.0, 0.0]])),
    ],
)
def test_ignored_targets_do_not_count(options, targets, sample_weight):
    metric = Perplexity.from_config(Perplexity(**options).get_config())
    result = compute_result(metric, np.array(targets), PROBABILITIES, sample_weight)
    assert result == pytest.approx(4, rel=1e-5)


def test_masked_logits_in_a_stock_model_with_early_stopping():
    embedding = keras.layers.Embedding(
        3, 2, mask_zero=True, weights=np.log([[9, 1], [1, 3], [1, 1]])
    )
    model = keras.Sequential([keras.Input((3,), dtype="int32"), embedding])
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(keras.optimizers.SGD(0.0), loss, metrics=[Perplexity(from_logits=True)])
    stopping = keras.callbacks.EarlyStopping("val_perplexity")
    batch = np.array([[1, 2, 0]]), np.zeros((1, 3))
    history = model.fit(*batch, validation_data=batch, callbacks=[stopping], verbose=0).history
    assert history["val_perplexity"] == pytest.approx([np.sqrt(4 * 2)], rel=1e-5)
    assert stopping.monitor_op is keras.ops.less
