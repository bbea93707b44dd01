"""Files from each released format keep their predictions. Never regenerate a fixture."""

import json
import shutil
from pathlib import Path

import pytest

from keras_nplm import Keyboard, LanguageModel
from keras_nplm.models.model_info import read_model_info

EXPECTATION_PATHS = sorted(Path(__file__).parent.glob("fixtures/*.json"))


@pytest.fixture(params=EXPECTATION_PATHS, ids=lambda path: path.stem)
def stored_model(request):
    return request.param, json.loads(request.param.read_text(encoding="utf-8"))


def assert_suggestions_match(keyboard, expected):
    for text, rows in expected["suggestions"].items():
        actual = keyboard.suggest(text)
        assert [[s.word, s.replace, s.flags] for s in actual] == [[w, r, f] for w, _, r, f in rows]
        assert [s.score for s in actual] == pytest.approx([row[1] for row in rows], abs=0.1)


def test_a_stored_tflite_keeps_its_suggestions(stored_model):
    path, expected = stored_model
    assert_suggestions_match(Keyboard(path.with_suffix(".tflite")), expected)


def test_a_stored_network_keeps_its_scores(stored_model):
    path, expected = stored_model
    model = LanguageModel.from_preset(path.with_suffix(".keras"))
    for text, (mixed, network_only) in expected["log_probabilities"].items():
        assert model.score(text).log_probability == pytest.approx(mixed, abs=1e-3)
        assert model.score(text, network_only=True).log_probability == pytest.approx(
            network_only, abs=1e-3
        )
    assert read_model_info(path.with_suffix(".keras")) == model.info()


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parent.glob("fixtures/*.memory")), ids=lambda p: p.stem
)
def test_a_stored_memory_works_with_its_own_model_and_a_new_one(path, tflite_path, tmp_path):
    expected = json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))["personal"]
    memory_path = shutil.copy(path, tmp_path)
    assert_suggestions_match(
        Keyboard(path.with_suffix(".tflite"), memory_path), {"suggestions": expected}
    )
    current_keyboard = Keyboard(tflite_path, memory_path)
    for text, [(word, *_), *_] in expected.items():
        assert word in [suggestion.word for suggestion in current_keyboard.suggest(text)]


def test_stored_word_lists_and_a_stored_dictionary_keep_every_entry(tmp_path):
    path = Path(__file__).parent / "fixtures/release-0.4.0.keras"
    vocabulary = LanguageModel.from_preset(path).vocabulary
    assert list(vocabulary.emoji_keywords["pizza"]) == ["🍕"]
    assert set(vocabulary.blocked) == {"darn", "polish garden"}
    assert "well-known" in vocabulary.lexicon

    memory_path = shutil.copy(path.with_suffix(".memory"), tmp_path)
    keyboard, plain_keyboard = Keyboard("en", memory_path), Keyboard("en")
    assert plain_keyboard.suggest("some chees")[0].word == "cheese"
    assert "cheese" not in [row.word for row in keyboard.suggest("some chees", 8)]
    assert plain_keyboard.get_autocorrection("I saw teh")
    assert not keyboard.get_autocorrection("I saw teh")


def test_a_file_without_the_signatures_says_how_to_get_them():
    keyboard = Keyboard(Path(__file__).parent / "fixtures/version1.tflite")
    with pytest.raises(ValueError, match=r"cannot learn\. Export it again"):
        keyboard.learn("Zuri")
