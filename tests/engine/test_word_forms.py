"""Possessives, elided forms and compounds that no table lists, and terms from a lexicon."""

import pytest
from keyboards import build_unigram_keyboard, get_suggested_words

from keras_nplm import Tokenizer, Vocabulary
from keras_nplm.lexicon.compounds import learn_compound_parts
from keras_nplm.lexicon.elision import learn_elision_parts
from keras_nplm.lexicon.entries import list_entries
from keras_nplm.lexicon.possessives import find_incompatible_letters, learn_apostrophe_suffixes
from keras_nplm.text.word_lists import read_lexicon

POSSESSIVES = "dog dog's cat cat's bird bird's landlord iPhone Zoë darn boss"
COMPOUNDS = (
    "Winter Sommer Regen Jacke Schuhe Mantel Geburtstag Kuchen Feier Dreck Schwein "
    "Sommerjacke Winterschuhe Regenmantel Sommerkuchen Geburtstagsfeier Geburtstagskuchen "
    "Geburtstagsjacke"
)
ELISIONS = "l'école l'arbre l'homme l'Orient école arbre homme ornithorynque Olivier andouille"
BLOCKED = ["darn", "boss's", "Dreckschwein", "l'andouille"]
TERMS = ["HbA1c", "B12", "COVID-19", "mg/dL"]


@pytest.fixture(scope="module")
def keyboard():
    words = f"{POSSESSIVES} {COMPOUNDS} {ELISIONS}".split()
    with pytest.MonkeyPatch.context() as monkeypatch:
        # A small model lists all its elided forms as entries, which would hide the generator.
        monkeypatch.setattr("keras_nplm.lexicon.entries.derive_elided_forms", lambda *_: {})
        return build_unigram_keyboard(
            words, lexicon=read_lexicon(TERMS, Tokenizer()), blocked=BLOCKED
        )


@pytest.mark.parametrize(
    ("text", "expected_word"),
    [
        ("the landlord'", "landlord's"),
        ("the landlord’s", "landlord's"),
        ("my iphone'", "iPhone's"),
        ("at Zoe\u0308'", "Zoë's"),
        ("THE LANDLORD'", "LANDLORD'S"),
        ("meine Winterja", "Winterjacke"),
        ("meine winterja", "Winterjacke"),
        ("ein Geburtstagsman", "Geburtstagsmantel"),
        ("de l'orni", "l'ornithorynque"),
        ("de l’oli", "l'Olivier"),
    ],
)
def test_a_form_of_known_words_is_offered(keyboard, text, expected_word):
    assert expected_word in get_suggested_words(keyboard, text)


@pytest.mark.parametrize(
    ("text", "unexpected_word"),
    [
        ("the landlord", "landlord's"),
        ("the zzqx'", "zzqx's"),
        ("the darn'", "darn's"),
        ("the boss'", "boss's"),
        ("du Dreckschw", "Dreckschwein"),
        ("de l'andou", "l'andouille"),
        ("de l'Wint", "l'Winter"),
        ("meine Wimterja", "Winterjacke"),
    ],
)
def test_a_blocked_or_mistyped_form_is_not_offered(keyboard, text, unexpected_word):
    assert unexpected_word not in get_suggested_words(keyboard, text, 8)


def test_a_form_is_never_a_correction_and_never_repeats_a_known_word(keyboard):
    assert keyboard.get_autocorrection("meine Winterjack") is None
    assert get_suggested_words(keyboard, "meine Sommerja", 8).count("Sommerjacke") == 1
    assert get_suggested_words(keyboard, "the dog'", 8).count("dog's") == 1


def test_words_without_forms_give_no_rules():
    counts = dict.fromkeys(
        ["we'll", "we", "O'Brien", "Brien", "understand", "under", "stand", "beautiful"], 2
    )
    vocabulary = Vocabulary(counts)
    entries = list_entries(vocabulary)
    assert learn_compound_parts(entries, vocabulary) is None
    assert learn_elision_parts(counts, vocabulary) is None
    assert learn_apostrophe_suffixes(entries) == {}


def test_plurals_take_no_possessive_suffix():
    stems = [f"{first}{second}t" for first in "bcdfghjklm" for second in "abcdefghijklmnopqrst"]
    words = [stem + suffix for stem in stems for suffix in ("", "s", "'s")]
    entries = list_entries(Vocabulary(dict.fromkeys(words, 2)))
    assert find_incompatible_letters(entries, ["'s"]) == {"s"}


@pytest.mark.parametrize(
    ("text", "expected_term"),
    [
        ("my HbA1", "HbA1c"),
        ("my hba", "HbA1c"),
        ("vitamin B1", "B12"),
        ("after COVID-", "COVID-19"),
        ("after COVID-1", "COVID-19"),
        ("in mg/", "mg/dL"),
        ("in mg/d", "mg/dL"),
    ],
)
def test_a_lexicon_term_with_digits_or_symbols_is_completed(keyboard, text, expected_term):
    rows = keyboard.suggest(text)
    completed_texts = [text[: len(text) - row.replace] + row.word for row in rows]
    assert f"{text.split()[0]} {expected_term}" in completed_texts
