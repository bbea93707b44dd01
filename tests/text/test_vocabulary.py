import json
import pickle

import pytest

from keras_nplm import Tokenizer, Vocabulary

SPECIAL_TOKENS = ["</s>", "<unk>", "<code>", "<number>", "<url>", "<email>"]


def get_stored_words(lines, **options):
    vocabulary = Vocabulary.from_text(lines=lines, **options)
    return {*vocabulary.words, *vocabulary.lexicon} - {*SPECIAL_TOKENS}


def test_ids_and_windows(tmp_path):
    (path := tmp_path / "text.txt").write_text("b a a\nc a b\n")
    vocabulary = Vocabulary.from_text(path, public_corpus=True)
    assert vocabulary.words == [*SPECIAL_TOKENS, "a", "b"]
    assert vocabulary.counts.tolist() == [2, 1, 0, 0, 0, 0, 3, 2]
    assert vocabulary.lexicon == {"c": 1}
    contexts, targets = vocabulary.windows(path, context_size=2)
    assert targets.tolist() == [7, 6, 6, 0, 1, 6, 7, 0]
    assert contexts.tolist() == [[0, 0], [0, 7], [7, 6], [6, 6], [0, 0], [0, 1], [1, 6], [6, 7]]
    assert [ids.tolist() for ids in vocabulary.stream(lines=["a c"])] == [[6, 1, 0]]
    assert Vocabulary.from_text(path, max_size=7).words == [*SPECIAL_TOKENS, "a"]


@pytest.mark.parametrize("min_count", [1, 2, 3])
def test_private_corpus_stores_no_single_occurrence_or_random_code(min_count):
    lines = ["I have chlamydia", "I have EZNVJAPG", "I have EZNVJAPG", "Tea", "tea"]
    vocabulary = Vocabulary.from_text(lines=lines, min_count=min_count)
    assert {*vocabulary.words[6:], *vocabulary.lexicon} == {"i", "have", "tea"}
    assert vocabulary.counts.sum() == 16
    public_words = get_stored_words(lines, min_count=min_count, public_corpus=True)
    assert public_words == {"i", "have", "tea", "chlamydia", "EZNVJAPG"}


def test_spelling_ignores_sentence_initial_capitals():
    text = "Hello Tom\nFine. Hello\nsay hello\niPhone\niPhone\nTom\nWell\nWell\nhi TOM"
    assert get_stored_words(text.splitlines()) == {"hello", "Tom", "iPhone", "well"}


@pytest.mark.parametrize(
    ("language", "lines", "uppercase_lines"),
    [
        (
            "en",
            ["Thank you, I know", "Yes", "so I've 2"],
            ["THANK YOU, I KNOW", "YES", "SO I'VE 2"],
        ),
        ("tr", ["Işık için"], ["IŞIK İÇİN"]),
        ("el", ["Καλος φιλος"], ["ΚΑΛΟΣ ΦΙΛΟΣ"]),
    ],
)
def test_uppercase_corpus_gives_the_same_vocabulary(language, lines, uppercase_lines):
    expected = Vocabulary.from_text(lines=lines * 3, tokenizer=Tokenizer(language))
    actual = Vocabulary.from_text(lines=uppercase_lines * 3, tokenizer=Tokenizer(language))
    assert json.loads(actual.to_json()) == json.loads(expected.to_json())


def test_uppercase_lines_in_a_mixed_corpus_add_no_spellings():
    lines = ["ask Tom", "ASK TOM ASK", "NASA", "用 CPU GPU", "ask Tom"] * 5
    assert get_stored_words(lines) == {"ask", "Tom", "NASA", "用", "CPU", "GPU"}


def test_case_variants_have_two_target_ids_and_one_context_id():
    lines = ["das Essen"] * 4 + ["wir essen"] * 3 + ["Essen"]
    vocabulary = Vocabulary.from_text(lines=lines)
    contexts, targets = vocabulary.windows(lines=lines, context_size=1)
    assert [vocabulary.words[i] for i in targets[[1, 13, 21]]] == ["Essen", "essen", "Essen"]
    assert contexts[2] == contexts[14]


@pytest.mark.parametrize("public_corpus", [False, True])
def test_addresses_numbers_and_overlong_words_are_never_stored(public_corpus):
    line = (
        f"a7a Tr0ub4dor a@example.com 555-0100 https://secret.org 777 {'x' * 41} 田中@example.com"
    )
    options = {"tokenizer": Tokenizer(word_characters="7"), "public_corpus": public_corpus}
    assert get_stored_words([line] * 3, **options) == {"a7a"}


def test_pretokenized_text_is_public_and_its_unk_is_the_unknown_word():
    lines, tokenizer = ["A a <unk>"], Tokenizer(pretokenized=True)
    vocabulary = Vocabulary.from_text(lines=lines, min_count=1, tokenizer=tokenizer)
    assert vocabulary.windows(lines=lines, context_size=1)[1].tolist() == [2, 3, 1, 0]


def test_blank_text_is_rejected(tmp_path):
    (path := tmp_path / "text.txt").write_text(" \n\n")
    with pytest.raises(ValueError, match=r"no text in .*text\.txt"):
        Vocabulary.from_text(path)


def test_blocked_words_and_prefixes():
    vocabulary = Vocabulary({}, blocked=["Idiot*", "darn", "*"])
    words = ["idiot", "IDIOTEN", "l'idiote", "darn's", "*", "idiom", "darned", "anidiot", "idio"]
    assert list(filter(vocabulary.is_blocked, words)) == words[:5]


def test_oversized_vocabulary_is_rejected():
    with pytest.raises(ValueError, match=r"1,000,001 ids.*1,000,000"):
        Vocabulary(dict.fromkeys(map(str, range(999_995)), 1))


def test_pickle_round_trip():
    vocabulary = Vocabulary({"ışık": 2}, Tokenizer("tr"), {"için": 1}, ["kötü*"])
    restored = pickle.loads(pickle.dumps(vocabulary))
    assert restored.to_json() == vocabulary.to_json()
    assert (restored.get_id("IŞIK"), restored.is_blocked("KÖTÜLÜK")) == (6, True)
