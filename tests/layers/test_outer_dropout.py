import keras
import numpy as np
import pytest

from keras_nplm.layers import OuterDropout

to_numpy = keras.ops.convert_to_numpy


def test_dropout_drops_a_fraction_of_elements_independently():
    layer, ones = OuterDropout(0.25, seed=0), np.ones((400, 300), "float32")
    first, second = (to_numpy(layer(ones, training=True)) for _ in range(2))
    dropped = first == 0
    np.testing.assert_allclose(np.unique(first), [0, 4 / 3], rtol=1e-6)
    assert dropped.mean() == pytest.approx(0.25, abs=0.01)
    for jointly_dropped in (
        dropped[1:] & dropped[:-1],
        dropped[:, 1:] & dropped[:, :-1],
        dropped & (second == 0),
    ):
        assert jointly_dropped.mean() == pytest.approx(0.25**2, abs=0.01)
    np.testing.assert_array_equal(to_numpy(layer(ones)), ones)
