import json

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter
from isolated import run_python

from keras_nplm import Keyboard, Vocabulary

TEXTS = ["Please restart the z", "", "in the caf", "padding " * 30 + "I would l"]


@pytest.fixture(scope="module")
def saved_model_directory(language_model, tmp_path_factory):
    """An export over an earlier SavedModel, to which the user added a file."""
    directory = tmp_path_factory.mktemp("saved_model")
    (directory / "assets").mkdir()
    (directory / "assets/labels.txt").write_text("mine")
    for name in ("saved_model.pb", "fingerprint.pb"):
        (directory / name).write_bytes(b"earlier")
    language_model.export(directory)
    return directory


def test_it_runs_in_plain_tensorflow(saved_model_directory, language_model, tflite_path):
    contexts = np.arange(2 * language_model.network.input_shape[1]).reshape(2, -1) % 20
    code = f"""
import json, tensorflow as tf
signatures = tf.saved_model.load({str(saved_model_directory)!r}).signatures
text = tf.constant([ord(c) for c in {TEXTS[0]!a}.rjust(128, chr(0))])
zeros = tf.zeros(32768, tf.int32)
rows = signatures["serving_default"](text=tf.constant({TEXTS!a}))
print(json.dumps({{
    "code_points": signatures["suggest"](text=text)["words"][0],
    **signatures["probabilities"](context=tf.constant({contexts.tolist()})),
    **rows,
    "signatures": list(signatures),
    "phrase": signatures["complete_phrase"](
        text=text, memory=zeros, user_dictionary=zeros, min_confidence=tf.constant([0.5])
    )["text"],
}}, default=lambda value: value.decode() if isinstance(value, bytes) else value.numpy().tolist()))
"""
    outputs = json.loads(run_python(code, without=["keras_nplm", "tensorflow_text"]).stdout)
    assert "".join(map(chr, outputs["code_points"])).rstrip("\0") == "zorblat"
    assert "".join(map(chr, outputs["phrase"])).rstrip("\0") == "zorblat"
    tflite_signatures = Interpreter(str(tflite_path)).get_signature_list()
    assert set(outputs["signatures"]) == {*tflite_signatures, "serving_default", "probabilities"}
    expected_probabilities = language_model.network(contexts)
    np.testing.assert_allclose(outputs["probabilities"], expected_probabilities, atol=1e-5)

    assert [row[0] for row in outputs["words"]] == ["zorblat", "I", "café", "like"]
    names = ("words", "scores", "replace", "flags")
    assert {np.shape(outputs[name]) for name in names} == {(4, 8)}
    for index, text in enumerate(TEXTS):
        expected = Keyboard(tflite_path).suggest(text)[0][:4]
        assert [outputs[name][index][0] for name in names] == pytest.approx(expected, abs=0.1)


def test_the_vocabulary_is_an_asset(saved_model_directory, language_model):
    asset = (saved_model_directory / "assets/vocabulary.json").read_bytes()
    assert Vocabulary.from_json(asset).words == language_model.vocabulary.words


def test_the_users_files_are_kept(saved_model_directory):
    assert (saved_model_directory / "assets/labels.txt").read_text() == "mine"
