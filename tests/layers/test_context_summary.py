import keras
import numpy as np

from keras_nplm.layers import ContextSummary

to_numpy = keras.ops.convert_to_numpy


def test_run_gives_the_summary_of_each_context():
    run = np.random.default_rng(1).normal(size=(2, 9, 3)).astype("float32")
    layer = ContextSummary(context_size=6, window_size=2, num_averages=1)
    decay = 0.5 ** (np.arange(5, -1, -1) / 2)
    contexts = [row[start : start + 6] for row in run for start in range(4)]
    expected = [[*c[4], *c[5], *decay @ c / np.linalg.norm(decay)] for c in contexts]
    np.testing.assert_allclose(to_numpy(layer(run)), expected, atol=1e-5)
    np.testing.assert_allclose(to_numpy(layer(np.array(contexts))), expected, atol=1e-5)
