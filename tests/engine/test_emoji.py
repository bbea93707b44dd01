"""Emoji by keyword, on the outputs of `suggest_with_touches`."""

import numpy as np
import pytest
import tensorflow as tf

from keras_nplm import Vocabulary
from keras_nplm.engine.clusters import get_character_table
from keras_nplm.engine.emoji import EmojiSuggester
from keras_nplm.engine.parsing import parse_input
from keras_nplm.runtime.contract import TEXT_LENGTH, Flag
from keras_nplm.text.characters import decode_code_points, encode_code_points

KEYWORDS = {
    "pizza": ["🍕"],
    "night": ["🌃"],
    "good night": ["🌙", "😴"],
    "café": ["☕"],
    "coder": ["👩‍💻"],
    "ピザ": ["🍕"],
    "darn": ["😠"],
    "rude": ["🖕", "😠"],
}
VOCABULARY = Vocabulary({}, blocked=["darn", "🖕"], emoji_keywords=KEYWORDS)
WORD_OUTPUTS = {
    "words": tf.constant(np.pad(np.full((8, 1), ord("a"), np.int32), [(0, 0), (0, 39)])),
    "replace": tf.fill([8], 3),
    "flags": tf.fill([8], 1),
    "confidences": tf.fill([8], 0.1),
}


def parse_text(text):
    code_points = encode_code_points(text.rjust(TEXT_LENGTH, "\0"))
    return parse_input(tf.constant(code_points), get_character_table(VOCABULARY.tokenizer), 3)


@pytest.fixture(scope="module")
def suggester():
    return EmojiSuggester(VOCABULARY, 3)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("pizza", ["🍕"]),
        ("I like PIZZA ", ["🍕"]),
        ("un cafe\u0301", ["☕"]),
        ("a coder", ["👩‍💻"]),
        ("at night", ["🌃"]),
        ("Good night", ["🌙", "😴"]),
        ("Good night ", ["🌙", "😴"]),
        ("good\nnight", ["🌃"]),
        ("このピザ", ["🍕"]),
        ("rude", ["😠"]),
        *((text, []) for text in ["", "pizz", "pizza a", "pizza\n", "me@pizza", "darn"]),
    ],
)
def test_emoji_replace_only_the_last_rows(suggester, text, expected):
    outputs = suggester.add_emoji_rows(WORD_OUTPUTS, *parse_text(text))
    words = [decode_code_points(row).rstrip("\0") for row in outputs["words"].numpy()]
    word_count, emoji_flags = 8 - len(expected), Flag.EMOJI | Flag.SPACE_FOLLOWS
    assert words == ["a"] * word_count + expected
    assert outputs["replace"].numpy().tolist() == [3] * word_count + [0] * len(expected)
    assert outputs["flags"].numpy().tolist() == [1] * word_count + [emoji_flags] * len(expected)


def test_a_vocabulary_without_keywords_leaves_the_outputs_unchanged():
    suggester = EmojiSuggester(Vocabulary({}), 3)
    assert suggester.add_emoji_rows(WORD_OUTPUTS, *parse_text("pizza")) is WORD_OUTPUTS
