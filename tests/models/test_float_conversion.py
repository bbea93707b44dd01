import keras
import numpy as np
import pytest

from keras_nplm import build_model
from keras_nplm.models.float_conversion import convert_to_float32

to_numpy = keras.ops.convert_to_numpy
CONTEXTS = np.array([[1, 2], [29, 0], [7, 7]])


def test_plain_network_is_returned_as_it_is():
    network = build_model(30, 2, 4, 4)
    assert convert_to_float32(network) is network


@pytest.mark.parametrize("tie_embeddings", [False, True])
@pytest.mark.parametrize("storage", ["mixed_bfloat16", "int8", "lora"])
def test_copy_has_plain_weights_and_the_same_predictions(storage, tie_embeddings):
    random = np.random.default_rng(0)
    shape = {"vocabulary_size": 30, "context_size": 2, "embedding_dim": 6, "hidden_dim": 8}
    shape |= {"tie_embeddings": tie_embeddings, "gated": True}
    network = build_model(**shape, dtype=storage if storage == "mixed_bfloat16" else None)
    if storage == "lora":
        for layer in network.layers:
            if hasattr(layer, "enable_lora") and not layer.lora_enabled:
                layer.enable_lora(2)
    network.set_weights([random.normal(0, 0.5, weight.shape) for weight in network.weights])
    if storage == "int8":
        network.quantize("int8")
        assert [w.dtype for w in network.weights if len(w.shape) == 2] == ["int8"] * 4

    copy = convert_to_float32(network)
    expected_weights = [(w.name, w.shape, w.dtype) for w in build_model(**shape).weights]
    assert [(w.name, w.shape, w.dtype) for w in copy.weights] == expected_weights
    assert {layer.dtype_policy.name for layer in copy.layers[1:]} == {"float32"}
    np.testing.assert_allclose(to_numpy(copy(CONTEXTS)), to_numpy(network(CONTEXTS)), rtol=0.1)
    kernels = [to_numpy(model.get_layer("softmax").kernel) for model in (copy, network)]
    np.testing.assert_allclose(*kernels, atol=1e-6)
