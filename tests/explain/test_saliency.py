"""Compares explanations with a known dependency, with NumPy gradients and with the engine."""

import itertools
from xml.etree import ElementTree

import keras
import numpy as np
import pytest
import tensorflow as tf

from keras_nplm import Tokenizer, Vocabulary, build_model
from keras_nplm.engine.keyboard_engine import KeyboardEngine
from keras_nplm.explain.saliency import ExplainedSuggestion, Explanation, explain
from keras_nplm.models.bundle import ModelBundle
from keras_nplm.runtime.contract import TEXT_LENGTH
from keras_nplm.text.characters import encode_code_points


@pytest.fixture(scope="module")
def linear_model():
    """A random network without hidden units, whose gradient is known."""
    keras.utils.set_random_seed(0)
    counts = dict.fromkeys(["the", "then", "Thea", "darn", "don't", "cat", "."], 5)
    vocabulary = Vocabulary({**counts, "<unk>": 4}, lexicon={"theory": 1}, blocked=["DARN"])
    network = build_model(len(vocabulary), 4, 3, 0, direct_connections=True)
    network.set_weights([np.random.normal(size=w.shape) for w in network.get_weights()])
    return network, vocabulary


def test_finds_the_position_that_decides_the_next_word():
    keras.utils.set_random_seed(0)
    lines = [f"{' '.join(row)} {row[1] * 2}" for row in np.random.choice([*"abcdef"], (600, 4))]
    vocabulary = Vocabulary.from_text(lines=lines)
    network = build_model(len(vocabulary), 4, 8, 16)
    network.compile(keras.optimizers.Adam(0.02), jit_compile=False)
    network.fit(
        *vocabulary.windows(lines=lines, context_size=4), batch_size=300, epochs=8, verbose=0
    )
    for text, expected in [("a b c d ", "bb"), ("f e e a ", "ee")]:
        [best] = explain(network, vocabulary, text, k=1, smooth_samples=8).suggestions
        assert best.word == expected
        assert best.effects[1] > 3 * np.abs(np.delete(best.effects, 1)).max()


def test_plain_saliency_is_the_features_times_their_gradient(linear_model):
    network, vocabulary = linear_model
    table, kernel, bias = network.get_weights()
    features = table[[0, 0, vocabulary.get_id("the"), vocabulary.get_id("cat")]].ravel()
    odds = np.exp(kernel @ features + bias)
    p = odds / odds.sum()
    suggestions = explain(*linear_model, "The cat the", k=9, smooth_samples=0).suggestions
    assert {suggestion.word for suggestion in suggestions} == {"the", "then", "Thea", "theory"}
    assert suggestions == sorted(suggestions, key=lambda suggestion: -suggestion.probability)
    for word, probability, effects in suggestions:
        i = vocabulary.get_id(word)
        assert probability == pytest.approx(p[i] / (4 if word == "theory" else 1), rel=1e-4)
        terms = ((kernel[i] - p @ kernel) * features).reshape(4, 3).sum(axis=1)
        assert effects == pytest.approx([terms[:2].sum(), *terms[2:]], abs=1e-4)


def test_lexicon_words_have_the_keyboards_probabilities_and_their_own_effects():
    stems = map("".join, itertools.product("bcdfghj", repeat=3))
    counts = {"<unk>": 400, "nous": 9000}
    counts |= {stem + suffix: 9 for stem in stems for suffix in ("ons", "iez")}
    vocabulary = Vocabulary(counts, lexicon={"parlons": 100, "parliez": 300})
    # After "nous", words in -ons gain 2 nats and words in -iez lose 2.
    network = build_model(len(vocabulary), 1, 1, 0, direct_connections=True)
    table = np.c_[[word == "nous" for word in vocabulary.words]]
    kernel = np.c_[[word.endswith("ons") - word.endswith("iez") for word in vocabulary.words]]
    network.set_weights([1.0 * table, 2.0 * kernel, np.log1p(vocabulary.counts)])

    first, second = explain(network, vocabulary, "nous par", smooth_samples=0).suggestions
    text = tf.constant(encode_code_points("nous par".rjust(TEXT_LENGTH, "\0")))
    scores = KeyboardEngine(ModelBundle(network, vocabulary), True).suggest(text)["scores"]
    assert (first.word, second.word) == ("parlons", "parliez")
    # The engine quantizes a lexicon word's weight.
    expected = pytest.approx(scores.numpy().ravel()[:2], abs=0.13)
    assert np.log([first.probability, second.probability]) == expected
    assert first.effects[0] > second.effects[0] + 3


def test_smoothgrad_is_deterministic_and_restores_the_numpy_random_state(linear_model):
    np.random.seed(1)
    first = explain(*linear_model, "the ", smooth_samples=2)
    assert np.random.random() == np.random.RandomState(1).random()
    assert first == explain(*linear_model, "the ", smooth_samples=2)
    assert first != explain(*linear_model, "the ", smooth_samples=0)


@pytest.mark.parametrize(
    ("text", "across_lines", "context", "prefix"),
    [
        ("", False, ["<s>"], ""),
        ("the cat.", False, ["<s>", "the", "cat", "."], ""),
        ("the DON’", False, ["<s>", "the"], "DON'"),
        ("cat the zzz 555 cat t", False, ["the", "<unk>", "<number>", "cat"], "t"),
        ("cat\nthe ", False, ["<s>", "the"], ""),
        ("cat\nthe ", True, ["<s>", "cat", "<s>", "the"], ""),
    ],
)
def test_reads_the_text_before_the_cursor(linear_model, text, across_lines, context, prefix):
    explanation = explain(*linear_model, text, smooth_samples=0, across_lines=across_lines)
    assert (explanation.context, explanation.prefix) == (context, prefix)
    assert len(explanation.suggestions[0].effects) == len(context)


def test_reads_pretokenized_text():
    vocabulary = Vocabulary({"mr.": 2, "smith": 1}, Tokenizer(pretokenized=True))
    explanation = explain(build_model(4, 2, 2, 2), vocabulary, "mr. s", smooth_samples=0)
    assert (explanation.context, explanation.prefix) == (["<s>", "mr."], "s")


def test_suggests_neither_special_tokens_nor_blocked_words(linear_model):
    words = {s.word for s in explain(*linear_model, "the ", k=99, smooth_samples=0).suggestions}
    assert words == {"the", "then", "Thea", "don't", "cat", "theory"}


@pytest.mark.parametrize(
    ("text", "word", "message"),
    [
        ("the ", "darn", "blocked"),
        ("the ", "</s>", "not a word"),
        ("the", "cat", "does not start with the last word"),
        ("the zz", None, "No suggestion starts with the last word"),
        ("call 555", None, "inside a <number>"),
        ("the \udcff ", None, "UTF-8"),
    ],
)
def test_invalid_arguments_are_rejected(linear_model, text, word, message):
    with pytest.raises(ValueError, match=message):
        explain(*linear_model, text, word)


def test_plot_labels_are_literal_text(tmp_path):
    path = tmp_path / "map.svg"
    Explanation(
        [r"$\nope$", "a\x1b<b"], "", [ExplainedSuggestion("$x$", 0.5, [1.5, -0.25])]
    ).save_plot(path)
    texts = {element.text for element in ElementTree.parse(path).iterfind(".//{*}text")}
    assert texts >= {r"$\nope$", r"a\u001b<b", "$x$", "50%", "+1.50", "-0.25"}
