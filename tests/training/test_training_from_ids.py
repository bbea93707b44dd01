"""Tests that need no TensorFlow, and so can run on every backend."""

import numpy as np
import pytest

from keras_nplm import LanguageModel, train
from keras_nplm.training import driver


@pytest.mark.parametrize("recipe", ["keyboard", "modern"])
def test_pretokenized_text_trains_saves_and_scores(recipe, tmp_path, monkeypatch):
    monkeypatch.setattr(driver, "is_xla_optional", lambda: False)  # As in a long run.
    text_path, model_path = tmp_path / "text.txt", tmp_path / "model.keras"
    text_path.write_text("a b c d\ne f g\n" * 150)
    train(text_path, recipe, pretokenized=True, epochs=2, verbose=False).save(model_path)
    metrics = LanguageModel.from_preset(model_path).evaluate(text_path, network_only=True)
    assert metrics["tokens"] == 1350
    assert np.log(metrics["perplexity"]) < 0.4  # A unigram model's loss is 2.
