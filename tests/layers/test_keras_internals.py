"""The private Keras names still behave as `keras_internals` assumes."""

import keras
import numpy as np

from keras_nplm.layers import keras_internals


def test_list_layers_includes_nested_layers():
    dense = keras.layers.Dense(2)
    inner = keras.Sequential([dense])
    outer = keras.Sequential([inner])
    assert keras_internals.list_layers(outer) == [outer, inner, dense]


def test_get_producer_finds_the_call_of_a_shared_layer():
    dense, first, second = keras.layers.Dense(2), keras.Input((3,)), keras.Input((3,))
    assert not keras_internals.is_connected(dense)
    for inputs, outputs in [(first, dense(first)), (second, dense(second))]:
        layer, [tensor] = keras_internals.get_producer(outputs)
        assert layer is dense
        assert tensor is inputs
    assert keras_internals.is_connected(dense)


def test_replace_sublayer_replaces_the_tracked_weights():
    layer, replacement = keras.layers.TimeDistributed(keras.layers.Dense(2)), keras.layers.Dense(2)
    layer.build((None, 4, 3))
    replacement.build((None, 3))
    keras_internals.replace_sublayer(layer, "layer", replacement)
    assert list(map(id, layer.weights)) == list(map(id, replacement.weights))


def test_get_float_matrix_dequantizes_and_adds_the_lora_update():
    dense = keras.layers.Dense(2, kernel_initializer="ones")
    dense.build((None, 3))
    dense.quantize("int8")
    dense.enable_lora(2, lora_alpha=1, a_initializer="ones", b_initializer="ones")
    matrix = keras.ops.convert_to_numpy(keras_internals.get_float_matrix(dense, "kernel"))
    np.testing.assert_allclose(matrix, np.full((3, 2), 1 + 0.5 * 2), rtol=1e-5)


def test_is_rematerialized():
    with keras.RematScope():
        layer = keras.layers.Dense(2)
    assert keras_internals.is_rematerialized(layer)
    assert not keras_internals.is_rematerialized(keras.layers.Dense(2))
