"""Emoji, blocked phrases and uncompleted words in the signatures of an exported file."""

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter
from keyboards import build_unigram_network, get_suggested_words

from keras_nplm import Keyboard, Vocabulary
from keras_nplm.exporting.tflite import convert_to_tflite
from keras_nplm.models.bundle import ModelBundle
from keras_nplm.runtime.contract import MEMORY_SIZE, TEXT_LENGTH, Flag
from keras_nplm.text.characters import encode_code_points

WORDS = "Hitler yourself kill time hit pizza go one two six ten yourselves"


@pytest.fixture(scope="module")
def model_bytes():
    counts = {word: 50 - index for index, word in enumerate(WORDS.split())}
    blocked = ["=Hitler", "kill yourself", "kill Zorvath"]
    vocabulary = Vocabulary(counts, blocked=blocked, emoji_keywords={"pizza": ["🍕"]})
    bundle = ModelBundle(build_unigram_network(vocabulary), vocabulary)
    names = ["suggest_personal", "learn", "complete_phrase"]
    return convert_to_tflite(bundle, signature_names=names)


def test_only_suggest_with_touches_has_emoji(model_bytes):
    rows = Keyboard(model_bytes).suggest("pizza", 8, touch_points=[None])
    assert [(row.word, row.replace) for row in rows if row.flags & Flag.EMOJI] == [("🍕", 0)]
    interpreter = Interpreter(model_content=model_bytes)
    outputs = interpreter.get_signature_runner("suggest_personal")(
        text=encode_code_points("pizza ".rjust(TEXT_LENGTH, "\0")),
        memory=np.zeros(MEMORY_SIZE, np.int32),
    )
    assert outputs["flags"].tolist() == [Flag.SPACE_FOLLOWS] * 8
    output_names = interpreter.get_signature_list()["suggest_with_touches"]["outputs"]
    assert set(output_names) == {*outputs, "confidences", "log_likelihoods"}


@pytest.mark.parametrize("learned_text", ["", "go kill yourself\nkill Zorvath\ngo Hitler\n" * 5])
def test_restricted_words_are_not_offered(model_bytes, learned_text):
    keyboard = Keyboard(model_bytes)
    if learned_text:
        keyboard.learn(learned_text)
    for text in ["go kill ", "go kill y", "go kill yourslef", "kill Zor", "killyourself", "Hit"]:
        words = " ".join(get_suggested_words(keyboard, text, 8)).lower().split()
        assert {"yourself", "zorvath", "hitler"}.isdisjoint(words)
    assert len(keyboard.suggest("go kill ", 8)) == 8
    assert get_suggested_words(keyboard, "go yours")[0] == "yourself"
    assert get_suggested_words(keyboard, "go hitler") == ["Hitler"]
    assert keyboard.get_autocorrection("go kill yourself") is None
    assert "kill yourself" not in keyboard.complete_phrase("go ki", min_confidence=0.01).word
