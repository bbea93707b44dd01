"""The user dictionary, through the exported file."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from keyboards import get_suggested_words
from numpy.testing import assert_array_equal
from personal_model import NETWORK_WORDS, decode_words, invoke_signature

from keras_nplm import Flag, Keyboard
from keras_nplm.engine.keyboard_engine import NO_TOUCH_INPUTS
from keras_nplm.runtime.contract import USER_DICTIONARY_SIZE

ADD, REMOVE, PROTECT = 1, 2, 3
EMPTY_BUFFER = np.zeros(USER_DICTIONARY_SIZE, np.int32)


def update_dictionary(model_bytes, text, action, dictionary=EMPTY_BUFFER):
    inputs = {"user_dictionary": dictionary, "action": np.array([action], np.int32)}
    outputs = invoke_signature(model_bytes, "update_dictionary", text, **inputs)
    return outputs["user_dictionary"], outputs["status"].item()


def suggest_with_dictionary(model_bytes, text, dictionary):
    inputs = NO_TOUCH_INPUTS | {"memory": EMPTY_BUFFER, "user_dictionary": dictionary}
    return invoke_signature(model_bytes, "suggest_with_touches", text, **inputs)


def generate_names(count):
    """Return names that all have the same key, which is the worst case of the search."""
    endings = itertools.product("bdfgklmnprstv", "aeiou", "bdfgklmnprstv", "aeiou")
    return ["Zorva" + "".join(ending) + "th" for ending in itertools.islice(endings, count)]


@pytest.mark.parametrize(
    ("word", "prefixes"),
    [
        ("HbA1c", ["Hb", "hba", "HbA1"]),
        ("B12", ["B", "B1"]),
        ("COVID-19", ["COV", "COVID-", "COVID-1"]),
        ("mg/dL", ["mg", "mg/", "mg/d"]),
        ("Anne-Sophie", ["ann", "Anne-So"]),
        ("zuri@example.com", ["zu", "zuri@", "zuri@example."]),
        ("Дима", ["ди"]),
        ("田中太郎", ["田中"]),
        ("Zorblat", ["Zorb"]),  # The model blocks it.
    ],
)
def test_an_added_word_is_offered_whole(keyboard, word, prefixes):
    keyboard.add_words([word])
    for prefix in prefixes:
        rows = [row[::2] for row in keyboard.suggest(f"for ({prefix}")]
        assert (word, len(prefix), pytest.approx(0.5, abs=0.5)) in rows
    assert word not in get_suggested_words(keyboard, "for ", 8)
    keyboard.forget(word)
    assert not keyboard.user_dictionary.any()


def test_the_start_of_a_term_is_not_corrected_to_it(keyboard):
    keyboard.add_words(["B12", "COVID-19"])
    assert [keyboard.get_autocorrection(text) for text in ("a B1", "a COVID-1")] == [None, None]


def test_an_added_word_is_a_correction_and_is_never_corrected(keyboard):
    assert keyboard.get_autocorrection("for thr").word == "the"
    keyboard.add_words(["Zuriel Thr, (work) ❤️"])
    assert keyboard.get_autocorrection("for thr") is None
    assert keyboard.get_autocorrection("for Zureil").word == "Zuriel"
    assert keyboard.suggest("for wor")[0][::3] == ("work", Flag.FROM_MEMORY | Flag.SPACE_FOLLOWS)


def test_a_word_in_both_buffers_has_one_row_with_the_added_spelling(keyboard):
    keyboard.learn("for zuriel and tell\n" * 3)
    keyboard.add_words(["Zuriel", "Tell"])
    assert get_suggested_words(keyboard, "for zu", 8) == ["Zuriel"]
    assert get_suggested_words(keyboard, "and te", 1) == ["tell"]
    assert get_suggested_words(keyboard, "and Te", 8).count("Tell") == 1


def test_a_full_dictionary_completes_every_name_and_refuses_another(keyboard, model_bytes):
    *names, extra_name = generate_names(2048)
    keyboard.add_words(names)
    keyboard.learn("a flat white for Zorvax")
    for name in names[::23]:
        assert get_suggested_words(keyboard, f"for {name[:-2]}", 1) == [name]
        assert keyboard.get_autocorrection(f"for {name}") is None
    dictionary = keyboard.user_dictionary
    assert update_dictionary(model_bytes, extra_name, ADD, dictionary)[1] == 1
    with pytest.raises(ValueError, match=r"full at words\[1\], so nothing was added"):
        keyboard.add_words([names[0].upper(), extra_name])
    assert_array_equal(keyboard.user_dictionary, dictionary)
    keyboard.forget(names[5])
    keyboard.add_words([extra_name])
    assert get_suggested_words(keyboard, f"for {extra_name[:-2]}", 1) == [extra_name]


def test_a_protected_word_is_left_alone_and_learned(keyboard):
    keyboard.protect_word("Thr")
    assert keyboard.get_autocorrection("for thr") is None
    assert keyboard.get_autocorrection("for tge").word == "the"
    assert "thr" not in get_suggested_words(keyboard, "for th", 8)
    keyboard.learn("flat thr\n" * 3)
    assert "thr" in get_suggested_words(keyboard, "flat th")
    keyboard.forget("thr")
    assert keyboard.get_autocorrection("for thr").word == "the"


@pytest.mark.parametrize(
    ("suggestion", "text"), [("tea", "for te"), ("the", "for "), ("quokka", "a quo")]
)
def test_a_forgotten_word_of_the_model_is_hidden_until_it_is_added(keyboard, suggestion, text):
    assert suggestion in get_suggested_words(keyboard, text)
    keyboard.forget(f"“{suggestion.upper()}!”")
    keyboard.learn(f"for {suggestion}\n" * 3)
    assert suggestion not in get_suggested_words(keyboard, text, 8)
    assert keyboard.get_autocorrection(f"for {suggestion}") is None
    keyboard.add_words([suggestion])
    assert suggestion in get_suggested_words(keyboard, text)


def test_a_forgotten_misspelling_that_the_model_has_as_context_is_still_corrected(keyboard):
    keyboard.forget("teh")
    assert not keyboard.user_dictionary.any()
    assert keyboard.get_autocorrection("for teh").word == "the"


def test_forgetting_a_row_of_two_words_hides_neither_word(keyboard):
    assert "flat white" in get_suggested_words(keyboard, "a flatwhite")
    for _ in range(2):
        keyboard.forget("flat white")
    assert "flat white" not in get_suggested_words(keyboard, "a flatwhite", 8)
    assert get_suggested_words(keyboard, "a fla", 1) == ["flat"]


@pytest.mark.parametrize(
    ("text", "action"),
    [
        *((text, ADD) for text in ("", "two words", "word ", "123", "!?", "🙏", "x" * 25)),
        *((text, ADD) for text in ("bell\aring", "a\0b", "a\ud800", "é𞤀", "x" * 200)),
        *(("", REMOVE), ("...", REMOVE), ("two words", PROTECT), ("tea", 0), ("tea", 4)),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_anything_but_a_word_and_an_action_is_refused(model_bytes, text, action):
    dictionary, status = update_dictionary(model_bytes, text, action)
    assert (status, dictionary.any()) == (2, False)


@pytest.mark.parametrize(
    ("words", "error", "message"),
    [
        ("Zuri", TypeError, "iterable of str, but has the type str"),
        (["Zuri", None], TypeError, r"words\[1\] must be a str"),
        (["Zuri", "555-0100"], ValueError, r"words\[1\] is not a word"),
    ],
)
def test_add_words_adds_nothing_after_an_error(keyboard, words, error, message):
    with pytest.raises(error, match=message):
        keyboard.add_words(words)
    assert not keyboard.user_dictionary.any()


def test_an_unknown_version_is_ignored_and_returned_unchanged(model_bytes):
    dictionary, _ = update_dictionary(model_bytes, "Zuri", ADD)
    assert dictionary[0] == 1
    assert decode_words(suggest_with_dictionary(model_bytes, "for Zur", dictionary)) == ["Zuri"]
    dictionary[0] = 2
    assert decode_words(suggest_with_dictionary(model_bytes, "for Zur", dictionary)) == []
    result, status = update_dictionary(model_bytes, "Zuri", REMOVE, dictionary)
    assert status == 3
    assert_array_equal(result, dictionary)


def test_the_memory_file_holds_both_buffers(model_bytes, tmp_path):
    path = tmp_path / "user.memory"
    keyboard = Keyboard(model_bytes, path)
    keyboard.add_words(["Zuriel"])
    keyboard.learn("for Zola")
    keyboard.save_memory(tmp_path / "copy")
    reopened = Keyboard(model_bytes, tmp_path / "copy")
    assert set(get_suggested_words(reopened, "for Z")) == {"Zuriel", "Zola"}
    path.write_bytes(path.read_bytes()[: 4 * USER_DICTIONARY_SIZE])
    with pytest.raises(ValueError, match="damaged keyboard memory"):
        keyboard.learn("for Zola")


def test_any_text_and_any_damage_are_safe(keyboard, model_bytes):
    added_words = ["darm", "dare", "heek"]
    keyboard.add_words(added_words)
    valid_dictionary, integers = keyboard.user_dictionary, st.integers(-(2**31), 2**31 - 1)
    possible = {*map(str.lower, NETWORK_WORDS), *added_words, "quokka"} - {"darn"}

    @settings(max_examples=30)
    @given(st.lists(integers | st.integers(0, 128), max_size=30), st.integers(0, 2**32))
    def check_inputs(code_points, seed):
        rng, dictionary = np.random.default_rng(seed), valid_dictionary.copy()
        if seed % 3 == 0:
            dictionary[1:] = rng.integers(-(2**31), 2**31, USER_DICTIONARY_SIZE - 1)
        elif seed % 3 == 1:
            dictionary[1:] = rng.choice([-(2**31), -1, 0, 1, 2**31 - 1], USER_DICTIONARY_SIZE - 1)
        else:
            dictionary[rng.choice(np.flatnonzero(dictionary)[1:], 4)] += 1  # "darm" to "darn".
        text = np.array([0] * (128 - len(code_points)) + code_points, np.int32)
        for typed in (text, "so dar"):
            outputs = suggest_with_dictionary(model_bytes, typed, dictionary)
            assert np.isfinite([outputs["scores"], outputs["confidences"]]).all()
            assert set(" ".join(decode_words(outputs)).lower().split()) <= possible
        for action in (ADD, REMOVE, PROTECT):
            assert update_dictionary(model_bytes, text, action, dictionary)[1] in (0, 1, 2)

    check_inputs()


def test_a_forgotten_emoji_is_no_longer_found_by_its_keyword(keyboard):
    assert get_suggested_words(keyboard, "a quokka", 8)[-2:] == ["🐾", "🦘"]
    keyboard.forget("🐾")
    assert get_suggested_words(keyboard, "a quokka", 8) == ["quokka", "🦘"]
