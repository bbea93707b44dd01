"""Which words fine-tuning adds, and the weights that they start with."""

import keras
import numpy as np
import pytest

from keras_nplm import SampledOrFullSoftmax, Tokenizer, Vocabulary
from keras_nplm.text.corpus import read_corpus
from keras_nplm.text.readers import open_text
from keras_nplm.training.finetuning.new_words import extend_vocabulary
from keras_nplm.training.finetuning.vocabulary_extension import extend_network

COUNTS = {".": 10**6, "the": 10**5}
COUNTS |= dict.fromkeys(["you", "apple", "believe", "Monday", "sorted", "I've", "until"], 100)
BASE = Vocabulary(COUNTS, lexicon={"Lisbon": 1, "sorbed": 1})


def extend_with_lines(lines, base=BASE, allowed=(), public_corpus=False):
    corpus = read_corpus(open_text(lines=lines), base.tokenizer, allowed)
    vocabulary, _ = extend_vocabulary(base, corpus, allowed, public_corpus)
    assert vocabulary.words[: len(base)] == base.words
    return vocabulary


@pytest.mark.parametrize(
    ("line", "count", "expected"),
    [
        ("Buy Apple.", 2, ["Apple", "buy"]),
        ("the Monday Apple.", 5, []),  # Title case would give one word two suggestions.
        ("the Apple Monday, the Apple Monday, the Apple", 5, [","]),
        ("Lisbon.", 2, ["Lisbon"]),
        ("the zorblat", 1, []),
        ("the EZNVJAPG xkqpzvbn xKqPzRw", 2, []),
        ("YOU BELIEVE THE ZORBLAT.", 5, ["zorblat"]),
        ("you belive untill monday i've SORTED", 5, []),
        ("you lisbon", 5, ["Lisbon"]),
        ("the apples sorbed", 5, ["apples", "sorbed"]),
        ("the" + " hazelnut" * 10 + " hazlenut", 2, ["hazelnut"]),
        ("the belive", 50, ["belive"]),
    ],
)
def test_added_words(line, count, expected):
    assert sorted(extend_with_lines([line] * count).words[len(BASE) :]) == expected


def test_allowed_words_are_added_even_if_rare_private_or_misspelled():
    vocabulary = extend_with_lines(["the B2B belive"], allowed=["B2B", "belive", "absent"])
    assert vocabulary.words[len(BASE) :] == ["B2B", "belive"]


def test_pretokenized_text_adds_only_tokens_of_letters():
    base = Vocabulary(COUNTS, Tokenizer(pretokenized=True))
    vocabulary = extend_with_lines(["a@b.c 42 pear a@b.c 42 pear once"], base, public_corpus=True)
    assert vocabulary.words[len(base) :] == ["pear"]


def test_the_counts_do_not_reveal_a_known_word_that_occurs_once():
    counts = extend_with_lines(["you believe", "you"]).get_word_counts()
    assert counts["believe"] == 100 < counts["you"]


def test_a_new_word_starts_at_the_mean_of_the_words_that_its_contexts_predict():
    inputs = keras.Input((2,), dtype="int32")
    features = keras.layers.Lambda(lambda x: 2 * x)(keras.layers.Embedding(8, 4)(inputs))
    network = keras.Model(inputs, SampledOrFullSoftmax(8)(keras.layers.GRU(4)(features)))
    contexts, targets = np.array([[6, 7], [0, 0], [1, 7]], np.int32), np.array([8, 7, 8], np.int32)
    vocabulary = Vocabulary({"a": 1, "b": 1, "new": 1})
    extended = extend_network(network, vocabulary, targets, lambda indices: contexts[indices])
    probabilities = network.predict_on_batch(contexts[[0, 2]]).mean(axis=0)
    for old, new in zip(network.get_weights(), extended.get_weights(), strict=True):
        np.testing.assert_array_equal(new[: len(old)], old)
        if old.shape == (8, 4):
            np.testing.assert_allclose(new[8], probabilities @ old, atol=1e-3)
