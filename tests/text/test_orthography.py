"""What a vocabulary learns about hyphens, apostrophes and dots."""

import pytest

from keras_nplm import Tokenizer, Vocabulary
from keras_nplm.text.multi_token_words import count_multi_token_words


def learn_vocabulary(lines, language="und", **options):
    return Vocabulary.from_text(lines=lines, tokenizer=Tokenizer(language), **options)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("(rendez-vous), l’après-midi!", ["rendez-vous", "l'après-midi"]),
        ("un po' e col·legi", ["po'", "col·legi"]),
        ("she said 'see you' to a well-known man", ["well-known"]),
        ('לחו"ל צ׳יפס "שלום"', ['לחו"ל', "צ׳יפס"]),
        ("cafe\u0301-bar", ["café-bar"]),
        ("a - b, c--d, -e, f-", []),
        ("anne-sophie@example.com my-site.org/a-b 555-0100 B2-b pa$$-word 好-好", []),
    ],
)
def test_words_of_several_tokens_are_found_outside_private_chunks(line, expected):
    assert list(count_multi_token_words(line)) == expected


def test_a_hyphenated_word_is_stored_in_its_usual_spelling_without_an_id():
    lines = ["Peut-être à Saint-Malo.", "Il peut voir une E-Mail."] * 2
    vocabulary = learn_vocabulary(lines)
    assert vocabulary.lexicon == {"peut-être": 2, "Saint-Malo": 2, "E-Mail": 2}
    assert vocabulary.tokenizer.split("peut-être")[:-1] == ["peut", "-", "être"]


def test_a_hyphenated_word_passes_the_privacy_filter():
    lines = ["we meet Anne-Sophie", *["use xKqPz-aBc or one-two-three-four-five"] * 2]
    assert learn_vocabulary(lines).lexicon == {}
    assert "Anne-Sophie" in learn_vocabulary(lines, public_corpus=True).lexicon


def test_forms_with_a_productive_clitic_are_left_to_the_network():
    verbs = [first + second + "ez" for first in "bcdfg" for second in "aeiou"]
    lines = [f"{verb}-vous, vous {verb}" for verb in verbs] + ["un rendez-vous"] * 10
    assert learn_vocabulary(lines * 2).lexicon == {"rendez-vous": 20}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("Cats vs. dogs, etc., are fun. They play.", {"vs", "etc"}),
        ("Ask Dr. Smith, or Smith. He knows.", {"Dr"}),
        ("Er kommt am 3. oder 4. Mai, im Mai.", {"<number>"}),
        ("It was in 1990. The end was near, the end. I left.", set()),
        ("hello there. how are you there, and there", set()),
    ],
)
def test_abbreviations_are_learned_and_stored(line, expected):
    vocabulary = Vocabulary.from_json(learn_vocabulary([line] * 2).to_json())
    assert set(vocabulary.tokenizer.abbreviations) == expected


def test_an_abbreviation_that_occurs_once_is_not_stored():
    vocabulary = learn_vocabulary(["Take approx. two.", "Take two."], public_corpus=True)
    assert vocabulary.tokenizer.abbreviations == ()


@pytest.mark.parametrize("abbreviations", ["vs", [""], [1]])
def test_invalid_abbreviations_are_rejected(abbreviations):
    with pytest.raises(ValueError, match="abbreviations"):
        Tokenizer(abbreviations=abbreviations)


def test_a_long_word_is_an_abbreviation_only_if_it_nearly_always_has_its_dot():
    lines = ["We need approx. ten", "Use the hammer. then stop", "A hammer is here"] * 4
    assert list(learn_vocabulary(lines).tokenizer.abbreviations) == ["approx"]
