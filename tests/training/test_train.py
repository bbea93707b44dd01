import gc

import keras
import numpy as np
import pytest

from keras_nplm import LanguageModel, train
from keras_nplm.trainer import prepare
from keras_nplm.training.recipes import Recipe

SMALL = Recipe({"context_size": 2, "num_sampled": 16, "dropout": 0.1}, epochs=1, batch_size=64)


def have_equal_weights(first, second):
    pairs = zip(first.network.get_weights(), second.network.get_weights(), strict=True)
    return all(np.array_equal(*pair) for pair in pairs)


def test_the_seed_determines_the_model_from_any_form_of_source(text_path, tmp_path, capfd):
    prepare(text_path, SMALL, verbose=False).save(tmp_path / "prepared")
    from_lines = train(lines=text_path.read_text("utf-8").splitlines(), recipe=SMALL, verbose=False)
    from_ids = train(tmp_path / "prepared", SMALL, verbose=False)
    assert have_equal_weights(from_lines, from_ids)
    assert not have_equal_weights(from_lines, train(text_path, SMALL, seed=1, verbose=False))
    gc.collect()  # Finalizes the input pipelines of the three runs.
    assert "pyfunc" not in capfd.readouterr().err


def test_training_stops_early_and_keeps_the_best_epoch(tmp_path, capsys):
    """The validation text reverses the training text, so its perplexity rises with training."""
    (tmp_path / "valid.txt").write_text("c b a\n")
    model = train(lines=["a b c"] * 100, recipe=SMALL, valid=tmp_path / "valid.txt", epochs=30)
    lines = [line for line in capsys.readouterr().err.splitlines() if "perplexity" in line]
    reported = [float(line.split()[4].rstrip(",")) for line in lines]
    assert len(lines) == model.card["epochs"] + 3 < 30
    perplexity = model.evaluate(tmp_path / "valid.txt")["perplexity"]
    assert round(perplexity, 1) == min(reported) < reported[-1]
    assert lines[0].endswith(" left")


@pytest.mark.parametrize(("epochs", "expected"), [(1, False), (1000, True)])
def test_only_a_long_run_is_compiled_with_xla(text_path, epochs, expected):
    class Interruption(keras.callbacks.Callback):
        def on_train_begin(self, logs=None):
            raise InterruptedError(f"jit_compile={self.model.jit_compile}")

    with pytest.raises(InterruptedError, match=f"jit_compile={expected}"):
        train(text_path, SMALL, epochs=epochs, callbacks=[Interruption()], verbose=False)


class NanInjector(keras.callbacks.Callback):
    def __init__(self, epoch):
        self.nan_epoch, self.epochs = epoch, []

    def on_epoch_begin(self, epoch, logs=None):
        self.epochs.append(epoch)
        if epoch == self.nan_epoch:
            self.model.set_weights([np.nan * weight for weight in self.model.get_weights()])


def test_nan_stops_the_run_and_keeps_the_best_weights(text_path):
    model = train(text_path, SMALL, epochs=9, callbacks=[injector := NanInjector(1)], verbose=False)
    assert (injector.epochs, model.card["epochs"]) == ([0, 1], 1)
    assert all(np.isfinite(weight).all() for weight in model.network.get_weights())


def test_nan_in_the_first_epoch_is_an_error(text_path):
    with pytest.raises(ValueError, match=r"learning_rate below 0\.004"):
        train(text_path, SMALL, callbacks=[NanInjector(0)], verbose=False)


@pytest.mark.parametrize("recipe", ["keyboard", "modern"])
def test_four_lines_train(recipe):
    lines = ["Good morning.", "How are you?", "Fine, thanks.", "See you."]
    model = train(lines=lines, recipe=recipe, verbose=False)
    assert model.evaluate(lines=lines)["perplexity"] < len(model.vocabulary)


def test_too_little_text_reports_the_minimum():
    with pytest.raises(ValueError, match="has 4 tokens, and training needs at least 12"):
        train(lines=["Good morning."], verbose=False)


def test_the_shape_can_be_overridden_and_the_card_has_every_setting(text_path, tmp_path):
    shape = {"context_size": 2, "embedding_dim": 5, "hidden_dim": 7, "direct_connections": True}
    outputs = {"plot": tmp_path / "curves.png", "tensorboard": tmp_path / "logs"}
    model = train(text_path, "mlp2", **shape, **outputs, epochs=1, valid=text_path, verbose=False)
    # The paper's count: |V|(1 + nm + h) + h(1 + (n - 1)m).
    assert model.network.count_params() == len(model.vocabulary) * (1 + 15 + 7) + 7 * (1 + 10)
    model.save(tmp_path / "model.keras")
    card = LanguageModel.from_preset(tmp_path / "model.keras").card
    assert card["settings"]["network"].items() >= {**shape, "gated": False}.items()
    assert (card["settings"]["epochs"], card["settings"]["mixture"]["counts"]) == (1, "trigram")

    for name, network_only in [("network", True), ("mixture", False)]:
        expected = model.evaluate(text_path, network_only=network_only)["perplexity"]
        assert card[f"{name}_validation_perplexity"] == pytest.approx(expected, abs=0.01)
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")
    assert list(tmp_path.glob("logs/validation/events.*"))


@pytest.mark.parametrize(
    "option",
    [{"context_size": 0}, {"hidden_dim": 0}, {"embedding_dim": -1}, {"epochs": 0}, {"seed": -1}],
)
def test_an_invalid_option_is_refused_before_the_text_is_read(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        train("missing.txt", **option)
