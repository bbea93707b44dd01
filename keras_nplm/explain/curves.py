"""Plots perplexity while a model trains."""

import os
from pathlib import Path
from typing import Any

import keras

from keras_nplm.explain.plots import create_plot, validate_plot_path
from keras_nplm.utils.paths import PathLike

_LABELS = {
    "perplexity": "Training",
    "sampled_perplexity": "Training (sampled estimate)",
    "val_perplexity": "Validation",
}


class LearningCurves(keras.callbacks.Callback):
    """Saves a plot of training and validation perplexity by epoch, after each epoch.

    Args:
        path: A `.png`, `.svg` or `.pdf` file.

    Attributes:
        curves: Maps each curve's label to its perplexity by epoch, counted from 1.

    >>> callbacks = [LearningCurves("curves.png")]  # For `train` or `Model.fit`.
    """

    def __init__(self, path: PathLike) -> None:
        super().__init__()
        validate_plot_path(path)
        self.path = path
        self.curves: dict[str, dict[int, float]] = {}

    def on_train_begin(self, logs: Any = None) -> None:
        self.curves = {}

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        for name, label in _LABELS.items():
            if name in (logs or {}):
                self.curves.setdefault(label, {})[epoch + 1] = float(logs[name])
        if not self.curves:
            raise ValueError(
                f"LearningCurves needs one of {list(_LABELS)} in the logs, which have "
                f"{list(logs or {})}. Train a model from build_model, or add a Perplexity metric."
            )
        with create_plot(self.path, width=6, height=3.6) as axes:
            for label, curve in self.curves.items():
                axes.plot(list(curve), list(curve.values()), marker="o", label=label)
            axes.set(xlabel="Epoch", ylabel="Perplexity")
            axes.locator_params("x", integer=True, min_n_ticks=1)
            axes.grid(alpha=0.3)
            axes.legend()


def list_logging_callbacks(
    plot: PathLike | None, tensorboard: PathLike | None
) -> list[keras.callbacks.Callback]:
    """Return the callbacks for the `plot` and `tensorboard` arguments of training."""
    callbacks = [] if plot is None else [LearningCurves(plot)]
    if tensorboard is not None:
        Path(tensorboard).mkdir(parents=True, exist_ok=True)  # A bad path fails before training.
        callbacks.append(keras.callbacks.TensorBoard(os.fspath(tensorboard), write_graph=False))
    return callbacks
