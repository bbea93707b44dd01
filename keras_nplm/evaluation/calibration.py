"""Compares the confidence of the first suggestion with how often it is right."""

import numpy as np

BIN_COUNT = 10


class Calibration:
    """Sums over first suggestions, in `BIN_COUNT` equal ranges of confidence.

    Attributes:
        counts: The number of suggestions in each bin.
        confidence_sums: The sum of their confidences.
        correct_counts: How many of them were right.

    >>> calibration = Calibration()
    >>> calibration.add_suggestion(0.75, True)
    >>> calibration.add_suggestion(0.75, False)
    >>> calibration.compute_metrics()
    {'calibration_error': 0.25, 'brier_score': 0.3125}
    """

    def __init__(self) -> None:
        self.counts, self.confidence_sums, self.correct_counts = np.zeros((3, BIN_COUNT))
        self._squared_error_sum = 0.0

    def add_suggestion(self, confidence: float, is_correct: bool) -> None:
        """Count one first suggestion."""
        index = min(int(confidence * BIN_COUNT), BIN_COUNT - 1)
        self.counts[index] += 1
        self.confidence_sums[index] += confidence
        self.correct_counts[index] += is_correct
        self._squared_error_sum += (confidence - is_correct) ** 2

    def compute_metrics(self) -> dict[str, float]:
        """Return the expected calibration error and the Brier score, if anything was counted."""
        if not (count := float(self.counts.sum())):
            return {}
        gaps = np.abs(self.confidence_sums - self.correct_counts)
        return {
            "calibration_error": float(gaps.sum()) / count,
            "brier_score": self._squared_error_sum / count,
        }
