import pytest

from keras_nplm.evaluation.keystroke_savings import measure_keystroke_savings


def test_metrics_match_manual_calculation():
    suggestions = {
        "": ["Hi", "x", "y"],
        "Hi t": ["a", "THERE"],
        "Hi the": ["there"],
        "Hi there, ": ["a"] * 3 + ["Tom"],
    }
    metrics = measure_keystroke_savings(
        lambda text: suggestions.get(text, []), [" Hi there, Tom 2nd\n"]
    )
    # "Hi " costs 1 and not 3. "there" costs 2 and not 5, or 4 in its exact case.
    assert metrics == pytest.approx(
        {
            "keystroke_savings": 500 / 17,
            "exact_case_savings": 300 / 17,
            "top1": 100 / 3,
            "top3": 100 / 3,
        }
    )


def test_apostrophes_accents_and_turkish_i():
    metrics = measure_keystroke_savings(
        lambda text: ["can't", "café", "istanbul"], ["can’t cafe\u0301 İstanbul"]
    )
    assert metrics["keystroke_savings"] == pytest.approx(100 * (5 + 4 + 7) / 19)


def test_text_without_words_is_rejected():
    with pytest.raises(ValueError, match="no words"):
        measure_keystroke_savings(lambda text: [], ["1 2 3"])
