"""The model on which the memory and the user dictionary are tested, and how an app calls it."""

import functools

import numpy as np
from keyboards import build_unigram_network

from keras_nplm import Vocabulary
from keras_nplm.exporting.tflite import convert_to_tflite
from keras_nplm.models.bundle import ModelBundle
from keras_nplm.runtime.interpreter import ModelRunner, encode_text

NETWORK_WORDS = [
    *("the", "to", "a", "tea", "ten", "tell", "for", "white", "flat", "Monday", "darn", "dark"),
    *("don't", "polish", "Polish"),
]


def convert_personal_model():
    counts = {"<unk>": 20, "teh": 0} | {word: 100 - i for i, word in enumerate(NETWORK_WORDS)}
    vocabulary = Vocabulary(
        counts,
        lexicon={"quokka": 1},
        blocked=["darn", "zorblat", "heck*"],
        emoji_keywords={"quokka": ["🐾", "🦘"]},
    )
    return convert_to_tflite(ModelBundle(build_unigram_network(vocabulary), vocabulary))


def invoke_signature(model_bytes, name, text, **inputs):
    code_points = text if isinstance(text, np.ndarray) else encode_text(text)
    return _load_runner(model_bytes).invoke(name, text=code_points, **inputs)


@functools.cache
def _load_runner(model_bytes):
    return ModelRunner(model_bytes, "model")


def decode_words(outputs):
    return ["".join(map(chr, row)).rstrip("\0") for row in outputs["words"] if row.any()]
