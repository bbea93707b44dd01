"""Punctuation, capitals and scripts, in files whose vocabulary is learned from a few lines."""

import unicodedata

import pytest
import tensorflow as tf
from keyboards import build_unigram_network, get_suggested_words

from keras_nplm import Keyboard, Tokenizer, Vocabulary
from keras_nplm.engine.clusters import get_character_table
from keras_nplm.engine.parsing import parse_input
from keras_nplm.engine.token_lookup import TokenLookup
from keras_nplm.exporting.tflite import convert_to_tflite
from keras_nplm.models.bundle import ModelBundle
from keras_nplm.runtime.contract import TEXT_LENGTH, Flag
from keras_nplm.text.characters import encode_code_points
from keras_nplm.text.word_lists import add_lexicon_words

TEXT = """\
The cats vs. dogs game is on, she said, and I thank you very much.
The NASA team is in the USA, so I ask Dr. Smith.
Ask Smith, or Dr. Smith, or Dr. Jones.
Es ist am 3. oder morgen, und vielen Dank, sagt eine E-Mail.
Un rendez-vous pour le week-end, peut-être un po' tard, un po'.
Il peut voir le nouveau film.
'Zuri sings', she said.
안녕하세요 감사합니다 괜찮아요 값이 닭고기 달걀
tôi muốn Việt vui
ขอบคุณ คน ที่ ที่ ทิ้ ກີ່ ກິ້
شكرا שלום לחו"ל צ׳יפס ארה״ב בית־ספר می‌خواهم
Hij wil naar IJsselmeer. IJsje is lekker.
's Avonds is het koud.
"""


def export_keyboard(vocabulary):
    bundle = ModelBundle(build_unigram_network(vocabulary), vocabulary)
    return Keyboard(convert_to_tflite(bundle, signature_names=()))


def learn_vocabulary(text, language):
    return Vocabulary.from_text(lines=text.splitlines() * 3, tokenizer=Tokenizer(language))


@pytest.fixture(scope="module")
def keyboard():
    vocabulary = learn_vocabulary(TEXT, "nl")
    terms = dict.fromkeys(["HbA1c", "COVID-19", "mg/dL", "Mecklenburg-Vorpommern"], 1)
    vocabulary = add_lexicon_words(vocabulary, terms)
    return export_keyboard(Vocabulary.from_json(vocabulary.to_json()))


@pytest.fixture(scope="module")
def greek_keyboard():
    text = "Τι κάνεις; Καλημέρα, ευχαριστώ για το ταΐζω, λέει ἄν ἃν."
    return export_keyboard(learn_vocabulary(text, "und"))


def get_best_word(keyboard, text):
    [word] = get_suggested_words(keyboard, text, 1)
    return word


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("cats vs. do", "dogs"),
        ("cats VS.   do", "dogs"),
        ("cats vs. Do", "Dogs"),
        ("cats. do", "Dogs"),
        ("cats vs! do", "Dogs"),
        ("cats vs.\ndo", "Dogs"),
        ("ask Dr. ga", "game"),
        ("ask jon", "Jones"),
        ("e.g. ga", "game"),
        ("z.B. morg", "morgen"),
        ("see example.com. ga", "Game"),
        ("am 3. od", "oder"),
        ("im Jahr 1990. od", "Oder"),
        ("well... sh", "she"),
        ('"Are you there?" sh', "she"),
        ("‘Stop!’ sh", "she"),
        ("« Oui ? » sh", "she"),
        ('"Go." sh', "She"),
        ('"Why?" "sh', "She"),
        ("Why? sh", "She"),
    ],
)
def test_a_dot_that_ends_no_sentence(keyboard, text, expected):
    assert get_best_word(keyboard, text) == expected


@pytest.mark.parametrize(
    ("text", "is_uppercase"),
    [
        *((text, True) for text in ["THANK YOU VERY ", "WE GO ", "THANK YOU. ", "Hi. WHAT "]),
        *((text, True) for text in ["it is REALLY GOOD ", "VIELEN D", "HOW C", "SPASIBO, "]),
        *((text, False) for text in ["I ", "OK I ", "NASA ", "NASA, ", "USA T", "in the UK. "]),
        *((text, False) for text in ["it is REALLY ", "THANK YOU\n", "THANK YOU v", "MP3 "]),
    ],
)
def test_capitals_throughout(keyboard, text, is_uppercase):
    words = [word for word in get_suggested_words(keyboard, text, 8) if len(word) > 1]
    assert words[0].isupper() == is_uppercase


@pytest.mark.parametrize(
    ("text", "expected", "result"),
    [
        ("VIELEN D", "DANK", "VIELEN DANK "),
        ("un rend", "rendez-vous", "un rendez-vous "),
        ("un rendez-v", "rendez-vous", "un rendez-vous "),
        ("Bon wee", "week-end", "Bon week-end "),
        ("Wee", "Week-end", "Week-end "),
        ("eine E-M", "E-Mail", "eine E-Mail "),
        ("in (Mecklenburg-", "Mecklenburg-Vorpommern", "in (Mecklenburg-Vorpommern "),
        ("un film-nou", "nouveau", "un film-nouveau "),
        ("the-mo", "morgen", "the-morgen "),
        ("my HbA1", "HbA1c", "my HbA1c "),
        ("the nas", "NASA", "the NASA "),
        ("eine e-m", "E-Mail", "eine E-Mail "),
        ("COVID-1", "COVID-19", "COVID-19 "),
        ("5 mg/d", "mg/dL", "5 mg/dL "),
        ("un p", "po'", "un po' "),
        ("안녀", "안녕하세요", "안녕하세요 "),
        ("감ㅅ", "감사합니다", "감사합니다 "),
        ("안녕핫", "안녕하세요", "안녕하세요 "),
        ("네 고", "괜찮아요", "네 괜찮아요 "),
        ("갑", "값이", "값이 "),
        ("닭ㄱ", "닭고기", "닭고기 "),
        ("닭", "달걀", "달걀 "),
        ("tôi muô", "muốn", "tôi muốn "),
        (unicodedata.normalize("NFD", "Viê"), "Việt", "Việt "),
        ("ขอบค", "คุ", "ขอบคุ"),
        ("ที", "ที่", "ที่"),
        ("ทิ", "ทิ้", "ทิ้"),
        ("ກິ", "ກິ້", "ກິ້"),
        ("شُكْر", "شكرا", "شكرا "),
        ("שָׁלו", "שלום", "שלום "),
        ("לחו", 'לחו"ל', 'לחו"ל '),
        ('לחו"', 'לחו"ל', 'לחו"ל '),
        ('ארה"', "ארה״ב", "ארה״ב "),
        ("בית-ס", "בית־ספר", "בית־ספר "),
        ("צ", "צ׳יפס", "צ׳יפס "),
        ("צ'י", "צ׳יפס", "צ׳יפס "),
        ("میخ", "می‌خواهم", "می‌خواهم "),
        ("Ik ben moe. ij", "IJsje", "Ik ben moe. IJsje "),
        ("een ij", "ijsje", "een ijsje "),
        ("naar IJ", "IJsselmeer", "naar IJsselmeer "),
        ("naar IJS", "IJSJE", "naar IJSJE "),
        ("Het is 's av", "avonds", "Het is 's avonds "),
        ("Ja. 's av", "Avonds", "Ja. 's Avonds "),
    ],
)
def test_a_word_is_offered_whole(keyboard, text, expected, result):
    assert (expected, result) in [(row.word, row.apply(text)) for row in keyboard.suggest(text)]


@pytest.mark.parametrize("text", ["bob@HbA1", "xHbA1", "HbA2", "감ㅋㅋㅋ"])
def test_no_word_fits(keyboard, text):
    assert keyboard.suggest(text) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Il viendra peutetre", ["peut-être"]),
        ("le weekend", ["week-end"]),
        ("tôi muôn", ["muốn"]),
        ("میخواهم", ["می‌خواهم"]),
        ("شُكْرًا", []),
        ("שָׁלו", []),
        ("un po'", []),
        ("le week-en", []),
        ("le week", []),
        ("le filmé", []),
        ("le fìlm", []),
    ],
)
def test_a_space_restores_only_what_was_omitted(keyboard, text, expected):
    assert [row.word for row in keyboard.suggest(text) if row.flags & Flag.AUTOCORRECT] == expected


@pytest.mark.parametrize("text", ["안녀", "안녕핫", "muô", "شُكْر"])
def test_an_unfinished_or_pointed_letter_is_no_error(keyboard, text):
    assert keyboard.suggest(text)[0].flags & ~Flag.AUTOCORRECT == Flag.SPACE_FOLLOWS


def test_an_empty_prefix_offers_a_whole_word_in_place_of_its_first_token():
    lexicon = {"week-end": 9, "צ׳יפס": 9, "peut-être": 3}
    vocabulary = Vocabulary({"week": 10, "צ": 9, "peut": 8, "end": 7}, lexicon=lexicon)
    keyboard = export_keyboard(vocabulary)
    assert get_suggested_words(keyboard, "bon ") == ["week-end", "צ׳יפס", "peut"]
    assert get_suggested_words(keyboard, "bon wee", 2) == ["week-end", "week"]
    assert [row.apply("bon week-") for row in keyboard.suggest("bon week-")] == ["bon week-end "]
    assert not any(" " in word for word in get_suggested_words(keyboard, "bon weekend", 8))


def test_a_pointed_word_is_known_as_context():
    vocabulary = Vocabulary({"شكرا": 3, "שלום": 2, "שָׁם": 1, "שם": 1})
    text = encode_code_points("شُكْرًا שָׁלוֹם שָׁם ".rjust(TEXT_LENGTH, "\0"))
    context, _ = parse_input(tf.constant(text), get_character_table(vocabulary.tokenizer), 3)
    ids = TokenLookup(vocabulary).build_context(context, 3, across_lines=False)
    assert [vocabulary.words[token_id] for token_id in ids] == ["شكرا", "שלום", "שָׁם"]


def test_a_marked_character_competes_with_the_next_one(keyboard):
    # "ค" and "คุ" have equal counts, so each continues the text with probability 0.5.
    marked, following = keyboard.suggest("ขอบค", 2)
    assert marked.score == pytest.approx(-0.693, abs=0.02)
    assert following.score == pytest.approx(keyboard.suggest("ขอบ")[0].score - 0.693, abs=0.02)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ΚΑΛΗΜ", "ΚΑΛΗΜΕΡΑ"),
        ("ΤΑΙΖ", "ΤΑΪΖΩ"),
        ("Τι κάνεις; καλημ", "Καλημέρα"),
        ("Τι κάνεις\u037e καλημ", "Καλημέρα"),
        ("ναι, καλημ", "καλημέρα"),
        ("ναι ἃ", "ἃν"),
        ("ναι ἄ", "ἄν"),
    ],
)
def test_greek(greek_keyboard, text, expected):
    assert get_best_word(greek_keyboard, text) == expected


def test_greek_capitals_without_accents_need_no_correction(greek_keyboard):
    assert greek_keyboard.suggest("ΚΑΛΗΜΕΡΑ")[0].flags == Flag.SPACE_FOLLOWS | Flag.EQUALS_TYPED


@pytest.mark.parametrize("typed", ["καλιμέρα", "καλμηέρα", "καλημερα", "καλμέρα"])
def test_edits_are_corrected_in_a_script_without_a_layout(greek_keyboard, typed):
    suggestion = greek_keyboard.suggest(f"ναι {typed}")[0]
    assert (suggestion.word, Flag.AUTOCORRECT in Flag(suggestion.flags)) == ("καλημέρα", True)
