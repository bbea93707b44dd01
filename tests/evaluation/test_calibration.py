from types import SimpleNamespace

import pytest

from keras_nplm import Keyboard
from keras_nplm.evaluation.calibration import Calibration
from keras_nplm.evaluation.keystroke_savings import evaluate_keyboard
from keras_nplm.explain.reliability import plot_reliability
from keras_nplm.runtime.suggestion import Suggestion


def test_every_keystroke_counts_even_after_the_word_was_offered(tmp_path):
    first_rows = {"": ("Cat", 0.95), "c": ("cow", 0.25), "ca": ("cat", 1.0)}
    keyboard = SimpleNamespace(
        suggest=lambda text: [Suggestion(first_rows[text][0], 0, 0, 1, first_rows[text][1])]
    )
    metrics = evaluate_keyboard(keyboard, ["cat"], calibration=(calibration := Calibration()))
    assert metrics["calibration_error"] == pytest.approx((0.05 + 0.25) / 3)
    assert metrics["brier_score"] == pytest.approx((0.05**2 + 0.25**2) / 3)
    plot_reliability(calibration, tmp_path / "diagram.svg")
    assert "Confidence of the first suggestion" in (tmp_path / "diagram.svg").read_text("utf-8")


@pytest.mark.parametrize("text", ["", "I ", "I w", "Thank you very mu", "I saw teh", "zzqx"])
def test_confidences_are_probabilities_of_exclusive_rows(text):
    confidences = [row.confidence for row in Keyboard("en_tiny").suggest(text, 8)]
    assert min(confidences, default=0) >= 0
    assert sum(confidences) <= 1.001
