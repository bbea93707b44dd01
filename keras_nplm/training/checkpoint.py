"""Saves the state of a run, so that the same call can resume it after an interruption.

Keras's `BackupAndRestore` does not fit: it overwrites its files in place, resumes only at the
start of an epoch, and restores the state of any run that used the same directory.
"""

import io
import math
import time
import zipfile
from pathlib import Path
from typing import Any

import keras
import numpy as np

from keras_nplm.training.distribution import broadcast_bytes, is_first_process
from keras_nplm.utils.atomic_write import validate_output_path, write_atomically
from keras_nplm.utils.paths import PathLike


class Checkpoint(keras.callbacks.Callback):
    """Restores a run from `path`, and saves it there after each epoch and at intervals.

    Among several processes, only the first reads and writes the file.

    Args:
        path: The checkpoint file.
        run_checksum: A checksum of the corpus and the settings.
        early_stopping: Its state is saved too. It must precede this callback in `fit`.
        interval_seconds: The time between two saves within an epoch.

    Attributes:
        step: The number of completed steps of the run.

    Raises:
        ValueError: If `path` is damaged or belongs to another run. The file is not changed.
    """

    def __init__(
        self,
        path: PathLike,
        run_checksum: int,
        early_stopping: keras.callbacks.EarlyStopping,
        interval_seconds: float = 60.0,
    ) -> None:
        super().__init__()
        self._path, self._run_checksum = Path(path), run_checksum
        self._early_stopping, self._interval_seconds = early_stopping, interval_seconds
        self._restored = self._load_arrays()
        self.step = int(self._restored["progress"][0]) if self._restored else 0

    def _load_arrays(self) -> dict[str, Any]:
        path, content = self._path, None
        if is_first_process():
            validate_output_path(path)
            content = path.read_bytes() if path.exists() else None
        if (content := broadcast_bytes(content)) is None:
            return {}
        try:
            with np.load(io.BytesIO(content)) as archive:
                arrays = dict(archive)
            run_checksum = int(arrays["run"])
        except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile):
            raise ValueError(
                f"The checkpoint {path} is truncated or damaged, or is another kind of file. "
                "Move or delete it to train from the start."
            ) from None
        if run_checksum != self._run_checksum:
            raise ValueError(
                f"The checkpoint {path} belongs to a run with other text or options. Repeat that "
                "run's command to resume it, or delete the file to train from the start."
            )
        return arrays

    def on_train_begin(self, logs: Any = None) -> None:
        self._save_time = time.monotonic()
        arrays, self._restored = self._restored, {}
        if not arrays:
            return
        for index, variable in enumerate(self._list_variables()):
            variable.assign(arrays[f"state_{index}"])
        if best_weights := [array for name, array in arrays.items() if name.startswith("best_")]:
            stopping = self._early_stopping
            _, stopping.best_epoch, stopping.wait = arrays["progress"].tolist()
            stopping.best, stopping.best_weights = float(arrays["perplexity"]), best_weights

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        self.step += 1
        is_due = time.monotonic() - self._save_time >= self._interval_seconds
        # The last step of an epoch is saved by `on_epoch_end`, after its validation.
        if is_due and batch + 1 < self.params["steps"]:
            self._save()

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self._save()

    def _list_variables(self) -> list[Any]:
        return [*self.model.variables, *self.model.optimizer.variables]

    def _save(self) -> None:
        # A run that has ended or diverged has no state worth resuming.
        if self.model.stop_training or not is_first_process():
            return
        stopping = self._early_stopping
        arrays: dict[str, Any] = {
            "run": self._run_checksum,
            "progress": [self.step, stopping.best_epoch, stopping.wait],
            "perplexity": stopping.best or math.inf,
            **{f"best_{i}": weight for i, weight in enumerate(stopping.best_weights or [])},
            **{f"state_{i}": variable.numpy() for i, variable in enumerate(self._list_variables())},
        }
        with write_atomically(self._path, private=True) as path, path.open("wb") as file:
            np.savez(file, **arrays)
        self._save_time = time.monotonic()
