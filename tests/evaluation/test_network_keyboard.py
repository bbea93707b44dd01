"""The estimate of keystroke savings from a network's scores."""

import pytest
from keyboards import build_unigram_network

from keras_nplm import Keyboard, LanguageModel, Vocabulary
from keras_nplm.evaluation.keystroke_savings import measure_keystroke_savings
from keras_nplm.evaluation.network_keyboard import NetworkKeyboard
from keras_nplm.models.bundle import ModelBundle

LINES = [
    "Thanks for the birthday present, it was exactly what I needed.",
    "We should probably leave before the traffic gets worse.",
    "Did Margaret say whether the meeting in Chicago is on Thursday?",
    "My grandmother's recipe calls for cinnamon and two tablespoons of butter.",
    "I can't remember where I parked the car yesterday.",
    "The children were playing outside until it started raining.",
]


@pytest.fixture(scope="module")
def keyboard():
    counts = {"darn": 900, "the": 500, "to": 400, "that": 300, "this": 200, "tea": 100, "<unk>": 50}
    vocabulary = Vocabulary(counts, lexicon={"teapot": 50}, blocked=["darn"])
    return NetworkKeyboard(ModelBundle(build_unigram_network(vocabulary), vocabulary))


@pytest.mark.parametrize(
    ("line", "saved_count"),
    [("that", 3), ("that 1", 4), ("this", 1), ("teapot", 3), ("tea", 0), ("darn", 0), ("zebra", 0)],
)
def test_savings_match_a_count_on_paper(keyboard, line, saved_count):
    assert keyboard.estimate_keystroke_savings([line]) == 100 * saved_count / len(line)


def test_next_words_omit_blocked_ones(keyboard):
    assert keyboard.suggest_next_words(["So "]) == [["the", "to", "that"]]


def test_text_without_words_has_no_estimate(keyboard):
    assert keyboard.estimate_keystroke_savings(["123", ""]) is None


def test_the_estimate_is_near_the_figure_of_the_exported_file():
    exported = Keyboard("en_tiny")
    expected = measure_keystroke_savings(lambda t: [s.word for s in exported.suggest(t)], LINES)
    keyboard = NetworkKeyboard(LanguageModel.from_preset("en_tiny").bundle)
    savings = keyboard.estimate_keystroke_savings(LINES)
    assert savings == pytest.approx(expected["keystroke_savings"], abs=2)
