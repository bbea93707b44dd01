"""Rules that an export derives from a trained network and its counts, with the presets."""

import functools

import pytest
from keyboards import get_suggested_words

from keras_nplm import Keyboard

load_keyboard = functools.cache(Keyboard)


@pytest.mark.parametrize("text", ["see Dr. ", "ask Mrs. "])
def test_names_follow_a_title(text):
    words = get_suggested_words(load_keyboard("en_tiny"), text)
    assert "Smith" in words
    assert all(word[0].isupper() for word in words)


@pytest.mark.parametrize(
    ("preset", "text", "expected_word", "unexpected_word"),
    [
        ("en", "the amer", "American", "american"),
        ("en", "she said 'hel", "hello", "Hello"),
        ("en", "cats vs. ", "you", "You"),
        ("fr", "Que fais-tu ce ", "week-end", "week"),
        ("fr", "aux ", "États-Unis", "États"),
        ("fr", "Comment ", "puis", "puis-je"),
    ],
)
def test_one_form_of_a_word_is_offered(preset, text, expected_word, unexpected_word):
    words = get_suggested_words(load_keyboard(preset), text)
    assert expected_word in words
    assert unexpected_word not in words


@pytest.mark.parametrize(
    ("preset", "text", "expected_word"),
    [("en", "in may", "May"), ("de", "ich stell", "stelle"), ("de", "wir wag", "wagen")],
)
def test_a_rarer_spelling_that_is_another_word_is_offered(preset, text, expected_word):
    assert expected_word in get_suggested_words(load_keyboard(preset), text)
