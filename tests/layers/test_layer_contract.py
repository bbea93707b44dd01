"""What works with `Embedding` and `Dense` works with our layers, on each backend."""

import json

import keras
import numpy as np
import pytest

from keras_nplm.layers import DirectConnectionDense, SampledOrFullSoftmax, WordFeatureLookup
from keras_nplm.layers.context_summary import ContextSummary

to_numpy = keras.ops.convert_to_numpy
IDS = np.arange(12, dtype="int32").reshape(3, 4)
FEATURES = np.random.default_rng(0).normal(size=(3, 4, 5)).astype("float32")
CASES = [
    (WordFeatureLookup, {"vocabulary_size": 20, "embedding_dim": 6}, IDS, (3, 4, 6)),
    (DirectConnectionDense, {"hidden_dim": 7}, FEATURES, (3, 4, 7)),
    (DirectConnectionDense, {"hidden_dim": 7, "direct_connections": True}, FEATURES, (3, 4, 12)),
    (DirectConnectionDense, {"hidden_dim": 0, "direct_connections": True}, FEATURES, (3, 4, 5)),
    (SampledOrFullSoftmax, {"vocabulary_size": 9, "word_counts": range(9)}, FEATURES, (3, 4, 9)),
    (ContextSummary, {"context_size": 4, "window_size": 2, "num_averages": 1}, FEATURES, (3, 15)),
]


@pytest.mark.parametrize("dtype", ["float32", "mixed_bfloat16"])
@pytest.mark.parametrize(("layer_class", "arguments", "inputs", "shape"), CASES)
def test_output_shape_and_saving(layer_class, arguments, inputs, shape, dtype, tmp_path):
    layer = layer_class(**arguments, dtype=dtype)
    model = keras.Sequential([keras.Input(inputs.shape[1:], dtype=inputs.dtype.name), layer])
    outputs = to_numpy(keras.ops.cast(model(inputs), "float32"))
    assert outputs.shape == shape == tuple(layer.compute_output_shape(inputs.shape))

    model.save(tmp_path / "layer.keras")
    loaded = keras.saving.load_model(tmp_path / "layer.keras")
    assert loaded.layers[0].get_config() == layer.get_config()
    np.testing.assert_array_equal(to_numpy(keras.ops.cast(loaded(inputs), "float32")), outputs)


@pytest.mark.parametrize(
    ("create_layer", "message"),
    [
        (lambda: WordFeatureLookup(0, 4), "vocabulary_size .* is 0"),
        (lambda: WordFeatureLookup(5, 2.5), "embedding_dim .* is 2.5"),
        (lambda: DirectConnectionDense(0), "direct_connections=True"),
        (lambda: SampledOrFullSoftmax(5, num_sampled=0), "num_sampled"),
        (lambda: SampledOrFullSoftmax(5, tied_to=keras.layers.Dense(5)), "tied_to must be"),
        (lambda: SampledOrFullSoftmax(5, kernel_constraint="non_neg"), "kernel_constraint"),
        (lambda: SampledOrFullSoftmax(5, word_counts=[1, 2]), "each of the 5"),
        (lambda: SampledOrFullSoftmax(5, tied_to=WordFeatureLookup(5, 3))(FEATURES), r"Dense\(3\)"),
    ],
)
def test_invalid_arguments_are_rejected_by_name(create_layer, message):
    with pytest.raises(ValueError, match=message):
        create_layer()


def test_pretrained_vectors_load_and_freeze():
    vectors = FEATURES.reshape(12, 5)
    layer = WordFeatureLookup(12, 5, keras.initializers.Constant(vectors), trainable=False)
    np.testing.assert_array_equal(to_numpy(layer(IDS)), FEATURES)
    assert not layer.trainable_weights


def build_layer_pair(kind, **arguments):
    """Return our layer and the stock one, built with equal weights, and an input for both."""
    layer, stock_layer, inputs = {
        "lookup": lambda: (
            WordFeatureLookup(20, 6, **arguments),
            keras.layers.Embedding(20, 6, **arguments),
            IDS,
        ),
        "hidden": lambda: (
            DirectConnectionDense(8, **arguments),
            keras.layers.Dense(8, "tanh", **arguments),
            FEATURES,
        ),
        "softmax": lambda: (
            SampledOrFullSoftmax(9, **arguments),
            keras.layers.Dense(9, "softmax", **arguments),
            FEATURES,
        ),
    }[kind]()
    layer.build(inputs.shape)
    stock_layer.build(inputs.shape)
    weights = layer.get_weights()
    stock_layer.set_weights([weights[0].T, weights[1]] if kind == "softmax" else weights)
    return layer, stock_layer, inputs


def assert_saving_preserves_outputs(layer, inputs, path, tolerance):
    model = keras.Sequential([keras.Input(inputs.shape[1:], dtype=inputs.dtype.name), layer])
    model.save(path)
    loaded = keras.saving.load_model(path)
    assert json.dumps(loaded.layers[0].get_config()) == json.dumps(layer.get_config())
    np.testing.assert_allclose(to_numpy(loaded(inputs)), to_numpy(model(inputs)), atol=tolerance)


LAYER_KINDS = ["lookup", "hidden", "softmax"]


@pytest.mark.parametrize(("mode", "tolerance"), [("int8", 0.02), ("int4", 0.3)])
@pytest.mark.parametrize("kind", LAYER_KINDS)
def test_quantize_stores_integers_and_approximates_the_output(kind, mode, tolerance, tmp_path):
    layer, stock_layer, inputs = build_layer_pair(kind)
    expected = to_numpy(stock_layer(inputs))
    np.testing.assert_allclose(to_numpy(layer(inputs)), expected, atol=1e-3)
    layer.quantize(mode)
    assert any("int8" in weight.dtype for weight in layer.weights)
    error = abs(to_numpy(layer(inputs)) - expected).max()
    assert 0 < error < tolerance * abs(expected).max()
    assert_saving_preserves_outputs(layer, inputs, tmp_path / "layer.keras", 1e-6)


@pytest.mark.parametrize("kind", LAYER_KINDS)
def test_lora_trains_only_the_factors_and_is_merged_on_saving(kind, tmp_path):
    layer, stock_layer, inputs = build_layer_pair(kind)
    layer.enable_lora(2, lora_alpha=6)
    a, b = (weight for weight in layer.trainable_weights if weight.name != "bias")
    b.assign(np.full(b.shape, 0.1))
    update = 3 * to_numpy(a) @ to_numpy(b)
    matrix = stock_layer.weights[0]
    matrix.assign(to_numpy(matrix) + (update.T if kind == "softmax" else update))
    np.testing.assert_allclose(to_numpy(layer(inputs)), to_numpy(stock_layer(inputs)), atol=2e-3)
    assert_saving_preserves_outputs(layer, inputs, tmp_path / "layer.keras", 1e-5)


def test_quantized_hidden_layer_keeps_its_direct_connections():
    layer = DirectConnectionDense(8, direct_connections=True)
    layer.build(FEATURES.shape)
    layer.quantize("int8")
    np.testing.assert_array_equal(to_numpy(layer(FEATURES))[..., 8:], FEATURES)


def test_mask_zero_reaches_a_stock_loss():
    layers = [WordFeatureLookup(20, 6, mask_zero=True), DirectConnectionDense(8, True)]
    model = keras.Sequential([keras.Input((4,), dtype="int32"), *layers, SampledOrFullSoftmax(20)])
    probabilities = model(IDS)
    losses = -np.log(np.take_along_axis(to_numpy(probabilities), IDS[..., None], -1))
    loss = keras.losses.SparseCategoricalCrossentropy()(IDS, probabilities)
    assert to_numpy(loss) == pytest.approx(losses[IDS != 0].mean(), rel=1e-5)


@pytest.mark.parametrize("invalid_id", [-1, 20])
def test_direct_call_treats_ids_out_of_range_as_embedding_does(invalid_id):
    def call_layer(layer):
        try:
            return to_numpy(layer(np.array([invalid_id])))
        except Exception as error:
            return type(error).__name__

    # On a GPU, PyTorch's failed assertion would disable the device for the whole process.
    with keras.device("cpu:0"):
        layer, stock_layer, _ = build_layer_pair("lookup")
        np.testing.assert_equal(call_layer(layer), call_layer(stock_layer))
