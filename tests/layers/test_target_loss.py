"""`softmax(features, targets=targets)` in a plain `keras.Model`."""

import keras
import numpy as np
import pytest

from keras_nplm import SampledOrFullSoftmax, WordFeatureLookup

pytestmark = pytest.mark.filterwarnings("ignore:.*does not support masking")
to_numpy = keras.ops.convert_to_numpy
RANDOM = np.random.default_rng(0)
X = RANDOM.integers(40, size=(64, 2), dtype="int32")
Y = X[:, 1]
WEIGHTS = RANDOM.random(64).astype("float32")


def build_models(create_encoder=keras.layers.GlobalAveragePooling1D):
    """Return a model that takes the targets as an input, and one that only predicts."""
    keras.utils.set_random_seed(0)
    ids, targets = keras.Input((2,), dtype="int32"), keras.Input((), dtype="int32")
    lookup = WordFeatureLookup(40, 16, keras.initializers.RandomNormal(stddev=0.5))
    state = create_encoder()(lookup(ids))
    softmax = SampledOrFullSoftmax(40, num_sampled=16, tied_to=lookup)
    trainer = keras.Model([ids, targets], softmax(state, targets=targets))
    return trainer, keras.Model(ids, softmax(state))


def compute_exact_losses(predictor):
    return -np.log(to_numpy(predictor(X))[range(len(Y)), Y])


def test_lstm_trains_on_the_sampled_loss_and_validates_on_the_exact_one(tmp_path):
    trainer, predictor = build_models(lambda: keras.layers.LSTM(16, unroll=True))
    trainer.compile(keras.optimizers.Adam(0.03))
    history = trainer.fit(
        [X, Y],
        batch_size=64,
        epochs=30,
        validation_data=([X, Y], Y),
        callbacks=[keras.callbacks.EarlyStopping("val_perplexity", patience=5)],
        verbose=0,
    ).history
    assert set(history) == {"loss", "sampled_perplexity", "val_loss", "val_perplexity"}
    assert len(history["loss"]) == 30  # Maximizing the perplexity would have stopped it early.
    expected = compute_exact_losses(predictor).mean()
    assert expected < 1  # It starts at log 40 = 3.7.
    assert history["val_loss"][-1] == pytest.approx(expected, rel=1e-3)
    assert history["val_perplexity"][-1] == pytest.approx(np.exp(expected), rel=1e-3)

    predictor.save(tmp_path / "lstm.keras")
    loaded = keras.saving.load_model(tmp_path / "lstm.keras")
    assert loaded.count_params() == predictor.count_params()
    np.testing.assert_allclose(to_numpy(loaded(X)), to_numpy(predictor(X)), atol=1e-5)


def test_model_without_targets_reports_no_perplexity():
    _, predictor = build_models()
    predictor.compile("sgd", "sparse_categorical_crossentropy")
    expected = compute_exact_losses(predictor).mean()
    assert predictor.test_on_batch(X, Y) == pytest.approx(expected, rel=1e-4)


def test_sample_weight_and_class_weight_apply_to_the_added_loss():
    trainer, predictor = build_models()
    trainer.compile("adam")
    losses = compute_exact_losses(predictor)
    expected = [(losses * WEIGHTS).mean(), np.exp(np.average(losses, weights=WEIGHTS))]
    assert trainer.test_on_batch([X, Y], Y, WEIGHTS) == pytest.approx(expected, rel=1e-4)

    before = trainer.get_weights()
    trainer.fit([X, Y], Y, batch_size=64, sample_weight=0 * WEIGHTS, verbose=0)
    trainer.fit([X, Y], Y, batch_size=64, class_weight=dict.fromkeys(range(40), 0.0), verbose=0)
    np.testing.assert_equal(trainer.get_weights(), before)


@pytest.mark.parametrize(
    ("method", "name", "value"),
    [
        ("fit", "sample_weight", WEIGHTS),
        ("fit", "class_weight", {0: 0.0}),
        ("evaluate", "sample_weight", WEIGHTS),
        ("train_on_batch", "sample_weight", WEIGHTS),
    ],
)
def test_weights_without_y_are_rejected(method, name, value):
    trainer, _ = build_models()
    trainer.compile("adam")
    with pytest.raises(ValueError, match=f"ignores {name} when y is None. Pass the targets as y"):
        getattr(trainer, method)([X, Y], **{name: value})


def create_lstm():
    return keras.layers.LSTM(4, return_sequences=True)


@pytest.mark.parametrize(
    "encode",
    [
        lambda embed, ids: embed(ids),
        lambda embed, ids: create_lstm()(embed(ids)),
        lambda embed, ids: keras.layers.Dense(4)(create_lstm()(create_lstm()(embed(ids)))) * 2,
        lambda embed, ids: keras.Sequential([embed, create_lstm()])(ids),
    ],
    ids=["no recurrence", "LSTM", "stacked LSTMs", "nested model"],
)
def test_padding_adds_no_loss(encode):
    ids, targets = keras.Input((None,), dtype="int32"), keras.Input((None,), dtype="int32")
    states = encode(keras.layers.Embedding(40, 4, mask_zero=True), ids)
    model = keras.Model([ids, targets], SampledOrFullSoftmax(40, 8)(states, targets=targets))
    for candidate in (model, keras.Model.from_config(model.get_config())):
        probabilities = candidate([np.array([[30, 31, 0, 0]]), np.array([[31, 32, 0, -1]])])
        expected = -np.log(to_numpy(probabilities)[0, [0, 1], [31, 32]]).mean()
        assert to_numpy(candidate.losses[0]) == pytest.approx(expected, rel=1e-5)
