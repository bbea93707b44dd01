import json
import random
import string
import unicodedata
import zipfile
from importlib import resources

import numpy as np
import pytest
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter
from hypothesis import given
from hypothesis import strategies as st

from keras_nplm import Tokenizer
from keras_nplm.text.characters import encode_code_points
from keras_nplm.text.privacy import build_character_classes, passes_privacy_filter
from keras_nplm.text.privacy_graph import apply_privacy_filter

ORDINARY_WORDS = """
    can't l'école iPhone McDonald PostgreSQL strengths rhythms Angstschweiß hmmmmmmm ÉLÉPHANT
    Krzysztof Szczepanski wszystkich Mkhitaryan Nguyen Xiaoqing Llanfairpwll čtvrthrst
    NASA HTTPS UNHCR UNESCO NASDAQ LGBTQIA INTERPOL МВДРФ ΕΚΠΑ მწვრთნელი मुझे 田 שלום 👩‍💻 ... *
""".split()  # noqa: SIM905
STRUCTURED_SECRETS = ["hunter2", "a@b", "pa$$word", "a.b", "ok!go", "a/b", "555", "e" * 41]
PASSWORD_LIKE_WORDS = ["EZNVJAPG", "xkqpzvbn", "QXZJKW", "heLloWorld", "éÉéÉ", "шЩшЩ"]
PADDED_LENGTH = 64


def get_padded_classes(word, tokenizer):
    code_points = encode_code_points(word.ljust(PADDED_LENGTH, "\0"))
    return build_character_classes(tokenizer)[code_points].astype(np.int32)


@pytest.mark.parametrize("form", ["NFC", "NFD"])
@pytest.mark.parametrize(
    ("words", "passes_if_private", "passes_if_public"),
    [
        (ORDINARY_WORDS, True, True),
        (STRUCTURED_SECRETS, False, False),
        (PASSWORD_LIKE_WORDS, False, True),
    ],
)
def test_filter_results(form, words, passes_if_private, passes_if_public):
    for word in (unicodedata.normalize(form, word) for word in words):
        assert passes_privacy_filter(word, Tokenizer()) == passes_if_private, word
        assert passes_privacy_filter(word, Tokenizer(), public_corpus=True) == passes_if_public, (
            word
        )


def test_declared_characters_are_letters_but_do_not_form_numbers():
    words = ["wú7mesh", "col·legi", "777", "7-7", "wú8mesh"]
    results = [passes_privacy_filter(word, Tokenizer(word_characters="7·-")) for word in words]
    assert results == [True, True, False, False, False]


def test_pretokenized_words_allow_only_apostrophes_and_hyphens():
    words = ["well-known", "can’t", "mr.", "$", "1990", "a\x1bb"]
    results = [passes_privacy_filter(word, Tokenizer(pretokenized=True)) for word in words]
    assert results == [True, True, False, False, False, False]


@pytest.mark.parametrize(("length", "min_rejected"), [(8, 700), (12, 880)])
def test_most_random_codes_are_rejected(length, min_rejected):
    rng = random.Random(0)
    codes = ["".join(rng.choices(string.ascii_uppercase, k=length)) for _ in range(1000)]
    assert sum(not passes_privacy_filter(code, Tokenizer()) for code in codes) >= min_rejected


def test_words_of_a_preset_pass():
    with zipfile.ZipFile(resources.files("keras_nplm.presets") / "de.keras") as archive:
        [name] = [name for name in archive.namelist() if name.endswith("vocabulary.json")]
        words = list(json.loads(archive.read(name))["counts"])[6:]
    tokenizer = Tokenizer("de")
    assert len(words) > 5000
    assert [word for word in words if not passes_privacy_filter(word, tokenizer)] == []


@pytest.mark.parametrize(
    "tokenizer", [Tokenizer(), Tokenizer("tr", "7-"), Tokenizer(pretokenized=True)], ids=str
)
def test_graph_agrees_with_python(tokenizer):
    pieces = [*"aBéÉшЩ好7 1@$.-'\u0301\u200d👩", "EZNV", "JAPG", "xkqp", "zvbn", "e" * 20]

    @given(st.lists(st.sampled_from(pieces), max_size=6).map("".join))
    def check_word(word):
        word = word[:PADDED_LENGTH]
        actual = apply_privacy_filter(tf.constant(get_padded_classes(word, tokenizer)))
        assert actual.numpy() == passes_privacy_filter(word, tokenizer)

    check_word()


def test_graph_runs_in_builtin_tflite_operators():
    function = tf.function(lambda classes: apply_privacy_filter(classes)[None], autograph=False)
    concrete = function.get_concrete_function(tf.TensorSpec([PADDED_LENGTH], tf.int32))
    model_bytes = tf.lite.TFLiteConverter.from_concrete_functions([concrete], function).convert()
    interpreter = Interpreter(model_content=model_bytes)
    interpreter.allocate_tensors()
    [input_tensor], [output_tensor] = (
        interpreter.get_input_details(),
        interpreter.get_output_details(),
    )
    for word in ORDINARY_WORDS + STRUCTURED_SECRETS + PASSWORD_LIKE_WORDS:
        classes = get_padded_classes(unicodedata.normalize("NFD", word), Tokenizer())
        interpreter.set_tensor(input_tensor["index"], classes)
        interpreter.invoke()
        [actual] = interpreter.get_tensor(output_tensor["index"])
        assert actual == (word in ORDINARY_WORDS), word
