"""The files and cards of the models that are installed with the package."""

import hashlib
import json
import zlib

import pytest
from ai_edge_litert import schema_py_generated as schema
from click.testing import CliRunner
from installed_presets import get_known_words, load_keyboard, load_model

from keras_nplm import Keyboard
from keras_nplm.cli import nplm
from keras_nplm.presets import PRESET_DIRECTORY, PRESET_NAMES, load_cards

STALE_MESSAGE = "The preset is stale. Run `python zoo/export_preset.py NAME DATA` for each preset."
MAX_BYTES = {"en": 5e6, "de": 4e6, "fr": 4e6, "en_tiny": 1.5e6}


def list_operators(tflite_path):
    """Return the built-in operator codes of each subgraph, sorted."""
    model = schema.ModelT.InitFromPackedBuf(tflite_path.read_bytes())
    return sorted(
        sorted(model.operatorCodes[op.opcodeIndex].builtinCode for op in subgraph.operators or ())
        for subgraph in model.subgraphs
    )


@pytest.mark.parametrize(("preset", "letter"), [("de", "z"), ("es", "ñ"), ("ru", "й")])
def test_the_layout_is_that_of_the_language(preset, letter):
    expected_centers = {"z": (5.5, 0.5), "ñ": (9.5, 1.5), "й": (0.5, 0.5)}
    assert tuple(load_keyboard(preset).info()["layout"][letter]) == expected_centers[letter]


@pytest.mark.parametrize("preset", PRESET_NAMES)
def test_preset_files_are_consistent(preset):
    model, keyboard = load_model(preset), load_keyboard(preset)
    assert keyboard.info()["bytes"] <= MAX_BYTES.get(preset, 3e6)
    assert keyboard.language == preset[:2]
    assert not any(map(str.isdigit, "".join([*model.vocabulary.words, *model.vocabulary.lexicon])))

    suggestion = keyboard.suggest("")[0]
    assert suggestion.word.lower() in get_known_words(preset)
    expected_score = model.score(suggestion.word).words[0].log_probability
    assert suggestion.score == pytest.approx(expected_score, abs=0.1)


@pytest.mark.parametrize("preset", PRESET_NAMES)
def test_tflite_file_was_exported_from_the_keras_file(preset):
    card = load_keyboard(preset).info()
    expected_digest = hashlib.sha256((PRESET_DIRECTORY / f"{preset}.keras").read_bytes())
    assert card.get("keras_sha256") == expected_digest.hexdigest(), STALE_MESSAGE
    assert card["credit"] == load_model(preset).card["credit"] == load_cards()[preset]["credit"]


def test_tflite_files_match_the_present_exporter(tmp_path):
    # Only the smallest preset is exported again. The others must come from the same source code.
    digests = {load_keyboard(preset).info().get("exporter_sha256") for preset in PRESET_NAMES}
    assert len(digests) == 1, STALE_MESSAGE
    assert None not in digests, STALE_MESSAGE

    load_model("en_tiny").export(path := tmp_path / "en_tiny.tflite")
    has_same_operators = list_operators(path) == list_operators(PRESET_DIRECTORY / path.name)
    assert has_same_operators, STALE_MESSAGE
    expected_keyboard, keyboard = Keyboard(path), Keyboard("en_tiny")
    message = "I saw teh porcupine, and Zuriel cant wait. THANK YOU tommorow"
    for _ in range(2):  # With an empty memory, and after learning the message.
        for length in range(len(message) + 1):
            expected_rows = expected_keyboard.suggest(message[:length], 8)
            rows = keyboard.suggest(message[:length], 8)
            expected_scores = pytest.approx([row.score for row in expected_rows], abs=0.01)
            assert [row.score for row in rows] == expected_scores, STALE_MESSAGE
            assert {(row.word, row.replace, row.flags) for row in rows} == {
                (row.word, row.replace, row.flags) for row in expected_rows
            }, STALE_MESSAGE
        expected_keyboard.learn(message)
        keyboard.learn(message)


def test_presets_command_prints_complete_cards():
    cards = json.loads(CliRunner().invoke(nplm, ["presets", "--json"]).stdout)
    assert list(cards) == ["en", "de", "fr", "es", "pt", "it", "nl", "ru", "en_tiny"]
    for card in cards.values():
        assert all(map(card.get, ["data", "credit", "licence", "size", "figures", "biases"]))
    assert CliRunner().invoke(nplm, ["presets", "de"]).stdout.startswith("de\n  language  de\n")


def test_the_compressed_presets_leave_the_wheel_under_60_megabytes():
    contents = (path.read_bytes() for path in PRESET_DIRECTORY.glob("*.*"))
    assert sum(len(zlib.compress(content, 1)) for content in contents) < 59e6
