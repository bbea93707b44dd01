"""`export`: the networks that it accepts, its options and its failures."""

import contextlib
import resource
import tempfile

import keras
import numpy as np
import pytest
import tensorflow as tf
from keyboards import build_unigram_network, get_suggested_words
from networks import (
    LETTER_PAIRS,
    assert_suggests_top_words,
    predict_log_probabilities,
    randomize_weights,
)

from keras_nplm import (
    Keyboard,
    LanguageModel,
    SampledOrFullSoftmax,
    Vocabulary,
    build_model,
    export,
)

pytestmark = pytest.mark.usefixtures("suggest_only")
next_words_only = pytest.mark.usefixtures("next_words_only")

SIZE = len(LETTER_PAIRS)
WORDS = LETTER_PAIRS.words[6:]
CONTEXT = [LETTER_PAIRS.get_id("ab"), LETTER_PAIRS.get_id("cd")]


def build_sequential(*layers, context_size=2):
    inputs = keras.Input((context_size,), dtype="int32")
    return keras.Sequential([inputs, *layers, SampledOrFullSoftmax(SIZE)])


@contextlib.contextmanager
def limit_file_size(max_bytes):
    """Make longer writes fail, as they do on a full disk."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (max_bytes, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@next_words_only
@pytest.mark.parametrize(
    "build_recurrent_layer",
    [
        lambda: keras.layers.GRU(8, unroll=True),
        lambda: keras.layers.LSTM(8, return_sequences=True),
    ],
    ids=["gru", "lstm_sequence"],
)
def test_a_recurrent_network_exports_its_last_step(build_recurrent_layer, tmp_path):
    embedding = keras.layers.Embedding(SIZE, 4)
    network = randomize_weights(build_sequential(embedding, build_recurrent_layer()))
    export(network, tmp_path / "m.tflite", vocabulary=LETTER_PAIRS)
    keyboard = Keyboard(tmp_path / "m.tflite")
    for text, context in {"ab cd ": CONTEXT, "cd ": [0, CONTEXT[1]]}.items():
        expected = predict_log_probabilities(network, context)
        assert_suggests_top_words(keyboard, text, WORDS, expected, tolerance=0.1)


@next_words_only
@pytest.mark.parametrize("modification", ["quantize", "lora"])
def test_a_quantized_or_lora_network_exports(modification, tmp_path):
    network = build_model(SIZE, 2, 8, 8, tie_embeddings=True)
    if modification == "lora":
        network.get_layer("features").enable_lora(2)
    randomize_weights(network, 0.5)
    if modification == "quantize":
        network.quantize("int8")
    export(network, tmp_path / "m.tflite", LETTER_PAIRS, float32=True)
    expected = predict_log_probabilities(network, CONTEXT)
    assert_suggests_top_words(Keyboard(tmp_path / "m.tflite"), "ab cd ", WORDS, expected, 0.1)


def test_a_vocabulary_of_seven_words_exports(tmp_path):
    (tmp_path / "text.txt").write_text("we like green tea\nthey like black coffee\n")
    vocabulary = Vocabulary.from_text(tmp_path / "text.txt", min_count=1, public_corpus=True)
    export(build_model(len(vocabulary), 3, 8, 8), tmp_path / "m.tflite", vocabulary)
    assert get_suggested_words(Keyboard(tmp_path / "m.tflite"), "we like gr", 1) == ["green"]


@next_words_only
def test_across_lines_is_read_from_the_network(tmp_path):
    network = randomize_weights(build_model(SIZE, 3, 8, 8))
    LanguageModel(network, LETTER_PAIRS, across_lines=True).save(tmp_path / "m.keras")
    assert LanguageModel(network, LETTER_PAIRS).across_lines
    export(keras.saving.load_model(tmp_path / "m.keras"), tmp_path / "m.tflite", LETTER_PAIRS)
    expected = predict_log_probabilities(network, [CONTEXT[0], 0, CONTEXT[1]])
    assert_suggests_top_words(Keyboard(tmp_path / "m.tflite"), "ab\ncd ", WORDS, expected, 0.2)


def test_max_size_and_vocabulary_size_remove_the_rarest_words(tmp_path, monkeypatch):
    monkeypatch.setattr("keras_nplm.exporting.budget._EVALUATION_TOKEN_COUNT", 1000)
    counts = {word: 10_000 // rank for rank, word in enumerate(WORDS, 1)}
    vocabulary = Vocabulary({"<unk>": 100, **counts})
    network = build_model(SIZE, 2, 256, 8, word_counts=vocabulary.counts)
    path = tmp_path / "m.tflite"
    max_bytes = export(network, path, vocabulary, vocabulary_size=130)["bytes"]
    assert Keyboard(path).info()["vocabulary_size"] == 130
    assert get_suggested_words(Keyboard(path), "so zq", 1) == ["zq"]

    result = export(network, path, vocabulary, max_size=max_bytes / 1e6)
    assert 0.95 * max_bytes < result["bytes"] == path.stat().st_size <= max_bytes
    assert SIZE - result["words_moved_to_lexicon"] == Keyboard(path).info()["vocabulary_size"]
    assert result["words_moved_to_lexicon"] > result["words_dropped"] > 0
    assert -1 < result["keystroke_savings_lost"] < 10


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("m.bin", {}, "--format"),
        ("m", {"format": "onnx"}, "format must be one of .* 'onnx'"),
        ("m.tflite", {"max_size": -1}, "max_size must be .* -1"),
        ("m.tsv", {"max_size": 1}, "max_size applies only"),
        ("m", {"int4": True}, "int4 applies only"),
        ("m", {"first_signature": "learn"}, "first_signature applies only"),
        ("m.tflite", {"first_signature": "x"}, "first_signature must be one of suggest, .* 'x'"),
        ("m.tflite", {"int4": True, "float32": True}, "float32 and int4"),
    ],
)
def test_invalid_options_are_refused(name, options, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        export(build_unigram_network(LETTER_PAIRS), tmp_path / name, LETTER_PAIRS, **options)


@next_words_only
def test_unsupported_networks_are_refused(tmp_path):
    def build_flat(*layers, **options):
        embedding = keras.layers.Embedding(SIZE, 2)
        return build_sequential(embedding, keras.layers.Flatten(), *layers, **options)

    for network, message in [
        (build_flat(keras.layers.Activation(tf.math.asinh)), "built-in operators: it uses Asinh"),
        (keras.Sequential([keras.Input((2,)), keras.layers.Dense(SIZE)]), "SampledOrFullSoftmax"),
        (build_model(9), "has 9 words, but the vocabulary 682"),
        (build_flat(context_size=1000), "context_size .* 256, but is 1000"),
    ]:
        with pytest.raises(ValueError, match=message):
            export(network, tmp_path / "m.tflite", LETTER_PAIRS)
    assert not any(tmp_path.iterdir())


@next_words_only
def test_a_full_disk_is_named_and_the_old_file_is_kept(tmp_path, monkeypatch):
    (temporary_directory := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary_directory))
    (path := tmp_path / "m.tflite").write_bytes(b"earlier")
    network = build_unigram_network(LETTER_PAIRS)
    with pytest.raises(OSError, match=r"File too large.*TMPDIR"), limit_file_size(5000):
        export(network, path, LETTER_PAIRS)
    assert path.read_bytes() == b"earlier"
    assert sorted(tmp_path.rglob("*")) == [path, temporary_directory]


def test_a_full_temporary_directory_is_not_blamed_on_the_model(keras_path):
    with pytest.raises(OSError, match=r"File too large.*TMPDIR"), limit_file_size(100):
        LanguageModel.from_preset(keras_path)


def test_a_network_with_nan_is_not_written(tmp_path):
    network = build_unigram_network(LETTER_PAIRS)
    network.layers[-1].bias.assign(np.full(SIZE, np.nan))
    with pytest.raises(ValueError, match="NaN"):
        export(network, tmp_path / "m.tflite", LETTER_PAIRS)
    assert not any(tmp_path.iterdir())
