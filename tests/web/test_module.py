"""The module's results equal those of Python's runtime."""

import random

import pytest
from web.driver import encode_buffers

from keras_nplm import Keyboard
from keras_nplm.runtime.contract import NUM_SUGGESTIONS
from keras_nplm.runtime.layouts import load_layout
from keras_nplm.runtime.word_boundaries import find_last_chunk_start, find_word_ends, list_words

MESSAGES = ["A flat white for Zuriel. Thanks, Zuriel!", "Danke für den Käse, Zuriel"]
FORGOTTEN_TEXTS = ["flat", "thank you", "(Käse), Okoye!"]
# Together, these cover each branch of the ranking and of the mixture.
TEXTS = [
    "",
    "Thank you very ",
    "I would like a c",
    "I saw teh",
    "We say hello to the beuatif",
    "in the cafe\u0301",
    "HEL",
    "I love pizza",
    "👩‍💻" * 70 + " I would li",
    "Hello there,",
    "Is that for Zur",
    "Vielen D",
    "Ich habe das nciht",
    "See you später",
]
# LiteRT's wasm and native kernels round the activations of int8 products differently.
SCORE_TOLERANCE = 0.05


def assert_rows_equal(rows, expected_rows):
    assert [(row["word"], row["replace"], row["flags"]) for row in rows] == [
        (row.word, row.replace, row.flags) for row in expected_rows
    ]
    for key in ("score", "confidence"):
        expected_values = [getattr(row, key) for row in expected_rows]
        assert [row[key] for row in rows] == pytest.approx(expected_values, abs=SCORE_TOLERANCE)


@pytest.mark.parametrize("presets", [["en"], ["en_tiny"], ["en", "de"]], ids="+".join)
def test_suggestions_phrases_and_buffers_equal_pythons(run_helper, presets):
    keyboard = Keyboard(presets)
    for message in MESSAGES:
        keyboard.learn(message)
    keyboard.add_words(["Anne-Sophie Okoye, 2", "(HbA1c)", "C#"])
    keyboard.protect_word("nciht")
    for text in FORGOTTEN_TEXTS:
        keyboard.forget(text)
    updates = [
        *(["learn", message] for message in MESSAGES),
        ["addWords", ["Anne-Sophie Okoye, 2", "(HbA1c)", "C#"]],
        ["protectWord", "nciht"],
        *(["forget", text] for text in FORGOTTEN_TEXTS),
    ]
    queries = [call for text in TEXTS for call in (["suggest", text], ["completePhrase", text])]
    output = run_helper("callKeyboard", presets, updates + queries)

    assert output["buffers"] == encode_buffers(keyboard)
    results = output["results"][len(updates) :]
    assert any(results[1::2])
    for text, rows, phrase in zip(TEXTS, results[::2], results[1::2], strict=True):
        assert_rows_equal(rows, keyboard.suggest(text, NUM_SUGGESTIONS))
        expected_phrase = keyboard.complete_phrase(text)
        assert_rows_equal([phrase] if phrase else [], [expected_phrase] if expected_phrase else [])


@pytest.mark.parametrize(("presets", "layout_name"), [(["en"], "azerty"), (["fr", "en"], None)])
def test_touch_points_and_layouts_equal_pythons(run_helper, presets, layout_name):
    keyboard = Keyboard(presets, layout=layout_name)
    options = {"layout": load_layout(layout_name)} if layout_name else {}
    text, points = "I think he zas", [None, (1.1, 0.9), (0.5, 0.6), (1.6, 1.4)]
    output = run_helper("callKeyboard", presets, [["suggest", text, points]], options)
    expected_rows = keyboard.suggest(text, NUM_SUGGESTIONS, touch_points=points)
    assert expected_rows != keyboard.suggest(text, NUM_SUGGESTIONS)
    assert_rows_equal(output["results"][0], expected_rows)


def test_start_counts_utf16_units(run_helper):
    text = "😀 to the beautif\U0001d42el"  # The emoji and the bold letter are two units each.
    [rows] = run_helper("callKeyboard", ["en"], [["suggest", text]])["results"]
    assert (rows[0]["word"], rows[0]["replace"], rows[0]["start"]) == ("beautiful", 9, 10)


def test_word_boundaries_equal_pythons(run_helper):
    generator = random.Random(0)
    pieces = [*"ab  \n.@'-你好。，ก\u0e31\u0301\u200b😀𠀀", "://"]
    pairs = [
        ["".join(generator.choices(pieces, k=generator.randrange(7))) for _ in range(2)]
        for _ in range(500)
    ]
    for (before, inserted), result in zip(
        pairs, run_helper("findWordBoundaries", pairs), strict=True
    ):
        text = before + inserted
        prefixes = [text[:end] for end in find_word_ends(text, len(before))]
        assert result == [prefixes, text[find_last_chunk_start(text) :], list_words(text)], text


def test_invalid_arguments_are_reported_and_change_nothing(run_helper):
    calls = {
        "text must be a string": ["suggest", None],
        "touchPoints must be an [x, y] pair": ["suggest", "a", [[1]]],
        "minConfidence must be from 0 to 1, but is 2": ["completePhrase", "a", 2],
        "words must be an array": ["addWords", "Zuriel"],
        "at most 24 code points": ["addWords", ["Zuriel", "x" * 200]],
    }
    output = run_helper("callKeyboard", ["en"], list(calls.values()))
    for expected_message, message in zip(calls, output["results"], strict=True):
        assert expected_message in message
    assert output["buffers"] == [None, None]


def test_a_password_input_is_not_corrected_or_learned(run_helper):
    assert run_helper("typeIntoInput", "password", "I saw teh c") == {
        "text": "I saw teh c",
        "suggestionCount": 0,
        "buffers": [None, None],
    }
    result = run_helper("typeIntoInput", "text", "I saw teh c")
    assert (result["text"], result["suggestionCount"]) == ("I saw the c", NUM_SUGGESTIONS)
    assert result["buffers"][0]


def test_an_outdated_suggestion_is_ignored(run_helper):
    assert run_helper("acceptOutdatedSuggestion") == "Thank you very mu"


@pytest.mark.parametrize("signature_name", ["suggest", "suggest_personal"])
def test_the_signatures_that_the_module_skips_also_run(run_helper, signature_name):
    # LiteRT.js returns zeros, and no error, if a change to the graph makes an output dynamic.
    for text in ("Thank you very ", "Thank you very mu"):
        assert run_helper("getFirstWord", signature_name, text) == "much"
