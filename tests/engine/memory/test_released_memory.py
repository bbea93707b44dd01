"""A memory that release 0.3.0 wrote keeps every word and phrase."""

import shutil
from pathlib import Path

import numpy as np
from keyboards import get_suggested_words

from keras_nplm import Keyboard

FIXTURE_PATH = Path(__file__).parents[2] / "fixtures/version1-learning"
# The layout of version 1, written out so that a change to the engine's constants fails here.
WORD_COUNT, SPELLINGS_START, PHRASES_START = 1520, 6332, 24576
SENTENCE_START_SLOT, ANY_SLOT = 1520, 2047


def decode_memory(memory):
    """Return the words, and each phrase as the text before a word, and that word."""
    rows = (
        memory[SPELLINGS_START : SPELLINGS_START + 12 * WORD_COUNT].view("<u2").reshape(-1, 12, 2)
    )
    spellings = ("".join(map(chr, row.T.ravel())).rstrip("\0") for row in rows)
    words = {slot: word for slot, word in enumerate(spellings) if word}
    tokens, phrases = words | {SENTENCE_START_SLOT: "So.", ANY_SLOT: "zzz"}, set()
    for index in np.flatnonzero(memory[PHRASES_START:]).tolist():
        tag, slot = divmod(memory[PHRASES_START + index].item() // 64, 2048)
        previous_slot = tag % 8 * 256 + (index // 32 - tag // 8 * 157) % 256
        phrases.add((f"{tokens[previous_slot]} {tokens[tag // 8]} ", words[slot]))
    return set(words.values()), phrases


def test_the_fixture_keeps_every_word_and_phrase(model_bytes, tmp_path):
    keyboard = Keyboard(model_bytes, shutil.copy(FIXTURE_PATH.with_suffix(".memory"), tmp_path))
    assert not keyboard.user_dictionary.any()
    words, phrases = decode_memory(keyboard.memory)
    assert {"Zuri", "Дима", "l'écluse"} < words
    assert ("white for ", "Zuri") in phrases
    for _ in range(2):
        for word in words:
            assert word in get_suggested_words(keyboard, f"zzz {word[:-1]}", 8)
        for text, word in phrases:
            assert word.lower() in map(str.lower, get_suggested_words(keyboard, text))
        # Both updates rewrite the whole file.
        keyboard.learn("Kombucha")
        keyboard.add_words(["HbA1c"])
    current_words, current_phrases = decode_memory(keyboard.memory)
    assert current_words == words | {"kombucha"}
    assert current_phrases > phrases


def test_words_with_stacked_marks_keep_their_phrases(model_bytes, tmp_path):
    released = Keyboard(FIXTURE_PATH.with_suffix(".tflite"), tmp_path / "memory")
    released.learn("tea ที่นี่\nشُكْرًا Zuri\n" * 3)
    keyboard = Keyboard(model_bytes, tmp_path / "memory")
    expected = {"tea ": "ที่", "tea ที่": "นี่", "شُكْرًا ": "Zuri", "شُكْ": "شُكْرًا"}
    for _ in range(2):
        assert {text: get_suggested_words(keyboard, text)[0] for text in expected} == expected
        keyboard.learn("for ที่\nten ทิ้\nشُكْرًا")  # It rewrites the stored hashes.
