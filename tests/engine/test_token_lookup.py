"""The graph finds the token ids that the corpus pipeline does."""

import itertools

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from text_strategies import TEXT_PIECES, TEXTS

from keras_nplm import Tokenizer, Vocabulary
from keras_nplm.engine.clusters import get_character_table
from keras_nplm.engine.parsing import parse_input
from keras_nplm.engine.token_lookup import TokenLookup
from keras_nplm.lexicon.hashing import MEMORY_HASH_BASE, hash_words
from keras_nplm.runtime.interpreter import encode_text
from keras_nplm.text.windows import build_contexts


def trace_context_reader(vocabulary, context_size):
    table, lookup = get_character_table(vocabulary.tokenizer), TokenLookup(vocabulary)

    @tf.function(autograph=False)
    def read_context(code_points):
        tokens, _ = parse_input(code_points, table, context_size)
        return lookup.build_context(tokens, context_size, across_lines=False)

    return lambda text: read_context(encode_text(text)).numpy().tolist()


@pytest.mark.parametrize(
    "tokenizer", [Tokenizer(), Tokenizer("tr", "7-"), Tokenizer(pretokenized=True)], ids=str
)
def test_context_ids_equal_those_of_the_corpus_pipeline(tokenizer):
    pairs = map("".join, itertools.product(TEXT_PIECES[:4] + TEXT_PIECES[17:], repeat=2))
    tokens = tokenizer.split(" ".join([*TEXT_PIECES, *pairs]))
    vocabulary = Vocabulary({t: 1 for t in tokens if t[0] != "<" or len(t) == 1}, tokenizer)
    read_context = trace_context_reader(vocabulary, 8)

    @given(TEXTS)
    def check_text(text):
        line_tokens, _ = tokenizer.split_lines([text.rpartition("\n")[2] + " a"])
        ids = vocabulary.context_ids[vocabulary.encode(line_tokens)]
        [expected] = build_contexts(ids, np.array([len(ids) - 2]), 8)
        assert read_context(f"{text} ") == expected.tolist()

    check_text()


def test_stacked_marks_give_different_ids():
    vocabulary = Vocabulary(dict.fromkeys(["ที่", "ทิ้", "คู่", "คุ้", "ກີ່", "ກິ້"], 1))
    assert trace_context_reader(vocabulary, 6)("ที่ทิ้คู่คุ้ກີ່ກິ້") == [6, 7, 8, 9, 10, 11]


def test_a_context_can_skip_its_last_token():
    vocabulary = Vocabulary(dict.fromkeys("ขอบค", 1))
    tokens, _ = parse_input(encode_text("ขอบค"), get_character_table(vocabulary.tokenizer), 4)
    context = TokenLookup(vocabulary).build_context(tokens, 3, False, skipped_count=1)
    assert context.numpy().tolist() == [6, 7, 8]


def test_words_whose_memory_hashes_collide_get_their_own_ids():
    letters = np.random.default_rng(0).integers(ord("a"), ord("z") + 1, (200_000, 9), np.int32)
    words = letters.view("<U9")[:, 0].tolist()
    hashes = hash_words(words, Tokenizer(), MEMORY_HASH_BASE)
    values, counts = np.unique(hashes, return_counts=True)
    first, second = (words[i] for i in np.flatnonzero(hashes == values[counts > 1][0]))
    vocabulary = Vocabulary({first: 2, second: 1})
    expected = [vocabulary.words.index(first), vocabulary.words.index(second)]
    assert trace_context_reader(vocabulary, 2)(f"{first} {second} ") == expected
