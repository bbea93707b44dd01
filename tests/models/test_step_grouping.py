import keras
import numpy as np
import pytest

from keras_nplm import build_model
from keras_nplm.models.step_grouping import select_steps_per_execution

pytestmark = pytest.mark.skipif(keras.backend.backend() == "torch", reason="PyTorch runs eagerly")
RANDOM = np.random.default_rng(0)
X = RANDOM.integers(30, size=(523, 2), dtype="int32")
Y = RANDOM.integers(30, size=523, dtype="int32")


class LegacyBatchCallback(keras.callbacks.Callback):
    def on_batch_end(self, batch, logs=None):
        pass


@pytest.mark.parametrize(
    ("options", "is_grouped"),
    [
        ({}, True),
        ({"callbacks": [keras.callbacks.EarlyStopping()]}, True),
        ({"callbacks": [keras.callbacks.ModelCheckpoint("model.keras")]}, True),
        ({"callbacks": [keras.callbacks.ModelCheckpoint("model.keras", save_freq=5)]}, False),
        ({"callbacks": [keras.callbacks.LambdaCallback(on_train_batch_begin=print)]}, False),
        ({"callbacks": [keras.callbacks.TerminateOnNaN()]}, False),
        ({"callbacks": [LegacyBatchCallback()]}, False),
        ({"callbacks": keras.callbacks.CallbackList()}, False),
        ({"steps_per_epoch": 100}, False),
        ({"x": (batch for batch in [])}, False),
    ],
)
def test_steps_are_grouped_only_if_nothing_observes_them(options, is_grouped):
    assert (select_steps_per_execution({"x": X, "batch_size": 2, **options}) > 1) == is_grouped


def test_grouping_changes_neither_the_weights_nor_other_methods():
    keras.utils.set_random_seed(0)
    model = build_model(30, 2, 4, 4, num_sampled=8, word_counts=np.bincount(Y))
    model.compile()
    model.optimizer.build(model.trainable_variables)
    variables = [*model.variables, *model.optimizer.variables]
    initial_values = [variable.numpy().copy() for variable in variables]

    def train(**hooks):
        for variable, value in zip(variables, initial_values, strict=True):
            variable.assign(value)
        outputs = []

        def use_model(epoch, logs):
            outputs.append((model.predict_on_batch(X[:4]), model.train_on_batch(X[:4], Y[:4])))

        callback = keras.callbacks.LambdaCallback(on_epoch_end=use_model, **hooks)
        options = {"validation_data": (X[:200], Y[:200]), "callbacks": [callback], "verbose": 0}
        history = model.fit(X, Y, batch_size=4, epochs=2, **options).history
        assert int(model.optimizer.iterations.numpy()) == 2 * (131 + 1)
        assert model.steps_per_execution == 1
        return keras.tree.flatten([model.get_weights(), outputs, history])

    batch_indices = []
    expected = train(on_train_batch_end=lambda batch, logs: batch_indices.append(batch))
    assert batch_indices == 2 * list(range(131))
    for actual_value, expected_value in zip(train(), expected, strict=True):
        np.testing.assert_allclose(actual_value, expected_value, rtol=1e-3, atol=1e-4)
