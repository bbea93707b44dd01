import pickle

import keras
import numpy as np
import pytest

from keras_nplm import SampledOrFullSoftmax, WordFeatureLookup, build_model
from keras_nplm.models.nplm import NPLM, split_network

to_numpy = keras.ops.convert_to_numpy
RANDOM = np.random.default_rng(0)
X, Y = RANDOM.integers(30, size=(64, 3), dtype="int32"), RANDOM.integers(30, size=64, dtype="int32")
WEIGHTS = RANDOM.random(64).astype("float32")


def build_random_model(**arguments):
    model = build_model(30, 3, 5, **{"hidden_dim": 7, "num_sampled": 6, **arguments})
    model.set_weights([RANDOM.normal(0, 0.5, weight.shape) for weight in model.get_weights()])
    return model


def compute_exact_losses(model):
    return -np.log(to_numpy(model(X))[range(len(Y)), Y])


@pytest.mark.parametrize(("h", "direct"), [(7, True), (7, False), (0, True)])
def test_output_and_parameter_count_match_the_paper(h, direct):
    model = build_random_model(hidden_dim=h, direct_connections=direct)
    features, *hidden, output, b = model.get_weights()
    x = features[X].reshape(len(X), -1)
    y = np.broadcast_to(b, (len(X), 30))
    if direct:
        y = y + x @ output[:, h:].T
    if h:
        y = y + np.tanh(hidden[1] + x @ hidden[0]) @ output[:, :h].T
    expected = np.exp(y) / np.exp(y).sum(axis=1, keepdims=True)
    np.testing.assert_allclose(model.predict(X, verbose=0), expected, rtol=1e-4)

    size, n, m = 30, 4, 5
    with_direct = size * (1 + n * m + h) + h * (1 + (n - 1) * m)
    assert model.count_params() == with_direct - (not direct) * size * (n - 1) * m


@pytest.mark.parametrize(
    "loss",
    [None, "sparse_categorical_crossentropy", keras.losses.SparseCategoricalCrossentropy(True)],
)
def test_evaluate_and_validation_are_exact(loss):
    model = build_random_model()
    model.compile(keras.optimizers.SGD(0.0), loss, metrics=["accuracy"])
    losses, accuracy = compute_exact_losses(model), (to_numpy(model(X)).argmax(axis=1) == Y).mean()
    history = model.fit(X, Y, batch_size=32, validation_data=(X, Y), verbose=0).history
    assert history["val_loss"] == pytest.approx([losses.mean()], rel=1e-5)
    assert history["val_perplexity"] == pytest.approx([np.exp(losses.mean())], rel=1e-5)
    assert history["accuracy"] == history["val_accuracy"] == pytest.approx([accuracy])
    assert history["loss"] != pytest.approx(history["val_loss"], rel=1e-5)  # It is sampled.
    assert set(history) - {"loss", "accuracy", "val_loss", "val_accuracy"} == {
        "sampled_perplexity",
        "val_perplexity",
    }


def test_other_losses_use_the_full_distribution():
    model = build_random_model()
    model.compile("sgd", keras.losses.CategoricalCrossentropy(label_smoothing=0.5))
    metrics = model.evaluate(X, np.eye(30)[Y], verbose=0, return_dict=True)
    losses = compute_exact_losses(model)
    expected = (losses.mean() - np.log(to_numpy(model(X))).mean()) / 2
    assert metrics == pytest.approx({"loss": expected, "perplexity": np.exp(losses.mean())}, 1e-5)


def test_sample_weight_scales_loss_and_gradient():
    model = build_random_model()
    model.compile("sgd")
    losses = compute_exact_losses(model)
    loss, perplexity = model.evaluate(X, Y[:, None], sample_weight=WEIGHTS, verbose=0)
    assert loss == pytest.approx((losses * WEIGHTS).mean(), rel=1e-5)
    assert perplexity == pytest.approx(np.exp(np.average(losses, weights=WEIGHTS)), rel=1e-5)

    before = model.get_weights()
    model.fit(X, Y, sample_weight=0 * WEIGHTS, verbose=0)
    for old, new in zip(before, model.get_weights(), strict=True):
        np.testing.assert_array_equal(old, new)


@pytest.mark.parametrize("policy", ["float32", "mixed_float16", "mixed_bfloat16"])
def test_fit_summary_callbacks_and_resuming(policy, tmp_path, capsys):
    keras.utils.set_random_seed(0)
    shape = {"tie_embeddings": True, "window_size": 2, "num_blocks": 1, "dropout": 0.1}
    model = build_model(30, 3, 16, 32, num_sampled=16, dtype=policy, **shape)
    model.compile()
    assert isinstance(model.optimizer, keras.optimizers.LossScaleOptimizer) == (
        "_float16" in policy
    )
    model.summary()
    assert "WordFeatureLookup" in capsys.readouterr().out
    saver = keras.callbacks.ModelCheckpoint(tmp_path / "model.keras")
    model.fit(np.tile(X, (60, 1)), np.tile(Y, 60), batch_size=64, callbacks=[saver], verbose=0)
    assert compute_exact_losses(model).mean() < 1.5  # It starts at log 30 = 3.4.

    loaded = keras.saving.load_model(tmp_path / "model.keras")
    np.testing.assert_array_equal(compute_exact_losses(loaded), compute_exact_losses(model))
    loaded.fit(X, Y, batch_size=64, verbose=0)
    assert (
        int(to_numpy(loaded.optimizer.iterations)) == int(to_numpy(model.optimizer.iterations)) + 1
    )


@pytest.mark.skipif(keras.backend.backend() != "tensorflow", reason="needs tf.data")
def test_tf_dataset_with_a_partial_batch():
    import tensorflow as tf

    model = build_random_model()
    model.compile("adam")
    before = compute_exact_losses(model).mean()
    dataset = tf.data.Dataset.from_tensor_slices((X, Y)).batch(24)
    model.fit(dataset, epochs=3, shuffle=False, verbose=0)
    assert model.evaluate(dataset, verbose=0)[0] == pytest.approx(
        compute_exact_losses(model).mean(), 1e-5
    )
    assert compute_exact_losses(model).mean() < before


def test_training_perplexity_has_the_exact_name_only_without_sampling():
    model = build_random_model(num_sampled=None)
    model.compile(keras.optimizers.SGD(0.0))
    expected = compute_exact_losses(model).mean()
    logs = model.train_on_batch(X, Y, return_dict=True)
    assert logs == pytest.approx({"loss": expected, "perplexity": np.exp(expected)}, rel=1e-5)


@pytest.mark.parametrize("loss_weights", [[0.5], {"softmax": 0.5}])
def test_loss_weights_scale_the_loss_but_not_the_perplexity(loss_weights):
    model = build_random_model()
    model.compile("sgd", loss_weights=loss_weights, run_eagerly=True)
    expected = compute_exact_losses(model).mean()
    assert model.test_on_batch(X, Y) == pytest.approx([expected / 2, np.exp(expected)], rel=1e-5)


@pytest.mark.parametrize("ignore_class", [0, -1])
def test_ignore_class_is_sampled_and_matches_the_stock_loss(ignore_class):
    model = build_random_model()
    loss = keras.losses.SparseCategoricalCrossentropy(ignore_class=ignore_class)
    model.compile("sgd", loss)
    targets = np.where(np.arange(len(Y)) % 3, Y, ignore_class)
    expected = float(to_numpy(loss(targets, model(X), WEIGHTS)))
    assert model.test_on_batch(X, targets, WEIGHTS)[0] == pytest.approx(expected, rel=1e-5)

    before = model.get_weights()
    logs = model.train_on_batch(X, np.full_like(Y, ignore_class), return_dict=True)
    assert logs == {"loss": 0, "sampled_perplexity": 1}
    np.testing.assert_equal(model.get_weights(), before)


def test_callbacks_minimize_val_perplexity_without_a_mode(tmp_path):
    model = build_random_model()
    model.compile(keras.optimizers.SGD(0.0))
    path = tmp_path / "{epoch}.weights.h5"
    callbacks = [
        keras.callbacks.LambdaCallback(
            on_epoch_end=lambda epoch, logs: logs.update(val_perplexity=[9, 5, 7, 1][epoch])
        ),
        keras.callbacks.EarlyStopping("val_perplexity", patience=1),
        keras.callbacks.ModelCheckpoint(
            path, "val_perplexity", save_best_only=True, save_weights_only=True
        ),
    ]
    history = model.fit(X, Y, batch_size=64, epochs=4, callbacks=callbacks, verbose=0)
    assert history.epoch == [0, 1, 2]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["1.weights.h5", "2.weights.h5"]


def test_pickle_keeps_weights_ties_assets_and_compilation():
    model = build_random_model(tie_embeddings=True)
    model.assets = {"note.txt": b"text"}
    model.compile(loss_weights=[0.5], run_eagerly=True)
    copy = pickle.loads(pickle.dumps(model))
    assert (copy.assets, copy.count_params()) == (model.assets, model.count_params())
    assert copy.test_on_batch(X, Y) == pytest.approx(model.test_on_batch(X, Y))


def test_training_step_updates_layer_state_once():
    ids = keras.Input((3,), dtype="int32")
    normalization = keras.layers.BatchNormalization(momentum=0.5)
    features = keras.layers.Flatten()(WordFeatureLookup(30, 2, "ones")(ids))
    model = NPLM(ids, SampledOrFullSoftmax(30, 6)(normalization(features)))
    model.compile(run_eagerly=keras.backend.backend() != "jax")
    model.train_on_batch(X, Y)
    np.testing.assert_allclose(to_numpy(normalization.moving_mean), 0.5)


@pytest.mark.filterwarnings("ignore:.*does not support masking")
def test_sequence_model_scores_unmasked_steps_and_splits_at_the_last_step():
    ids = keras.Input((3,), dtype="int32")
    features = WordFeatureLookup(30, 4, mask_zero=True)(ids)
    states = keras.layers.SimpleRNN(4, return_sequences=True, unroll=True)(features)
    model = NPLM(ids, SampledOrFullSoftmax(30, None)(states))
    model.compile(keras.optimizers.SGD(0.0), run_eagerly=keras.backend.backend() != "jax")
    contexts, targets = np.array([[4, 5, 0], [7, 8, 9]]), np.array([[5, 6, 0], [8, 9, 1]])
    probabilities = to_numpy(model(contexts))
    losses = -np.log(np.take_along_axis(probabilities, targets[..., None], -1)[..., 0])
    expected = losses[contexts != 0].mean()
    assert model.train_on_batch(contexts, targets)[0] == pytest.approx(expected, rel=1e-5)

    trunk, softmax = split_network(model)
    np.testing.assert_allclose(to_numpy(softmax(trunk(contexts))), probabilities[:, -1], rtol=1e-5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"dropout": 1.0}, "dropout must be .* but is 1.0"),
        ({"word_dropout": -0.1}, "word_dropout must be .* but is -0.1"),
        ({"run_length": 4}, "run_length=4 requires a window_size"),
        ({"recall_context": True}, "requires a window_size and tie_embeddings=True"),
    ],
)
def test_build_model_rejects_invalid_arguments(arguments, message):
    with pytest.raises(ValueError, match=message):
        build_model(30, **arguments)


def test_fit_counts_the_training_targets_as_word_counts_would():
    model = build_model(30, 3, 5, 7, num_sampled=6)
    model.compile(loss=keras.losses.SparseCategoricalCrossentropy(ignore_class=-1))
    targets = np.repeat([-1, 29, 3, 8], [8, 30, 10, 16])
    softmax = model.get_layer("softmax")
    model.fit(X[:20], targets[:20], epochs=0)
    assert softmax.word_counts is None

    model.fit(X, targets, epochs=0, validation_split=0.25)
    expected = np.zeros(30)
    expected[[29, 3]] = 30, 10
    np.testing.assert_array_equal(softmax.word_counts, expected)
    np.testing.assert_allclose(to_numpy(softmax.bias), np.log((expected + 1) / 70), rtol=1e-6)


@pytest.mark.parametrize("case", ["trained", "frozen", "weighted"])
def test_counting_targets_leaves_the_bias_unchanged(case):
    model = build_random_model() if case == "trained" else build_model(30, 3, num_sampled=6)
    model.get_layer("softmax").trainable = case != "frozen"
    model.compile()
    before = model.get_weights()
    model.fit(X, Y, epochs=0, sample_weight=0 * WEIGHTS if case == "weighted" else None)
    np.testing.assert_equal(model.get_weights(), before)
