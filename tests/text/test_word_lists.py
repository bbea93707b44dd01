import pytest

from keras_nplm.text.tokenizer import Tokenizer
from keras_nplm.text.vocabulary import Vocabulary
from keras_nplm.text.word_lists import (
    add_lexicon_words,
    find_related_words,
    read_lexicon,
    read_word_list,
    update_blocked_words,
)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("Tom, Mary", ["Tom", "Mary"]),
        ('"Boston"', ["Boston"]),
        ("“Boston”;'Rome'", ["Boston", "Rome"]),
        ("London,", ["London"]),
        ("Paris\t12", ["Paris"]),
        ("Paris 12", ["Paris"]),
        ("- darn", ["darn"]),
        ("2. darn", ["darn"]),
        ("heck # mild, really", ["heck"]),
        ("# Mild words", []),
        (" idiot* ", ["idiot*"]),
        ("Zoe\u0308\u200e", ["Zoë"]),
        ("l’école", ["l'école"]),
        ("AT&T, r2d2, 🖕", ["AT&T", "r2d2", "🖕"]),
        ("Jean-Luc, =Hitler", ["Jean-Luc", "=Hitler"]),
        ("kill  yourself, tue-toi # Phrases", ["kill yourself", "tue-toi"]),
    ],
)
def test_word_list_lines_are_parsed(line, expected, tmp_path):
    (path := tmp_path / "words.txt").write_text(f"\ufeff{line}\r\n\r\n", encoding="utf-8")
    assert read_word_list(path) == read_word_list([line]) == expected


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("kill hunter*", "space"),
        ("a b c d e f hunter", "(space|more than 6 words)"),
        ("3 hunter", "space"),
        ("hunter 1,234", "space"),
        ("hunter/SM", "slash"),
        ("hunter\tnoun", "columns"),
        ("3,hunter", "columns"),
        ("hunter;0,5", "columns"),
        ("hunter" * 7, "longer than 40"),
        ("猎人", "one token per character"),
        *((line, "not one word") for line in ["hunter!", "#hunter", "*hunter", "hun*ter", "a|b"]),
    ],
)
@pytest.mark.parametrize("read", [read_word_list, read_lexicon])
def test_an_invalid_line_is_reported_unquoted(line, cause, read, tmp_path):
    (path := tmp_path / "words.txt").write_text(f"valid\n\n{line}\nvalid\n", encoding="utf-8")
    with pytest.raises(ValueError, match=rf"words\.txt, line 3: .*{cause}") as error:
        read(path, Tokenizer())
    assert "hunter" not in str(error.value)


def test_one_error_lists_further_invalid_lines():
    with pytest.raises(ValueError, match=r"item 1: .*\(2\): 3, 4$"):
        read_word_list(["a!", "c", "d--e", "f 1 g"])


def test_the_tokenizer_decides_what_is_one_word():
    assert read_lexicon(["Jean-Luc 2"], Tokenizer(word_characters="-")) == {"Jean-Luc": 2}
    with pytest.raises(ValueError, match="item 2: "):
        read_lexicon(["can't", "r2d2"], Tokenizer(pretokenized=True))
    assert list(read_lexicon(["👩‍💻", "मुझे", "我"], Tokenizer())) == ["👩‍💻", "मुझे", "我"]
    lines = ["u.s.", ",", "#", "Tom, Mary"]
    assert read_word_list(lines, Tokenizer(pretokenized=True)) == [*lines[:3], "Tom", "Mary"]


def test_a_lexicon_has_terms_that_the_tokenizer_would_split():
    terms = ["HbA1c", "B12", "COVID-19", "mg/dL", "mmol/L", "Jean-Luc", "po'", 'לחו"ל', "צ׳יפס"]
    assert list(read_lexicon(terms, Tokenizer())) == terms


def test_word_lists_are_utf8(tmp_path):
    (path := tmp_path / "words.txt").write_bytes("Tom\nZoë\n".encode("cp1252"))
    with pytest.raises(ValueError, match=r"line 2\. Save the word list as UTF-8"):
        read_word_list(path)


def test_a_string_is_a_path_and_is_not_quoted():
    with pytest.raises(FileNotFoundError, match="list of words") as error:
        read_word_list("hunter")
    assert "hunter" not in str(error.value)


def test_a_list_past_the_limit_is_rejected(tmp_path):
    (path := tmp_path / "words.txt").write_text("a\n" * 2_000_001)
    with pytest.raises(ValueError, match="limit of 2,000,000 lines"):
        read_word_list(path)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "rare 30\nplain\nZuri 9e0\n"),
        ("a.csv", 'word,count\n"rare","10"\nplain,\nZuri,9\nrare,20\n'),
        ("keyman.tsv", '# {"language": "en"}\nrare\t30\nplain\t1\nZuri\t9\n'),
    ],
)
def test_a_lexicon_gives_frequencies(name, content, tmp_path):
    (tmp_path / name).write_text(content)
    assert read_lexicon(tmp_path / name, Tokenizer()) == {"rare": 30, "plain": 1, "Zuri": 9}


def test_a_lexicon_can_be_a_mapping():
    frequencies = {"rare": 1e-7, "Zuri": 9.125}
    assert read_lexicon(frequencies, Tokenizer()) == frequencies


@pytest.mark.parametrize(
    "source",
    [
        ["555-0100"],
        ["a@example.com"],
        ["=rare"],
        ["rare word"],
        ["idiot*"],
        ["rare 0"],
        ["rare -1"],
        ["rare 1e999"],
        {"rare": float("nan")},
    ],
)
def test_a_lexicon_entry_that_cannot_be_suggested_is_rejected(source):
    with pytest.raises(ValueError, match="item 1: "):
        read_lexicon(source, Tokenizer())


def test_a_second_lexicon_column_must_be_a_frequency():
    with pytest.raises(ValueError, match="item 1: the second column"):
        read_lexicon(["rare,noun"], Tokenizer())


def test_a_point_before_three_digits_is_ambiguous_without_another_decimal():
    assert read_lexicon(["a 1.200", "b 0.5"], Tokenizer()) == {"a": 1.2, "b": 0.5}
    with pytest.raises(ValueError, match=r"item 2: .* thousands separator"):
        read_lexicon(["a 3", "b 1.200"], Tokenizer())


def test_an_empty_lexicon_is_rejected():
    with pytest.raises(ValueError, match="has no words"):
        read_lexicon(["# Nothing yet"], Tokenizer())


def test_new_words_get_the_mean_weight_of_the_lexicon():
    vocabulary = Vocabulary({"known": 50}, lexicon={"Rare": 6, "odd": 2})
    lexicon = add_lexicon_words(vocabulary, {"Known": 90, "rare": 3, "new": 2, "newer": 1}).lexicon
    assert lexicon == pytest.approx({"Rare": 6 + 6, "new": 4, "odd": 2, "newer": 2})
    assert list(lexicon)[:2] == ["Rare", "new"]
    assert add_lexicon_words(Vocabulary({}), {"a": 1e308, "b": 1e308}).lexicon == {"a": 1, "b": 1}


def test_a_long_list_weighs_as_much_as_the_existing_lexicon():
    vocabulary = Vocabulary({}, lexicon={f"old{i}": 3 for i in range(2000)})
    lexicon = add_lexicon_words(vocabulary, {f"new{i}": 7 for i in range(8000)}).lexicon
    assert (lexicon["old0"], lexicon["new0"]) == (3, 0.75)


def test_allow_removes_words_and_prefixes():
    vocabulary = Vocabulary({}, blocked=["Darn", "idiot*", "idiots", "heck"])
    assert update_blocked_words(vocabulary, ["Tom"], ["darn", "idiot*"]).blocked == ["Tom", "heck"]


def test_allow_removes_phrases_and_uncompleted_words():
    vocabulary = Vocabulary({}, blocked=["=Hitler", "=Stalin", "kill you", "kill yourself"])
    vocabulary = update_blocked_words(vocabulary, [], ["hitler", "Kill you", "yourself"])
    assert vocabulary.blocked == ["=Stalin", "kill yourself"]


def test_allowing_a_word_that_stays_blocked_is_an_error():
    with pytest.raises(ValueError, match="Word 2 of `allow` stays blocked"):
        update_blocked_words(Vocabulary({}), ["darn"], ["fine", "darn's"])


def test_related_words_share_a_stem_and_are_not_blocked():
    counts = dict.fromkeys(["tomorrow", "to", "Tom", "Tom's", "Toms", "idioot", "idee"], 2)
    lexicon = {"idioten": 1, "idiootachtig": 1}
    vocabulary = Vocabulary(counts, lexicon=lexicon, blocked=["idioot", "Tom"])
    assert find_related_words(vocabulary, vocabulary.blocked) == ["Toms", *lexicon]
