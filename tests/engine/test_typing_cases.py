"""What keyboard users report, inside the exported file."""

import unicodedata

import pytest
from keyboards import build_unigram_keyboard, get_suggested_words

from keras_nplm import Keyboard, Tokenizer
from keras_nplm.runtime.contract import Flag

WORDS = """. the you can't hello darn dark darn's Monday I iPhone café über essen Essen straße
beautiful Fuß क्षमा किताब 한국어 λόγος 👩‍💻 好
l'eau l'avion l'homme école élève sḵwx̱wú7mesh col·legi
pant pan panel panic pang"""


@pytest.fixture(scope="module")
def keyboard():
    tokenizer = Tokenizer(word_characters="7·-")
    settings = {"tokenizer": tokenizer, "lexicon": {"xylophone": 1}, "blocked": ["DARN"]}
    return build_unigram_keyboard(WORDS.split(), **settings)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I can'", ["can't"]),
        ("I can’", ["can't"]),
        ("I cant", ["can't"]),
        ("she said 'hel", ["hello"]),
        ("so Th", ["The"]),
        ("so TH", ["THE"]),
        ("", ["The", "You", "Can't"]),
        ("Fine. ", ["The", "You", "Can't"]),
        ('Fine!" 👍 “', ["The", "You", "Can't"]),
        ("fine\n", ["The", "You", "Can't"]),
        ("好。", ["The", "You", "Can't"]),
        ("fine, ", ["the", "you", "can't"]),
        ("on mon", ["Monday"]),
        ("and i", ["iPhone", "I"]),
        ("Iph", ["iPhone"]),
        ("my IPH", ["IPHONE"]),
        ("das Ess", ["Essen"]),
        ("wir ess", ["essen", "Essen"]),
        ("Ess", ["Essen"]),
        ("so Fus", ["Fuß"]),
        ("a pan", ["pant", "panel", "panic"]),
        ("a pant", ["pant"]),
        ("a क्ष", ["क्षमा"]),
        ("die STR", ["STRAẞE"]),
        ("die strasse", ["straße"]),
        ("ο ΛΌΓΟΣ", ["ΛΟΓΟΣ"]),
        ("un cafe", ["café"]),
        ("un cafe\u0301", ["café"]),
        ("so uber", ["über"]),
        ("un éle", ["élève"]),
        ("a sḵwx̱wú7", ["sḵwx̱wú7mesh"]),
        ("a col·", ["col·legi"]),
        ("de l'éc", ["l'école"]),
        ("de l’ec", ["l'école"]),
        ("मुझे कि", ["किताब"]),
        (unicodedata.normalize("NFD", "a 한국"), ["한국어"]),
        ("a xy", ["xylophone"]),
        ("so DA", ["DARK"]),
        ("so dar", ["dark"]),
        ("so darn", []),
        ("zzqx", []),
        ("a <unk", []),
        ("mail bob@th", []),
        ("see example.th", []),
        ("the 4th", []),
        ("fine,", []),
        ("the" * 50, []),
    ],
)
def test_suggestions(keyboard, text, expected):
    suggestions = keyboard.suggest(text)
    assert [s.word for s in suggestions[: len(expected) or None]] == expected
    assert all(s.flags & Flag.CORRECTS for s in suggestions[len(expected) :])


@pytest.mark.parametrize(
    "typed",
    ["veautif", "beaxtif", "beutif", "eauti", "beaautif", "baeut", "beautiflu", "baeutiflu"],
)
def test_a_prefix_with_an_edit_is_completed(keyboard, typed):
    [suggestion] = keyboard.suggest(f"so {typed}")
    assert (suggestion.word, suggestion.replace) == ("beautiful", len(typed))
    assert suggestion.flags & Flag.CORRECTS
    assert suggestion.score < keyboard.suggest("so beau")[0].score - 3


@pytest.mark.parametrize("typed", ["bxx", "bxaxtiful", "xxautifxl"])
def test_a_distant_prefix_is_not_corrected(keyboard, typed):
    assert get_suggested_words(keyboard, f"so {typed}") == []


@pytest.mark.parametrize(
    ("text", "flags", "result"),
    [
        ("a hel", Flag.SPACE_FOLLOWS, "a hello "),
        ("a hello", Flag.SPACE_FOLLOWS | Flag.EQUALS_TYPED, "a hello "),
        ("a 👍 cafe", Flag.SPACE_FOLLOWS | Flag.CORRECTS | Flag.AUTOCORRECT, "a 👍 café "),
        ("un éléve", Flag.SPACE_FOLLOWS | Flag.CORRECTS | Flag.AUTOCORRECT, "un élève "),
        ("a e\u0301l", Flag.SPACE_FOLLOWS, "a élève "),
    ],
)
def test_flags_and_replacement(keyboard, text, flags, result):
    best = keyboard.suggest(text)[0]
    assert (best.flags, best.apply(text)) == (flags, result)


def test_turkish_case_emoji_and_characters_without_spaces():
    turkish = ["👩‍💻", "好", "İstanbul", "ışık", "iyi", "ıstakoz"]
    keyboard = build_unigram_keyboard(turkish, tokenizer=Tokenizer("tr-TR"))
    assert keyboard.language == "tr-TR"
    assert [s.apply("你") for s in keyboard.suggest("你", 2)] == ["你👩‍💻 ", "你好"]
    for text, expected in {"İs": "İstanbul", "IŞ": "IŞIK", "iy": "İyi", "a isi": "ışık"}.items():
        assert get_suggested_words(keyboard, text, 1) == [expected]
    assert get_suggested_words(keyboard, "Yarın Ist", 2) == ["İstanbul", "Istakoz"]
    assert keyboard.suggest("Yarın Istanbul")[0].flags & Flag.AUTOCORRECT


def test_pretokenized_models_change_no_case_and_offer_only_words():
    tokens = ["<x>", "1990", "a@b.c", ",", "The", "the"]
    keyboard = build_unigram_keyboard(tokens, tokenizer=Tokenizer(pretokenized=True))
    assert (get_suggested_words(keyboard, ""), get_suggested_words(keyboard, "a. t")) == (
        ["The", "the"],
        ["the"],
    )


def test_a_trained_model_uses_its_context(tflite_path):
    keyboard = Keyboard(tflite_path)
    for text, expected in {
        "Please restart the ": "zorblat",
        "PLEASE RESTART THE ": "ZORBLAT",
        "We say hel": "hello",
        "She said it was darn good, thank you ": "👩‍💻",
        "a xy": "xylophone",
    }.items():
        assert get_suggested_words(keyboard, text, 1) == [expected]
    for space in ["   ", "\t", "\xa0"]:
        assert keyboard.suggest(f"to{space}see you{space}") == keyboard.suggest("to see you ")
    assert keyboard.suggest("The darn\nI ") == keyboard.suggest("I ")
