"""Runs that are interrupted, and checkpoints that cannot be used."""

import errno
import signal
import stat
import subprocess
import sys
import time
from types import SimpleNamespace

import keras
import numpy as np
import pytest
from click.testing import CliRunner

from keras_nplm import LanguageModel, train
from keras_nplm.cli import nplm

OPTIONS = {"recipe": "mlp7", "epochs": 2, "verbose": False}
INTERRUPTED_STEP = 150  # In the second epoch.


class StepCounter(keras.callbacks.Callback):
    def __init__(self, interrupted_step=None):
        self.interrupted_step, self.step_count = interrupted_step, 0

    def on_train_batch_end(self, batch, logs=None):
        self.step_count += 1
        if self.step_count == self.interrupted_step:
            raise KeyboardInterrupt


@pytest.fixture(scope="module")
def interrupted_path(text_path, tmp_path_factory):
    """The checkpoint of a run in which, by a mock clock, every step takes 10 seconds."""
    path, counter = tmp_path_factory.mktemp("run") / "checkpoint", StepCounter(INTERRUPTED_STEP)
    clock = SimpleNamespace(monotonic=lambda: 10 * counter.step_count)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("keras_nplm.training.checkpoint.time", clock)
        with pytest.raises(KeyboardInterrupt):
            train(text_path, **OPTIONS, checkpoint=path, callbacks=[counter])
    return path


def test_a_run_resumes_within_an_epoch_and_gives_the_same_model(
    text_path, interrupted_path, tmp_path
):
    expected = train(text_path, **OPTIONS, callbacks=[full_run := StepCounter()])
    path = interrupted_path.copy(tmp_path / "checkpoint")
    resumed = train(text_path, **OPTIONS, checkpoint=path, callbacks=[rest := StepCounter()])
    saved_step = full_run.step_count - rest.step_count
    assert full_run.step_count // 2 < INTERRUPTED_STEP - 6 <= saved_step < INTERRUPTED_STEP
    assert resumed.card == expected.card
    for pair in zip(resumed.network.get_weights(), expected.network.get_weights(), strict=True):
        np.testing.assert_allclose(*pair, atol=1e-5)


def test_only_its_owner_can_read_a_checkpoint(interrupted_path):
    assert stat.S_IMODE(interrupted_path.stat().st_mode) == 0o600


@pytest.mark.parametrize("option", [{"seed": 1}, {"hidden_dim": 9}, {"public_corpus": True}])
def test_a_checkpoint_of_other_options_is_refused_and_kept(text_path, interrupted_path, option):
    content = interrupted_path.read_bytes()
    with pytest.raises(ValueError, match="belongs to a run with other text or options"):
        train(text_path, **OPTIONS, **option, checkpoint=interrupted_path)
    assert interrupted_path.read_bytes() == content


def test_a_truncated_or_foreign_file_is_refused_and_kept(text_path, interrupted_path, tmp_path):
    complete = interrupted_path.read_bytes()
    for content in (b"", b"my notes", complete[:100], complete[:-100]):
        (tmp_path / "file").write_bytes(content)
        with pytest.raises(ValueError, match="file is truncated or damaged, or is another kind"):
            train(text_path, **OPTIONS, checkpoint=tmp_path / "file")
        assert (tmp_path / "file").read_bytes() == content


def test_a_killed_command_keeps_the_old_model_and_resumes(text_path, tmp_path):
    """The output is inside the corpus directory, where the checkpoint must not be read as text."""
    text_path.copy_into(tmp_path)
    model_path, checkpoint_path = tmp_path / "m.keras", tmp_path / "m.keras.checkpoint"
    model_path.write_text("the old model")
    arguments = ["train", str(tmp_path), "-o", str(model_path), "--pretokenized"]
    arguments += ["--recipe", "mlp7", "--epochs", "8"]
    command = [sys.executable, "-m", "keras_nplm", *arguments]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while not checkpoint_path.exists() and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal.SIGKILL)
    assert model_path.read_text() == "the old model"

    result = CliRunner().invoke(nplm, arguments, catch_exceptions=False)
    assert "Resuming from step" in result.stderr
    assert LanguageModel.from_preset(model_path).card["recipe"] == "mlp7"
    assert not checkpoint_path.exists()


@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
def test_a_failed_save_keeps_the_old_model(language_model, tmp_path, monkeypatch, error):
    def fail_midway(_, path):
        path.write_text("half")
        raise error

    (tmp_path / "m.keras").write_text("the old model")
    monkeypatch.setattr(keras.Model, "save", fail_midway)
    with pytest.raises(type(error)):
        language_model.save(tmp_path / "m.keras")
    assert {f.name: f.read_text() for f in tmp_path.iterdir()} == {"m.keras": "the old model"}
