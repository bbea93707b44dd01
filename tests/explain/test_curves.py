"""Tests the callback that plots perplexity."""

import keras
import pytest

from keras_nplm import train
from keras_nplm.explain.curves import LearningCurves
from keras_nplm.training.recipes import Recipe


def test_plot_matches_the_training_logs(text_path, tmp_path):
    curves, history = LearningCurves(tmp_path / "curves.svg"), keras.callbacks.History()
    recipe = Recipe({"context_size": 2, "embedding_dim": 4, "hidden_dim": 4}, epochs=2)
    train(text_path, recipe, callbacks=[curves, history], verbose=False)
    svg_text = (tmp_path / "curves.svg").read_text("utf-8")
    for label, name in [("Training", "perplexity"), ("Validation", "val_perplexity")]:
        assert curves.curves[label] == dict(zip([1, 2], history.history[name], strict=True))
        assert f">{label}<" in svg_text


def test_sampled_perplexity_is_labeled_as_an_estimate(tmp_path):
    curves = LearningCurves(tmp_path / "curves.png")
    curves.on_epoch_end(0, {"sampled_perplexity": 9.0})
    assert curves.curves == {"Training (sampled estimate)": {1: 9.0}}
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")


def test_invalid_path_fails_before_training(tmp_path):
    with pytest.raises(ValueError, match=r"\.png"):
        LearningCurves(tmp_path / "curves.txt")
    with pytest.raises(FileNotFoundError, match="absent"):
        LearningCurves(tmp_path / "absent" / "curves.png")
