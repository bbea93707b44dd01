"""Writes the progress of a training run to standard error."""

import os
import sys
import time
from typing import Any

import keras

_TERMINAL_UPDATE_SECONDS = 0.5
_LOG_FILE_UPDATE_SECONDS = 30.0
_LINE_WIDTH = 60  # A terminal line is padded to this width, to overwrite the previous one.


def log_progress(message: str, verbose: bool, end: str = "\n") -> None:
    """Write `message` to standard error if `verbose`. A closed pipe does not abort the run."""
    if not verbose:
        return
    try:
        print(message, end=end, file=sys.stderr, flush=True)
    except BrokenPipeError:
        # Python flushes the stream again at exit, which would fail with status 120.
        with open(os.devnull, "wb") as null_device:
            os.dup2(null_device.fileno(), sys.stderr.fileno())


class ProgressLogger(keras.callbacks.Callback):
    """Logs the epoch, its validation perplexity and the remaining time of the whole run.

    Keras's `ProgbarLogger` writes to standard output, and estimates only the current epoch.

    Args:
        initial_step: The number of steps that were completed before this call of `fit`.
    """

    def __init__(self, initial_step: int) -> None:
        super().__init__()
        self._initial_step = self._step = initial_step
        self._is_terminal = sys.stderr.isatty()

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self._epoch = epoch

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        if self._step == self._initial_step:  # The first step includes compilation.
            self._start_time = self._update_time = time.monotonic()
        self._step += 1
        interval = _TERMINAL_UPDATE_SECONDS if self._is_terminal else _LOG_FILE_UPDATE_SECONDS
        if time.monotonic() - self._update_time > interval:
            self._log_status(f"{(batch + 1) / self.params['steps']:.0%}", is_transient=True)

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        perplexity = logs.get("val_perplexity")
        status = "done" if perplexity is None else f"validation perplexity {perplexity:.1f}"
        self._log_status(status, is_transient=False)

    def _log_status(self, status: str, is_transient: bool) -> None:
        self._update_time = time.monotonic()
        epochs = self.params["epochs"]
        timed_steps = max(1, self._step - self._initial_step - 1)
        seconds_per_step = (self._update_time - self._start_time) / timed_steps
        remaining_steps = epochs * self.params["steps"] - self._step
        if not is_transient and self.model.stop_training:
            remaining_steps = 0
        minutes, seconds = divmod(round(seconds_per_step * remaining_steps), 60)
        line = f"Epoch {self._epoch + 1}/{epochs}: {status}, {minutes}:{seconds:02} left"
        if self._is_terminal:
            log_progress(f"\r{line:<{_LINE_WIDTH}}", True, end="" if is_transient else "\n")
        else:
            log_progress(line, True)
