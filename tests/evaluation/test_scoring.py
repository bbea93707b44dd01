import numpy as np
import pytest

from keras_nplm import build_model
from keras_nplm.evaluation.scoring import Scorer


@pytest.mark.parametrize("lowest_logit", [-3.0, -87.0, -500.0])
def test_scores_are_exact_for_very_low_probabilities(lowest_logit):
    network = build_model(4, context_size=2)
    bias = np.array([0.0, 1.0, lowest_logit, 2.0])
    softmax = network.layers[-1]
    softmax.set_weights([np.zeros(softmax.kernel.shape), bias])
    ids = np.array([3, 2, 1, 0] * 200, np.int32)
    scores = Scorer(network, np.arange(4, dtype=np.int32)).compute_log_probabilities(ids, False)
    np.testing.assert_allclose(scores, (bias - np.logaddexp.reduce(bias))[ids], rtol=1e-5)
