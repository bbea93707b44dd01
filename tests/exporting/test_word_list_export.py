"""The AOSP and Keyman word lists, against values calculated independently."""

import itertools
import re

import numpy as np
import pytest

from keras_nplm import LanguageModel, Tokenizer, Vocabulary, build_model, export
from keras_nplm.lexicon.entries import list_entries

COUNTS = {"<unk>": 200, "we": 500, "go": 200, "darn": 60, ".": 30, "home": 10}
VOCABULARY = Vocabulary(COUNTS, Tokenizer("de-CH"), {"often": 199, "rare": 1}, ["Darn"])


def build_bigram_network(vocabulary, probabilities):
    """Return a network that predicts `probabilities[word][next_word]`, and otherwise 1e-9."""
    size = len(vocabulary)
    logits = np.full((size, size), np.log(1e-9))
    for word, row in probabilities.items():
        for next_word, value in row.items():
            logits[vocabulary.get_id(next_word), vocabulary.get_id(word)] = np.log(value)
    network = build_model(size, 3, size, 0, direct_connections=True)
    network.set_weights([np.eye(size), np.pad(logits, [(0, 0), (2 * size, 0)]), np.zeros(size)])
    return network


def export_lines(format, vocabulary, tmp_path, probabilities=None, **options):
    network = build_bigram_network(vocabulary, probabilities or {})
    export(network, tmp_path / "list", vocabulary, format, **options)
    return (tmp_path / "list").read_bytes().decode().removesuffix("\n").split("\n")


def test_aosp_has_levels_and_the_networks_next_words(tmp_path):
    probabilities = {
        "we": {"go": 0.5, "darn": 0.3, "<unk>": 0.1, "home": 0.1},
        "go": {"home": 0.99, "we": 0.01},
        "home": {".": 0.2, "we": 0.6, "go": 0.2},
    }
    header, *lines = export_lines(
        "aosp", VOCABULARY, tmp_path, probabilities, card={"license": "a,\nb", "recipe": "x=y"}
    )
    assert re.fullmatch(
        r"dictionary=main:de_ch,locale=de_CH,description=keras_nplm x y,date=\d{10},version=18,"
        "license=a b,REQUIRES_GERMAN_UMLAUT_PROCESSING=1",
        header,
    )
    # Above a probability p of 0.028, the level is 255 + 9.23 ln p. Below, 222 + 17.5 ln(p / 0.028).
    assert lines == [
        r'# {"license": "a,\nb", "recipe": "x=y"}',
        " word=we,f=249",
        "  bigram=go,f=249",
        "  bigram=home,f=234",
        "  bigram=we,f=249",
        " word=go,f=240",
        "  bigram=home,f=255",
        "  bigram=we,f=249",  # Not 204, which is below the word's own level.
        "  bigram=go,f=240",
        " word=often,f=240",
        " word=home,f=204",
        "  bigram=we,f=250",
        "  bigram=go,f=240",
        "  bigram=home,f=204",
        " word=rare,f=164",
    ]


def test_aosp_levels_of_a_preset_match_those_of_aosps_own_dictionary(tmp_path):
    vocabulary = LanguageModel.from_preset("en").vocabulary
    # The same counts with no network word, so that no bigram is computed.
    counts = {entry.word: entry.frequency for entry in list_entries(vocabulary)}
    total_count = int(vocabulary.counts.sum())
    lines = export_lines(
        "aosp", Vocabulary({"<unk>": total_count}, Tokenizer("en"), counts), tmp_path
    )
    words, levels = zip(
        *(line.removeprefix(" word=").split(",f=") for line in lines[1:]), strict=True
    )
    rank_levels = [int(levels[rank - 1]) for rank in (1, 100, 1000, 15_000)]
    assert rank_levels == pytest.approx([222, 165, 140, 96], abs=3)
    assert {word for word in words if len(word) == 1 and word.isalpha()} == {"I", "a"}


def test_aosp_omits_rare_letters_of_an_alphabet_only(tmp_path):
    vocabulary = Vocabulary({"a": 5000, "q": 5, "ж": 5, "네": 5, "ok": 5}, Tokenizer("en"))
    lines = export_lines("aosp", vocabulary, tmp_path)
    assert set(re.findall(r"(?:word|bigram)=(\w+)", "".join(lines[1:]))) == {"a", "네", "ok"}


def test_the_card_sets_the_aosp_header(tmp_path):
    card = {"description": "Support:\nchat", "date": 1700000000, "version": 54}
    header = export_lines("aosp", VOCABULARY, tmp_path, language="en", card=card)[0]
    assert header.endswith(",locale=en,description=Support chat,date=1700000000,version=54")


def test_blocked_phrases_and_uncompleted_words_are_not_suggested(tmp_path):
    vocabulary = VOCABULARY.replace(lexicon={}, blocked=["darn", "=home", "we go"])
    lines = export_lines("aosp", vocabulary, tmp_path, {"we": {"go": 0.5, "home": 0.5}})
    assert lines[1:4] == [" word=we,f=249", "  bigram=we,f=249", " word=go,f=240"]
    assert [line for line in lines if "home" in line] == [" word=home,f=0"]
    assert export_lines("keyman", vocabulary, tmp_path) == ["we\t500", "go\t200"]


def test_keyman_has_counts_in_descending_order(tmp_path):
    lines = export_lines("keyman", VOCABULARY, tmp_path, card={"seed": 0})
    assert lines == ['# {"seed": 0}', "we\t500", "go\t200", "often\t199", "home\t10", "rare\t1"]


def test_the_rarest_words_keep_their_order_and_are_not_profanity(tmp_path):
    vocabulary = Vocabulary({"we": 2, "unseen": 0}, lexicon={"a": 0.3, "b": 0.02, "cc": 1e-20})
    assert export_lines("keyman", vocabulary, tmp_path) == ["we\t2000", "a\t300", "b\t20", "cc\t1"]
    assert " word=cc,f=1" in export_lines("aosp", vocabulary, tmp_path, language="en")


def test_words_that_would_break_a_format_are_omitted_and_duplicates_merge(tmp_path):
    counts = {"a,b": 9, "#tag": 8, "a\tb": 7, "café": 2, "cafe\u0301": 1}
    vocabulary = Vocabulary(counts, Tokenizer(word_characters=",#"))
    assert export_lines("keyman", vocabulary, tmp_path) == ["a,b\t9", "café\t3"]
    lines = export_lines("aosp", vocabulary, tmp_path, language="en")[1:]
    words = [re.fullmatch(r" +(?:word|bigram)=(.*),f=\d+", line)[1] for line in lines]
    assert sorted(words) == ["#tag"] * 3 + ["café"] * 3


def test_a_lexicon_alone_has_no_bigrams(tmp_path):
    vocabulary = Vocabulary({}, lexicon={"only": 1})
    assert export_lines("aosp", vocabulary, tmp_path, language="en")[1:] == [" word=only,f=255"]


def test_a_model_without_words_or_with_nan_is_refused(tmp_path):
    with pytest.raises(ValueError, match="no word"):
        export_lines("keyman", Vocabulary({"darn": 1}, blocked=["darn"]), tmp_path)
    with pytest.raises(ValueError, match="NaN"):
        export_lines("aosp", VOCABULARY, tmp_path, {"we": {"go": np.nan}})


def test_aosp_requires_a_language(tmp_path):
    vocabulary = Vocabulary({"oi": 1})
    with pytest.raises(ValueError, match="language="):
        export_lines("aosp", vocabulary, tmp_path)
    assert not any(tmp_path.iterdir())
    assert ",locale=pt_BR," in export_lines("aosp", vocabulary, tmp_path, language="pt-BR")[0]


def test_each_word_of_a_large_vocabulary_gets_its_own_eight_bigrams(tmp_path):
    """2,197 words need more than one batch of logits."""
    words = ["".join(letters) for letters in itertools.product("abcdefghijklm", repeat=3)]
    vocabulary = Vocabulary(dict.fromkeys(words, 1), Tokenizer("sv"))
    network = build_model(len(vocabulary), 1, 8, 8)
    generator = np.random.default_rng(0)
    network.set_weights([generator.normal(size=weight.shape) for weight in network.weights])
    export(network, tmp_path / "list.combined", vocabulary)
    lines = re.findall(r" (?:word|bigram)=(\w+)", (tmp_path / "list.combined").read_text())
    assert lines[::9] == words
    for index in (0, len(words) - 1):
        [row] = network(np.array([[vocabulary.get_id(words[index])]])).numpy()[:, 6:]
        assert lines[9 * index + 1 : 9 * index + 9] == [words[i] for i in np.argsort(-row)[:8]]


def test_lexicon_block_and_allow_take_words(tmp_path):
    options = {"lexicon": ["homes"], "block": ["home"], "allow": ["darn"]}
    result = export(build_model(len(VOCABULARY)), tmp_path / "list.tsv", VOCABULARY, **options)
    words = {line.split("\t")[0] for line in (tmp_path / "list.tsv").read_text().splitlines()}
    assert words == {"we", "go", "darn", "often", "rare", "homes"}
    assert result == {"bytes": (tmp_path / "list.tsv").stat().st_size, "related_words": ["homes"]}


def test_a_word_list_is_not_overwritten_by_the_export_that_reads_it(tmp_path):
    (path := tmp_path / "list.tsv").write_text("homes\t3\n")
    with pytest.raises(ValueError, match="also an input"):
        export(build_model(len(VOCABULARY)), path, VOCABULARY, lexicon=path)
    assert path.read_text() == "homes\t3\n"
