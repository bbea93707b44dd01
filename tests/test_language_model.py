import pickle

import numpy as np
import pytest
from isolated import run_python
from keyboards import build_unigram_network

from keras_nplm import LanguageModel, Tokenizer, Vocabulary, build_model
from keras_nplm.exporting import tflite
from keras_nplm.ngram import Mixture, MixtureSettings

WORDS = ["a", "b", "č", "日本"]


@pytest.fixture(scope="module")
def mixture_model():
    """A random network over six ids, with Kneser-Ney and the cache."""
    generator = np.random.default_rng(0)
    vocabulary = Vocabulary(dict.fromkeys(WORDS, 1), Tokenizer(pretokenized=True))
    network = build_model(6, 5, 4, 4, window_size=2, num_blocks=1, tie_embeddings=True)
    network.set_weights([generator.normal(0, 0.7, weight.shape) for weight in network.weights])
    ids = generator.integers(6, size=(2, 400), dtype=np.int32)
    mixture = Mixture.fit(MixtureSettings(cache=True), 6, *ids, np.full(400, 1 / 6))
    return LanguageModel(network, vocabulary, across_lines=True, mixture=mixture)


def test_perplexity_and_scores_are_those_of_predict(language_model, tmp_path):
    (tmp_path / "text.txt").write_text("I would like a llama.\nHello there\n")
    context_size = language_model.network.input_shape[1]
    contexts, targets = language_model.vocabulary.windows(tmp_path / "text.txt", context_size)
    expected = np.log(language_model.network(contexts).numpy()[range(10), targets])
    assert language_model.evaluate(tmp_path / "text.txt") == pytest.approx(
        {"perplexity": np.exp(-expected.mean()), "tokens": 10, "oov_rate": 0.1}, rel=1e-4
    )
    score = language_model.score("I would like a llama.")
    assert score.log_probability == pytest.approx(expected[:7].sum(), rel=1e-4)
    assert [w.log_probability for w in score.words] == pytest.approx(expected[:7], abs=1e-4)
    assert [w.word for w in score.words if w.unknown] == ["llama"]
    assert score.words[-1].word == "</s>"


def test_the_mixture_sums_to_one_and_is_causal(mixture_model):
    suffixes = ["", *(f"{word} b a" for word in ["<unk>", *WORDS])]
    scores = [mixture_model.score(f"a b č a b {suffix}").words for suffix in suffixes]
    assert sum(np.exp(words[5].log_probability) for words in scores) == pytest.approx(1, abs=1e-5)
    for words in scores:
        assert [w[1] for w in words[:5]] == pytest.approx([w[1] for w in scores[0][:5]], abs=1e-6)


def test_lines_are_scored_independently(mixture_model):
    first, blank, second = mixture_model.score_lines(["a b a", " ", "a b a"])
    assert first.log_probability == pytest.approx(second.log_probability, abs=1e-5)
    assert blank == (0, [])


def test_perplexity_does_not_depend_on_the_blocks(mixture_model):
    lines = [" ".join(row) for row in np.random.default_rng(0).choice(WORDS, (30, 10))]
    expected = mixture_model.evaluate(lines=lines)
    assert expected != pytest.approx(mixture_model.evaluate(lines=lines, network_only=True))
    # The spaces extend the text over several blocks of 2**20 characters.
    padded_lines = (line.replace(" ", " " * 100_000, 1) for line in lines)
    assert mixture_model.evaluate(lines=padded_lines) == pytest.approx(expected, rel=1e-6)


def test_everything_survives_saving_stock_keras_and_an_ascii_locale(mixture_model, tmp_path):
    mixture_model.save(tmp_path / "m.keras")
    code = f"""
import keras, keras_nplm
keras.saving.load_model({str(tmp_path / "m.keras")!r}).save({str(tmp_path / "again.keras")!r})
model = keras_nplm.LanguageModel.from_preset({str(tmp_path / "again.keras")!r})
print(model.score({"a č 日本 a č"!a}).log_probability)
"""
    result = run_python(code, LC_ALL="C", PYTHONCOERCECLOCALE="0", PYTHONUTF8="0")
    assert float(result.stdout) == pytest.approx(
        mixture_model.score("a č 日本 a č").log_probability
    )


def test_greedy_generation_writes_finished_text(language_model):
    assert language_model.generate("Please", temperature=0) == "Please restart the zorblat."
    assert language_model.generate("hello there", 2, temperature=0) == "hello there, how"
    assert language_model.generate(max_tokens=1, temperature=0) in ("I", "Hello")


@pytest.mark.parametrize("temperature", [1.0, 0.5])
def test_generation_draws_from_the_tempered_distribution(mixture_model, temperature):
    model = LanguageModel(mixture_model.network, mixture_model.vocabulary.replace(blocked=["A"]))
    probabilities = model.network(np.zeros((1, 5), "int32")).numpy()[0] ** (1 / temperature)
    probabilities[1:3] = 0  # Unknown and blocked.
    texts = [model.generate("", 1, temperature=temperature, seed=seed) for seed in range(300)]
    fractions = [texts.count(text) / 300 for text in ["", "<unk>", *WORDS]]
    assert fractions == pytest.approx(probabilities / probabilities.sum(), abs=0.08)
    assert fractions[1:3] == [0, 0]
    assert model.generate(seed=5) == model.generate(seed=5)


def test_generation_omits_blocked_words():
    words = ["idiot", "Idiots", "darn's", "tea"]
    vocabulary = Vocabulary(dict.fromkeys(words, 1000))
    model = LanguageModel(build_unigram_network(vocabulary), vocabulary)
    assert set(model.generate("So", 100, seed=0).split()[1:]) == set(words)
    model.block(["idiot*", "darn"])
    for temperature in (0, 1):
        assert set(model.generate("So", 100, temperature=temperature, seed=0).split()) == {
            "So",
            "tea",
        }


def test_generation_ends_before_it_completes_a_blocked_phrase():
    vocabulary = Vocabulary({"tea": 1000}, blocked=["so tea tea"])
    model = LanguageModel(build_unigram_network(vocabulary), vocabulary)
    assert model.generate("So", 3, temperature=0) == "So tea"
    assert model.generate("Oh", 3, temperature=0) == "Oh tea tea tea"


def test_mismatched_sizes_are_refused(mixture_model):
    with pytest.raises(ValueError, match="9 words, but the vocabulary 6"):
        LanguageModel(build_model(9), mixture_model.vocabulary)
    model = LanguageModel.from_bundle(mixture_model.bundle)
    with pytest.raises(ValueError, match="9 words, but the vocabulary 6"):
        model.network = build_model(9)
    assert model.network is mixture_model.network


def test_an_assigned_network_is_used_at_once():
    tea, coffee = (Vocabulary({"tea": count, "coffee": 92 - count}) for count in (89, 9))
    model = LanguageModel(build_unigram_network(tea), tea)
    assert model.score("tea").words[0].log_probability == pytest.approx(np.log(0.9), abs=1e-5)
    assert model.generate("So", 1, temperature=0) == "So tea"
    model.network = build_unigram_network(coffee)
    assert model.score("tea").words[0].log_probability == pytest.approx(np.log(0.1), abs=1e-5)
    assert model.generate("So", 1, temperature=0) == "So coffee"


def test_a_used_model_can_be_pickled(mixture_model):
    expected = mixture_model.score("a b č"), mixture_model.generate(seed=1)
    copy = pickle.loads(pickle.dumps(mixture_model))
    assert (copy.score("a b č"), copy.generate(seed=1)) == expected


def test_arguments_of_the_wrong_type_are_named(mixture_model):
    with pytest.raises(TypeError, match="lines must be an iterable of strings"):
        mixture_model.score_lines("hello there")
    with pytest.raises(TypeError, match="element of lines must be a str"):
        list(mixture_model.score_lines(["a", None]))
    with pytest.raises(TypeError, match="text must be a str"):
        mixture_model.score(["a"])
    with pytest.raises(TypeError, match="vocabulary must be a Vocabulary"):
        LanguageModel(mixture_model.network, WORDS)


def test_export_reports_a_dropped_mixture_and_leaves_the_model_unchanged(mixture_model, tmp_path):
    assert mixture_model.export(tmp_path / "m.tsv", block=["a"])["dropped_mixture"]
    assert "a\t" not in (tmp_path / "m.tsv").read_text(encoding="utf-8")
    assert not mixture_model.vocabulary.blocked
    plain_model = LanguageModel(mixture_model.network, mixture_model.vocabulary)
    assert "dropped_mixture" not in plain_model.export(tmp_path / "m.tsv")


def test_evaluate_simulates_typing(language_model, tflite_path, tmp_path, monkeypatch):
    monkeypatch.setattr(tflite, "convert_to_tflite", lambda *_, **__: tflite_path.read_bytes())
    lines, plot = iter(["I would like a coffee"]), tmp_path / "reliability.svg"
    metrics = language_model.evaluate(lines=lines, plot=plot)
    assert 0 <= metrics["calibration_error"] < 0.3
    assert "Perfect calibration" in plot.read_text("utf-8")
    assert metrics["tokens"] == 6
    # One tap enters each of the five words with its space.
    assert metrics["keystroke_savings"] == pytest.approx(100 * (21 - 5) / 21)
