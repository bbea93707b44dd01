"""`hf://` handles, with the Hub's real client against a mock server."""

import keras
import pytest
from mock_hub import serve_mock_hub

from keras_nplm import Keyboard, LanguageModel, Vocabulary, build_model
from keras_nplm.cli.arguments import load_keyboard
from keras_nplm.models.model_info import read_model_info


@pytest.fixture
def hub(tmp_path):
    with serve_mock_hub(tmp_path) as hub:
        yield hub


@pytest.fixture(scope="module")
def model():
    return LanguageModel(build_model(8, 2, 4, 4), Vocabulary({"green": 2, "tea": 1}))


@pytest.mark.parametrize(
    ("saved_at", "loaded_from"),
    [("", ""), ("@v1", "@v1"), ("/m.keras", ""), ("@v1/models/m.keras", "@v1/models/m.keras")],
)
def test_an_upload_is_private_and_loads_again(hub, model, saved_at, loaded_from):
    model.save(f"hf://someone/model{saved_at}")
    assert hub.is_private == {"someone/model": True}
    assert bool(hub.get_files("someone/model", "v1")) == ("@v1" in saved_at)
    loaded = LanguageModel.from_preset(f"hf://someone/model{loaded_from}")
    assert loaded.vocabulary.words == model.vocabulary.words
    assert (loaded.network.get_weights()[0] == model.network.get_weights()[0]).all()
    assert read_model_info(f"hf://someone/model{loaded_from}") == model.info()


def test_stock_keras_loads_an_upload(hub, model):
    model.save("hf://someone/model")
    assert keras.saving.load_model("hf://someone/model").output_shape == (None, 8)


def test_a_public_repository_needs_public_true(hub, model):
    model.save("hf://someone/model/first.keras", public=True)
    assert hub.is_private == {"someone/model": False}
    with pytest.raises(ValueError, match="public=True"):
        model.save("hf://someone/model/second.keras")
    assert list(hub.get_files("someone/model")) == ["first.keras"]


def test_unusable_handles_are_refused_by_cause(hub, model):
    for name in ("a", "b"):
        model.save(f"hf://someone/model/{name}.keras")
    for handle, message in {
        "hf://no/model": "hf://no/model does not open",
        "hf://model": "must have the form",
        "hf://someone/model/../a.keras": "must have the form",
        "hf://someone/model/a.tflite": r"must have the form .*FILE\.keras",
        "hf://someone/model": r"several models: a\.keras, b\.keras",
        "hf://someone/model/c.keras": r"has no c\.keras",
    }.items():
        with pytest.raises((ValueError, FileNotFoundError), match=message):
            LanguageModel.from_preset(handle)
    with pytest.raises(FileNotFoundError, match=r"has no \.tflite file"):
        Keyboard("hf://someone/model")


def test_commands_convert_a_repository_without_a_tflite(hub, model, monkeypatch):
    monkeypatch.setattr(LanguageModel, "keyboard", lambda self, *_: self.vocabulary.words)
    model.save("hf://someone/model")
    assert load_keyboard("hf://someone/model") == model.vocabulary.words
    with pytest.raises(FileNotFoundError, match=r"has no a\.tflite"):
        load_keyboard("hf://someone/model/a.tflite")
