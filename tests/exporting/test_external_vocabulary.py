"""Export with a `TextVectorization` layer or a list of words as the vocabulary."""

import keras
import pytest
from networks import assert_suggests_top_words, predict_log_probabilities, randomize_weights

from keras_nplm import Keyboard, Vocabulary, build_model, export
from keras_nplm.exporting.external_vocabulary import adapt_vocabulary

pytestmark = pytest.mark.usefixtures("suggest_only")

LINES = ["We like green tea", "they like black coffee, and we like Tea"]


def adapt_layer(**options):
    layer = keras.layers.TextVectorization(**options)
    layer.adapt(LINES)
    return layer


@pytest.mark.usefixtures("next_words_only")
@pytest.mark.parametrize("standardize", ["lower_and_strip_punctuation", None])
def test_the_file_suggests_what_the_network_predicts(standardize, tmp_path):
    layer = adapt_layer(standardize=standardize)
    words = list(map(str, layer.get_vocabulary()))
    network = randomize_weights(build_model(len(words), 3, 8, 8))
    export(network, tmp_path / "m.tflite", vocabulary=layer, float32=True)
    keyboard = Keyboard(tmp_path / "m.tflite")
    suggestible_words = [word for word in words[2:] if word.isalpha()]
    for text in ["We like ", "they LIKE black coffee, and ", 'Tea... "green" (zebra), we ', "we "]:
        context = [0, 0, 0, *layer([text]).numpy()[0]][-3:]
        scores = predict_log_probabilities(network, context)
        expected = scores[[words.index(word) for word in suggestible_words]]
        assert_suggests_top_words(keyboard, text, suggestible_words, expected)


def test_a_list_keeps_its_ids():
    network = build_model(8)
    words = ["", "[UNK]", "we", "We", "like", "green", "tea", "."]
    _, vocabulary = adapt_vocabulary(network, words)
    assert vocabulary.tokenizer.pretokenized
    assert [vocabulary.get_id(word) for word in words[2:]] == [2, 3, 4, 5, 6, 7]

    raw_words = Vocabulary({"green": 2, "tea": 1}).words
    _, vocabulary = adapt_vocabulary(network, raw_words)
    assert (vocabulary.words, vocabulary.get_id("Tea")) == (raw_words, 7)


@pytest.mark.parametrize(
    "options",
    [
        {"standardize": "lower"},
        {"standardize": "strip_punctuation"},
        {"standardize": lambda text: text},
        {"split": "character"},
        {"ngrams": 2},
        {"output_mode": "count"},
    ],
)
def test_what_the_file_cannot_reproduce_is_refused_by_name(options, tmp_path):
    [option] = options
    layer = keras.layers.TextVectorization(vocabulary=["we", "like"], **options)
    with pytest.raises(ValueError, match=rf"TextVectorization\({option}="):
        export(build_model(4), tmp_path / "m.tflite", layer)


@pytest.mark.parametrize(
    ("vocabulary", "error", "message"),
    [
        ("words.txt", TypeError, "vocabulary must be"),
        ({"we": 0}, TypeError, "vocabulary must be"),
        (["we", "like", "green", "tea"], ValueError, "padding token"),
        (["", "[UNK]", "we", "we"], ValueError, "duplicate"),
        (["", "[UNK]", "we"], ValueError, "4 words, but the vocabulary 3"),
    ],
)
def test_an_invalid_list_is_refused(vocabulary, error, message, tmp_path):
    with pytest.raises(error, match=message):
        export(build_model(4), tmp_path / "m.tflite", vocabulary)
