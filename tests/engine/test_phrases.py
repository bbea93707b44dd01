"""`complete_phrase`, against a loop over `Keyboard.suggest` and against scripted suggestions."""

import math

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st
from text_strategies import TEXTS

from keras_nplm import Flag, Keyboard
from keras_nplm.engine.phrases import complete_phrase
from keras_nplm.runtime.interpreter import encode_text


@pytest.fixture(scope="module")
def keyboard(tflite_path):
    return Keyboard(tflite_path)


def complete_from_script(text, script, min_confidence=0.5):
    """Run the loop eagerly. `script` maps a text to `(word, replace, flags, confidence)` rows."""

    def suggest(code_points):
        current_text = "".join(map(chr, code_points.numpy())).lstrip("\0")
        words, *columns = zip(*script.get(current_text, [("", 0, 0, 0.0)]), strict=True)
        return {
            "words": tf.constant([[*map(ord, word.ljust(40, "\0"))] for word in words]),
            **dict(
                zip(("replace", "flags", "confidences"), map(tf.constant, columns), strict=True)
            ),
            "log_likelihoods": tf.constant([0, -3.0 * current_text.endswith("end "), 0]),
        }

    outputs = complete_phrase(tf.constant(encode_text(text)), [min_confidence], suggest)
    phrase = "".join(map(chr, outputs["text"].numpy())).rstrip("\0")
    return phrase, outputs["replace"].numpy().item(), round(outputs["confidence"].numpy().item(), 3)


CHAIN = {"a b": [("Be", 1, 1, 0.9)], "a Be ": [("so", 0, 1, 0.8)], "a Be so ": [("x", 0, 1, 0.5)]}
LONG_WORD = "w" * 40


@pytest.mark.parametrize(
    ("text", "script", "expected"),
    [
        ("a b", CHAIN, ("Be so", 1, 0.72)),
        ("a", {"a": [("of", 1, 3, 0.9), ("an", 1, 1, 0.6), ("🍕", 0, 33, 0.7)]}, ("an", 1, 0.6)),
        ("end ", {"end ": [("so", 0, 1, 0.04)]}, ("so", 0, round(0.04 / math.exp(-3), 3))),
        ("ab", {"ab": [("ab", 2, 9, 0.9)]}, ("", 0, 0)),
        ("ab", {"ab": [("ab", 2, 9, 0.9)], "ab ": [("c", 0, 1, 1.0)]}, ("ab c", 2, 0.9)),
        ("", {"": [("你", 0, 0, 1.0)], "你": [("好", 0, 0, 1.0)]}, ("你好", 0, 1)),
        ("", {"": [("end", 0, 1, 1.0)], "end ": [("more", 0, 1, 1.0)]}, ("end", 0, 1)),
        ("", {"a " * count: [("a", 0, 1, 1.0)] for count in range(9)}, ("a a a a a a", 0, 1)),
        ("", dict.fromkeys(["", f"{LONG_WORD} "], ((LONG_WORD, 0, 1, 1.0),)), (LONG_WORD, 0, 1)),
    ],
    ids=[
        "confidences multiply",
        "no correction or emoji",
        "a typed space rules out punctuation",
        "the typed word alone",
        "the typed word continues",
        "no spaces",
        "the sentence ends",
        "six words",
        "whole words only",
    ],
)
def test_the_loop_follows_scripted_suggestions(text, script, expected):
    assert complete_from_script(text, script) == expected


def test_a_phrase_completes_the_word_and_stops_with_the_sentence(keyboard):
    phrase = keyboard.complete_phrase("I would like to s", 0)
    assert phrase.apply("I would like to s") == "I would like to see you on Monday "
    assert phrase.score == pytest.approx(math.log(phrase.confidence))


@settings(max_examples=60)
@given(st.sampled_from(["", "We s", "She said it ", "The da"]) | TEXTS, st.floats(0, 1, width=32))
def test_a_phrase_is_a_chain_of_suggestions(keyboard, text, min_confidence):
    if phrase := keyboard.complete_phrase(text, min_confidence):
        assert phrase.confidence >= min_confidence
        expected, confidence = phrase.apply(text), 1.0
        while len(text) < len(expected):
            rows = [
                r for r in keyboard.suggest(text, 8) if not r.flags & (Flag.CORRECTS | Flag.EMOJI)
            ]
            row = max(rows, key=lambda row: row.confidence)
            text, confidence = row.apply(text), confidence * row.confidence
        assert text == expected
        if phrase.replace:
            assert phrase.confidence == pytest.approx(confidence, rel=0.01)


def test_a_phrase_uses_the_memory_and_omits_what_the_memory_refuses():
    keyboard = Keyboard("en")
    assert keyboard.complete_phrase("Send Zuriel ") is None
    for _ in range(8):
        keyboard.learn("Send Zuriel the green folder 4711 now")
        keyboard.learn("Give Zorvath that fucking folder")
    assert keyboard.complete_phrase("Send Zuri").word == "Zuriel the green folder"
    assert "4711" not in keyboard.complete_phrase("Send Zuriel ", 0).word
    assert "fuck" not in keyboard.complete_phrase("Give Zorvath ", 0).word


@pytest.mark.parametrize("min_confidence", [-0.1, 50, np.nan, "0.5"])
def test_min_confidence_is_validated(keyboard, min_confidence):
    with pytest.raises(ValueError, match="min_confidence must be from 0 to 1"):
        keyboard.complete_phrase("I ", min_confidence)
