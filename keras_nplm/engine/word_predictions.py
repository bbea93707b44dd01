"""Runs the network at export time, to learn what follows single words."""

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from keras_nplm.engine.prediction import Predictor
from keras_nplm.text.windows import build_word_contexts


def predict_after_words(
    predictor: Predictor, word_ids: NDArray[np.integer], following_id: int | None = None
) -> NDArray[np.float32]:
    """Return the probabilities of `head_ids` after each of `word_ids`, and then `following_id`."""
    context_size = predictor.trunk.inputs[0].shape[1]
    contexts = build_word_contexts(word_ids, context_size)
    if following_id is not None:
        contexts = np.insert(contexts, context_size, following_id, axis=1)[:, 1:]
    logits = predictor.compute_head_logits(predictor.trunk(contexts, training=False))
    return np.asarray(tf.nn.softmax(logits))[:, : len(predictor.head_ids)]
