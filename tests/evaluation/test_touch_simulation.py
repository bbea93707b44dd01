import random

import numpy as np
import pytest

from keras_nplm import Keyboard
from keras_nplm.evaluation.touch_simulation import (
    TouchSimulator,
    evaluate_autocorrection,
    measure_word_errors,
)

# The thresholds of the three edits are 0.004, 0.008 and 0.012.
DELETE, DUPLICATE, TRANSPOSE, KEEP = 0.0039, 0.0079, 0.0119, 0.0121


@pytest.fixture
def script_randomness(monkeypatch):
    """Replace the uniform samples, and the Gaussian ones in standard deviations (x, y, x, ...)."""

    def script_randomness(uniform=(), gaussian=()):
        uniform, gaussian = iter(uniform), iter(gaussian)
        monkeypatch.setattr(random.Random, "random", lambda _: next(uniform, KEEP))
        monkeypatch.setattr(
            random.Random, "gauss", lambda _, mean, sigma: mean + sigma * next(gaussian, 0)
        )

    return script_randomness


@pytest.mark.parametrize(
    ("word", "samples", "expected"),
    [
        ("Cat", [KEEP, DELETE], "Ct"),
        ("Cat", [DUPLICATE], "Ccat"),
        ("Cat", [KEEP, TRANSPOSE], "aCt"),
        ("Cat", [TRANSPOSE], "Cat"),
        ("Cat", [DELETE] * 3, "Cat"),
        ("l'Œuvre", [], "lOeuvre"),
        ("Größe", [], "Grosse"),
    ],
)
def test_edits_and_omitted_characters(script_randomness, word, samples, expected):
    script_randomness(uniform=samples)
    assert TouchSimulator("qwerty", "high", 0).type_word(word)[0] == expected


@pytest.mark.parametrize(
    ("noise_level", "expected_letters", "expected_points"),
    [("high", "Wa", [(1.108, 0.7), (1.0, 1.5)]), ("low", "Qa", [(0.975, 0.67), (1.0, 1.5)])],
)
def test_a_touch_types_the_key_under_it(
    script_randomness, noise_level, expected_letters, expected_points
):
    script_randomness(gaussian=[-3, 0, 1.9, 1])  # The first point is left of the keyboard.
    letters, points = TouchSimulator("qwerty", noise_level, 0).type_word("Qa")
    assert letters == expected_letters
    assert np.array(points) == pytest.approx(np.array(expected_points))


def test_a_custom_layout_keeps_its_own_letters(script_randomness):
    script_randomness()
    simulator = TouchSimulator({"Ä": (0.5, 0.5), "o": (0.9, 0.5)}, "low", 0)
    assert simulator.type_word("äö") == ("äo", [(0.5, 0.5), (0.9, 0.5)])
    assert simulator.type_word("ab") is None


def test_rates_match_manual_calculation(script_randomness):
    script_randomness(uniform=[KEEP] * 3 + [KEEP, DELETE, KEEP] + [DUPLICATE])
    corrections, calls = {"ct": "CAT", "cant": "can’t", "fish": "dish"}, []

    def commit_word(context, typed, points):
        calls.append((context, typed, len(points)))
        return corrections.get(typed, typed)

    lines = [" The cat, 2nd да, so can’t\n", "fish it is"]
    metrics = measure_word_errors(commit_word, lines, TouchSimulator("qwerty", "high", 0))
    assert calls[:5] == [
        ("", "The", 3),
        ("The ", "ct", 2),
        ("The CAT, 2nd да, ", "sso", 3),
        ("The CAT, 2nd да, sso ", "cant", 4),
        ("", "fish", 4),
    ]
    # Of 7 words, "ct", "sso" and "cant" are mistyped, and "sso" and "dish" are committed.
    assert metrics == pytest.approx(
        {"uncorrected_error_rate": 300 / 7, "word_error_rate": 200 / 7, "false_correction_rate": 25}
    )


def test_the_seed_determines_the_touches():
    first, repeated, other = (
        TouchSimulator("azerty", "low", s).type_word("oui") for s in (1, 1, 2)
    )
    assert first == repeated != other


def test_a_keyboard_commits_its_corrections(script_randomness):
    script_randomness(uniform=[KEEP] * 6 + [TRANSPOSE])  # "I saw teh cat".
    keyboard = Keyboard("en")
    assert evaluate_autocorrection(keyboard, iter(["I saw the cat"])) == {
        "uncorrected_error_rate": 25,
        "word_error_rate": 0,
        "false_correction_rate": 0,
    }
    assert keyboard.layout is None


def test_a_line_is_learned_as_it_was_committed(script_randomness, monkeypatch):
    script_randomness(uniform=[KEEP] * 6 + [TRANSPOSE])
    learned_lines = []
    monkeypatch.setattr(Keyboard, "get_autocorrection", lambda *_: None)
    monkeypatch.setattr(Keyboard, "learn", lambda _, line: learned_lines.append(line))
    evaluate_autocorrection(Keyboard("en_tiny"), ["I saw the cat, 2 times!", "So"], learn=True)
    assert learned_lines == ["I saw teh cat, 2 times!", "So"]


@pytest.mark.parametrize("use_touch_points", [True, False])
@pytest.mark.parametrize(
    ("keyboard_layout", "layout", "expected_point"),
    [(None, None, (0.5, 0.5)), ("qwerty", None, (1.0, 1.5)), ("azerty", "qwerty", (1.0, 1.5))],
)
def test_the_keyboard_receives_the_layout_and_the_touch_points(
    script_randomness, monkeypatch, keyboard_layout, layout, expected_point, use_touch_points
):
    script_randomness()
    calls = []
    monkeypatch.setattr(
        Keyboard, "get_autocorrection", lambda self, *args: calls.append((self.layout["a"], *args))
    )
    keyboard = Keyboard("fr", layout=keyboard_layout)
    evaluate_autocorrection(keyboard, ["a"], layout=layout, use_touch_points=use_touch_points)
    assert calls == [(expected_point, "a", [expected_point] if use_touch_points else None)]


def test_an_unknown_noise_level_is_refused():
    with pytest.raises(ValueError, match="noise_level must be one of low, high, but is 'none'"):
        TouchSimulator("qwerty", "none", 0)
