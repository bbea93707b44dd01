"""Finds the abbreviations that a name follows, such as "Dr", by the network's predictions."""

import numpy as np

from keras_nplm.engine.prediction import Predictor
from keras_nplm.engine.word_predictions import predict_after_words
from keras_nplm.text.spelling import is_capitalized
from keras_nplm.text.vocabulary import Vocabulary
from keras_nplm.text.windows import UNKNOWN_ID

# Of a capitalized or unknown word. In the presets, "Dr" and "Mrs" have over 0.8, and "vs" 0.55.
_MIN_NAME_PROBABILITY = 0.75


def find_titles(vocabulary: Vocabulary, predictor: Predictor) -> list[str]:
    """Return the capitalized abbreviations after whose dot the network expects a name."""
    words = [
        word
        for word in vocabulary.tokenizer.abbreviations
        if is_capitalized(word) and vocabulary.get_id(word) != UNKNOWN_ID
    ]
    if not words:
        return []
    word_ids = np.array([vocabulary.get_id(word) for word in words])
    probabilities = predict_after_words(predictor, word_ids, vocabulary.get_id("."))
    is_name = [i == UNKNOWN_ID or is_capitalized(vocabulary.words[i]) for i in predictor.head_ids]
    name_probabilities = probabilities[:, is_name].sum(axis=1)
    return [w for w, p in zip(words, name_probabilities, strict=True) if p > _MIN_NAME_PROBABILITY]
