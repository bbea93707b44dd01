"""Plots how often suggestions of each confidence are right."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from keras_nplm.explain.plots import create_plot
from keras_nplm.utils.paths import PathLike


class Calibration(Protocol):
    """The sums of `evaluation.calibration.Calibration`, which this package may not import."""

    counts: NDArray[np.float64]
    confidence_sums: NDArray[np.float64]
    correct_counts: NDArray[np.float64]


def plot_reliability(calibration: Calibration, path: PathLike) -> None:
    """Save the reliability diagram of `calibration` as a `.png`, `.svg` or `.pdf` file."""
    is_used = calibration.counts > 0
    counts = calibration.counts[is_used]
    confidences = calibration.confidence_sums[is_used] / counts
    accuracies = calibration.correct_counts[is_used] / counts
    with create_plot(path, width=4.8, height=4.8) as axes:
        axes.plot([0, 1], [0, 1], color="gray", linestyle="--", label="Perfect calibration")
        axes.plot(confidences, accuracies, marker="o", label="Fraction that is right")
        axes.bar(
            confidences, counts / counts.sum(), 0.04, alpha=0.3, label="Fraction of keystrokes"
        )
        axes.set(xlabel="Confidence of the first suggestion", xlim=(0, 1), ylim=(0, 1))
        axes.grid(alpha=0.3)
        axes.legend(loc="upper left")
