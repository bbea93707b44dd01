"""Several languages on one keyboard."""

import math
import pickle

import pytest

from keras_nplm import Flag, Keyboard
from keras_nplm.runtime.language_mixture import ModelResult, mix_suggestions
from keras_nplm.runtime.suggestion import Suggestion


@pytest.fixture(scope="module")
def shared_keyboard():
    return Keyboard(["en", "de"])


@pytest.fixture
def keyboard(shared_keyboard):
    yield shared_keyboard
    shared_keyboard.clear_memory()


def build_result(likelihoods, *rows):
    rows = [Suggestion(word, math.log(p), 1, flags, c) for word, p, flags, c in rows]
    return ModelResult(rows, [*map(math.log, likelihoods)])


def test_the_mixture_matches_a_manual_calculation():
    # The priors are 0.95 * (0.75, 0.25) + 0.025, and the typed letters favor the second 2 to 1.
    first = build_result([0.3, 0.1, 0.01], ("a", 0.4, 17, 0.5), ("b", 0.2, 1, 0.25))
    second = build_result([0.1, 0.2, 0.5], ("b", 0.8, 1, 0.9))
    weight = 0.7375 / (0.7375 + 2 * 0.2625)
    rows = mix_suggestions([first, second])
    assert [(row.word, row.flags) for row in rows] == [("b", 1), ("a", 1)]
    assert [math.exp(row.score) for row in rows] == pytest.approx([0.3575, 0.295])
    assert rows[0].confidence == pytest.approx(weight * 0.25 + (1 - weight) * 0.9)


def test_an_autocorrection_is_visible_and_an_emoji_is_not():
    first = build_result([0.9, 0.1, 1e-9], *[(word, 0.2, 1, 0.1) for word in "abcdefgh"])
    second = build_result([0.1, 0.1, 0.5], ("x", 0.01, 19, 0.5), ("🍕", 0.9, 33, 0.0))
    rows = mix_suggestions([first, second])
    assert [row.word for row in rows] == [*"abxcdef", "🍕"]
    assert rows[1].score >= rows[2].score >= rows[3].score


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Thank you very ", "much"),
        ("Ich weiß es ", "nicht"),
        ("That is not a prob", "problem"),
        ("Das ist kein Prob", "Problem"),
        ("See you tomorrow. Ich habe keine Ahn", "Ahnung"),
        ("I would like some Käsek", "Käsekuchen"),
    ],
)
def test_the_recent_words_select_the_language(keyboard, text, expected):
    assert keyboard.suggest(text)[0].word == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I saw teh", "the"),
        ("du udn", "und"),
        ("I think that is nicht", None),
        ("Das ist wirklich awesome", None),
        ("Das ist ein fucker", None),
    ],
)
def test_a_word_of_either_language_is_not_corrected(keyboard, text, expected):
    correction = keyboard.get_autocorrection(text)
    assert (correction and correction.word) == expected


def test_one_memory_serves_both_languages(keyboard):
    keyboard.learn("Ich trinke Kaffee mit Zuriel, nur mit Zuriel. You fucker, you fucker")
    assert keyboard.suggest("I will ask Zurie")[0].word == "Zuriel"
    assert not [row for row in keyboard.suggest("Du fucke", 8) if row.flags & Flag.FROM_MEMORY]
    assert pickle.loads(pickle.dumps(keyboard)).suggest("Frag Zurie")[0].word == "Zuriel"


def test_a_phrase_is_in_the_likeliest_language(keyboard):
    assert keyboard.complete_phrase("Thank you v").word == "very much"
    assert keyboard.complete_phrase("Vielen Da").word.startswith("Dank")


def test_every_language_corrects_from_the_first_layout(keyboard):
    def get_confidence(keyboard):
        rows = keyboard.suggest("Ich habe keine Aeit", 8)
        return next(row.confidence for row in rows if row.word == "Zeit")

    # "z" is beside "a" on QWERTY, and far from it on QWERTZ.
    on_qwerty, on_qwertz = (Keyboard(["en", "de"], layout=name) for name in ("qwerty", "qwertz"))
    assert get_confidence(keyboard) == pytest.approx(get_confidence(on_qwerty), abs=1e-3)
    assert get_confidence(keyboard) > get_confidence(on_qwertz) + 0.01


def test_unusable_model_lists_are_refused(model_path):
    for models in ([], ["en"] * 4):
        with pytest.raises(ValueError, match="number of models must be an integer from 1 to 3"):
            Keyboard(models)
    with pytest.raises(ValueError, match="cannot be mixed with another model"):
        Keyboard(["en", model_path])
