"""`Editor`, on the cases that the JavaScript, Kotlin and Swift tests also run."""

import functools
import json
from pathlib import Path
from unittest import mock

import pytest
from numpy.testing import assert_array_equal

from keras_nplm import Keyboard, Suggestion
from keras_nplm.runtime.editor import Editor, StringDocument

CASES = json.loads((Path(__file__).parents[2] / "export/editing-cases.json").read_bytes())
CURSOR = "▮"


@functools.cache
def load_keyboards(preset):
    return Keyboard(preset), Keyboard(preset)


def get_empty_keyboards(preset="en"):
    """Return a keyboard for the editor, and one on which a test makes the expected calls."""
    for keyboard in load_keyboards(preset):
        keyboard.clear_memory()
    return load_keyboards(preset)


def type_text(editor, text):
    for character in text:
        editor.type_character(character)


def run_action(editor, document, action):
    match action:
        case {"type": text}:
            type_text(editor, text)
        case {"backspace": count}:
            for _ in range(count):
                editor.press_backspace()
        case {"accept": word}:
            editor.accept_suggestion({row.word: row for row in editor.get_suggestions()}[word])
        case {"accept_row": row}:
            editor.accept_suggestion(Suggestion(score=0.0, **row))
        case {"paste": text}:
            document.insert_text(text)
            editor.reset()
        case {"move": offset}:
            text, index = document.before + document.after, len(document.before) + offset
            document.before, document.after = text[:index], text[index:]
            editor.reset()
        case {"send": True}:
            editor.finish_message()
            document.before = document.after = ""
            editor.reset()
        case _:
            pytest.fail(f"Unknown action {action}.")


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_shared_case(case):
    keyboard, reference = get_empty_keyboards(case["preset"])
    document = StringDocument(*case["text"].split(CURSOR))
    editor = Editor(keyboard, document, case["field_type"])
    for action in case["actions"]:
        run_action(editor, document, action)
    assert document.before + CURSOR + document.after == case["expected_text"]
    for word in case["protected"]:
        reference.protect_word(word)
    assert_array_equal(keyboard.user_dictionary, reference.user_dictionary)
    for text in case["learned"]:
        reference.learn_last_word(text)
    assert_array_equal(keyboard.memory, reference.memory)


def test_an_unreported_change_prevents_an_undo():
    document = StringDocument("I saw ")
    editor = Editor(get_empty_keyboards()[0], document)
    type_text(editor, "teh ")
    document.before = "Other text"
    editor.press_backspace()
    assert document.before == "Other tex"


def test_a_truncated_context_still_allows_an_undo():
    document = StringDocument("I saw ")
    document.get_text_before_cursor = lambda: document.before[-8:]
    editor = Editor(get_empty_keyboards()[0], document)
    type_text(editor, "teh ")
    editor.press_backspace()
    assert document.before == "I saw teh"


def test_the_last_word_is_learned_after_the_app_clears_the_field():
    keyboard, reference = get_empty_keyboards()
    document = StringDocument()
    editor = Editor(keyboard, document)
    type_text(editor, "Thanks Zyrelka")
    document.before = ""
    editor.finish_message()
    reference.learn("Thanks Zyrelka")
    assert_array_equal(keyboard.memory, reference.memory)


def test_touch_points_stay_aligned_through_deletion_and_undo():
    keyboard, _ = get_empty_keyboards()
    editor = Editor(keyboard, StringDocument("I saw "))
    points = {"t": (4.5, 0.5), "e": (2.5, 0.5), "h": (6.0, 1.5), "x": (3.0, 2.5)}
    for character in "tex\bh \b":
        if character == "\b":
            editor.press_backspace()
        else:
            editor.type_character(character, points.get(character))
    with mock.patch.object(keyboard, "suggest") as suggest:
        editor.get_suggestions(3)
    suggest.assert_called_once_with("I saw teh", 3, touch_points=[points[key] for key in "teh"])


def test_typing_continues_if_a_word_cannot_be_protected():
    keyboard, _ = get_empty_keyboards()
    document = StringDocument("I saw ")
    editor = Editor(keyboard, document)
    type_text(editor, "teh ")
    editor.press_backspace()
    with mock.patch.object(keyboard, "protect_word", side_effect=ValueError("full")):
        type_text(editor, " cat")
    assert document.before == "I saw teh cat"


def test_a_password_field_has_no_suggestions():
    editor = Editor(get_empty_keyboards()[0], StringDocument("Thank you very "), "password")
    assert (editor.get_suggestions(), editor.get_phrase()) == ([], None)


def test_invalid_arguments_are_refused():
    keyboard, _ = get_empty_keyboards()
    with pytest.raises(ValueError, match="field_type must be one of"):
        Editor(keyboard, StringDocument(), "secret")
    with pytest.raises(ValueError, match="one code point"):
        Editor(keyboard, StringDocument()).type_character("ab")
