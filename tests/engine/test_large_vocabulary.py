"""A vocabulary that is too large to be scored whole at each keystroke."""

import itertools

import numpy as np
import pytest
from keyboards import get_suggested_words

from keras_nplm import Keyboard, Vocabulary, build_model
from keras_nplm.engine.prediction import HEAD_SIZE, MAX_FULL_SOFTMAX_SIZE
from keras_nplm.exporting.tflite import convert_to_tflite
from keras_nplm.models.bundle import ModelBundle

WORDS = ["".join(letters) for letters in itertools.product("abcdefghijklm", repeat=4)]
RANKS = np.random.default_rng(0).permutation(len(WORDS))  # So the ids are not in order of counts.
VOCABULARY = Vocabulary(dict(zip(WORDS, (10**7 // (RANKS + 1)).tolist(), strict=True)))
RAREST_WORD = WORDS[RANKS.argmax()]
HEAD_WORDS = {word for word, rank in zip(WORDS, RANKS, strict=True) if rank < HEAD_SIZE - 6}


@pytest.fixture(scope="module")
def network():
    network = build_model(len(VOCABULARY), 2, 8, 8, word_counts=VOCABULARY.counts)
    random = np.random.default_rng(0)
    *others, bias = network.get_weights()
    network.set_weights([*(random.normal(0, 0.5, weight.shape) for weight in others), bias])
    return network


@pytest.fixture(scope="module")
def model_bytes(network):
    assert len(VOCABULARY) > MAX_FULL_SOFTMAX_SIZE
    signature_names = ["suggest_personal", "learn"]
    return convert_to_tflite(ModelBundle(network, VOCABULARY), signature_names=signature_names)


def compute_exact_scores(network, context):
    [probabilities] = network(np.array([[VOCABULARY.get_id(word) for word in context.split()]]))
    return dict(zip(VOCABULARY.words, np.log(probabilities), strict=True))


@pytest.mark.parametrize("context", ["abcd hgfe ", f"aaaa {RAREST_WORD} "])
def test_head_and_tail_words_get_the_scores_of_the_network(network, model_bytes, context):
    keyboard, scores = Keyboard(model_bytes), compute_exact_scores(network, context)
    for prefix in ["", "c", "ca", "hb", "cab", "fed", "aaa", RAREST_WORD]:
        matches = [
            word for word in (WORDS if prefix[2:] else HEAD_WORDS) if word.startswith(prefix)
        ]
        expected = sorted(map(scores.get, matches), reverse=True)
        completions = [
            s for s in keyboard.suggest(context + prefix, 8) if s.word.startswith(prefix)
        ]
        assert len(completions) >= min(5, len(matches))
        expected = expected[: len(completions)]
        np.testing.assert_allclose([s.score for s in completions], expected, atol=0.15)
        np.testing.assert_allclose([scores[s.word] for s in completions], expected, atol=0.15)


def test_a_tail_word_is_corrected_and_learned(model_bytes):
    keyboard = Keyboard(model_bytes)
    assert RAREST_WORD in get_suggested_words(
        keyboard, f"abcd {RAREST_WORD[:2]}{RAREST_WORD[1:]}", 8
    )
    keyboard.learn(f"abcd {RAREST_WORD}\n" * 3)
    assert get_suggested_words(keyboard, "abcd ", 1) == [RAREST_WORD]
