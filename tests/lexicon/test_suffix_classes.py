"""The context reaches lexicon words through their suffixes."""

import itertools

import keras
import numpy as np
import pytest
import tensorflow as tf

from keras_nplm import SampledOrFullSoftmax, Vocabulary, WordFeatureLookup
from keras_nplm.engine.keyboard_engine import KeyboardEngine
from keras_nplm.models.bundle import ModelBundle
from keras_nplm.runtime.interpreter import encode_text
from keras_nplm.text.characters import decode_code_points

STEMS = ["".join(letters) for letters in itertools.product("bcdfghj", repeat=3)]
COUNTS = {"<unk>": 400, "nous": 9000, "vous": 9000}
COUNTS |= {stem + suffix: 9 for stem in STEMS for suffix in ("ons", "iez")}
VOCABULARY = Vocabulary(COUNTS, lexicon={"parlons": 100, "parliez": 300})


@pytest.fixture(scope="module")
def engine():
    """Nous adds 2 nats to words in -ons and takes 2 from those in -iez. Vous does the reverse."""
    lookup = WordFeatureLookup(len(VOCABULARY), 1)
    softmax = SampledOrFullSoftmax(len(VOCABULARY), word_counts=VOCABULARY.counts)
    layers = [keras.Input((1,), dtype="int32"), lookup, keras.layers.Flatten(), softmax]
    network = keras.Sequential(layers)
    lookup.embeddings.assign(np.c_[[(w == "nous") - (w == "vous") for w in VOCABULARY.words]])
    preferences = [w.endswith("ons") - w.endswith("iez") for w in VOCABULARY.words]
    softmax.kernel.assign(2.0 * np.c_[preferences])
    return KeyboardEngine(ModelBundle(network, VOCABULARY), exact_softmax=False)


def get_scores(engine, text):
    """Return the score of each suggestion, best first. Running eagerly saves a conversion."""
    outputs = engine.suggest(tf.constant(encode_text(text)))
    words = [decode_code_points(row).rstrip("\0") for row in outputs["words"].numpy()]
    return {w: score for w, score in zip(words, outputs["scores"].numpy(), strict=True) if w}


def test_the_suffix_that_fits_the_context_ranks_first(engine):
    assert list(get_scores(engine, "et nous par")) == ["parlons", "parliez"]
    assert list(get_scores(engine, "et vous par")) == ["parliez", "parlons"]
    assert list(get_scores(engine, "et nous prarl")) == ["parlons", "parliez"]


def test_an_uninformative_context_keeps_the_lexicon_weights(engine):
    unknown = 401 / (VOCABULARY.counts + 1).sum()
    scores = list(get_scores(engine, "et alors par").values())
    np.testing.assert_allclose(scores, np.log([0.75 * unknown, 0.25 * unknown]), atol=0.13)
