"""`compare` and `nplm compare`."""

import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from isolated import run_nplm

from keras_nplm import Keyboard, compare
from keras_nplm.cli import nplm
from keras_nplm.comparison.bootstrap import compute_paired_interval
from keras_nplm.evaluation.keystroke_savings import measure_keystroke_savings
from keras_nplm.evaluation.touch_simulation import evaluate_autocorrection
from keras_nplm.exporting import tflite

LINES = ["Please restart the zorblat.", "She said it was good.", "Nobody knows why.", "42"] * 8
RELEASED_PATH = Path(__file__).parents[1] / "fixtures/version1.tflite"


@pytest.fixture(scope="module")
def result(tflite_path):
    return compare("en_tiny", tflite_path, lines=iter(LINES), verbose=False)


def test_the_figures_are_those_of_evaluate(result, tflite_path):
    for name, keyboard in {"first": Keyboard("en_tiny"), "second": Keyboard(tflite_path)}.items():
        expected = measure_keystroke_savings(
            lambda text, keyboard=keyboard: [s.word for s in keyboard.suggest(text)], LINES
        )
        expected |= evaluate_autocorrection(keyboard, LINES) | keyboard.info()
        for metric in ("keystroke_savings", "top1", "top3", "word_error_rate", "bytes"):
            assert result["metrics"][metric][name] == pytest.approx(expected[metric])
    assert (result["lines"], result["words"]) == (32, 96)


def test_words_of_only_one_vocabulary_gain_and_lose_most(result):
    assert result["gained_words"][0] == {"word": "zorblat", "count": 8, "keystrokes": 8 * 6}
    assert result["lost_words"][0]["word"] in ("nobody", "knows", "why")


def test_better_follows_the_direction_of_each_metric(result):
    metrics = result["metrics"]
    assert [metrics[name]["better"] for name in ("top1", "bytes")] == ["second", "second"]
    assert metrics["top1"]["difference"] > 0 > metrics["bytes"]["difference"]


def test_a_keras_model_is_measured_as_its_export(keras_path, tflite_path, monkeypatch):
    monkeypatch.setattr(tflite, "convert_to_tflite", lambda *_, **__: tflite_path.read_bytes())
    result = compare(Keyboard(tflite_path), keras_path, lines=LINES, verbose=False)
    del result["metrics"]["microseconds"]
    for row in result["metrics"].values():
        assert (row["difference"], row["interval"], row["better"]) == (0, [0, 0], None)
    assert result["gained_words"] == result["lost_words"] == []


def test_the_interval_is_that_of_the_paired_standard_error():
    differences = np.random.default_rng(0).normal(0.5, 2, 400)
    margin = 1.96 * differences.std() / np.sqrt(400)
    expected = (differences.mean() + np.array([-margin, margin])) / 10
    assert compute_paired_interval(differences, np.full(400, 10), 0) == pytest.approx(
        expected, abs=0.002
    )
    assert compute_paired_interval(differences[:19], np.ones(19), 0) is None


def test_the_command_needs_no_framework_and_reads_released_files(tmp_path):
    (text_path := tmp_path / "text.txt").write_text("\n".join(LINES))
    arguments = ["compare", RELEASED_PATH, "en_tiny", text_path, "--plot", tmp_path / "plot.svg"]
    process = run_nplm(*arguments, "--json", without=["tensorflow", "keras"])
    assert json.loads(process.stdout)["metrics"]["word_error_rate"]["better"] == "second"
    assert "32/32" in process.stderr
    assert "Word error rate" in (tmp_path / "plot.svg").read_text("utf-8")


@pytest.mark.parametrize(
    ("models", "text", "expected"),
    [
        (["de", "en_tiny"], "Thank you very much.\n" * 20, "en_tiny saves more keystrokes"),
        (["en_tiny", "en_tiny"], "Thank you.\n" * 20, "may be chance"),
        (["en_tiny", "en_tiny"], "日本語\n", "too short"),
        (["en_tiny", "en_tiny"], "42\n", "no words to type"),
        (["en_tiny", "missing.keras"], "Hello\n", "neither a file nor a preset"),
    ],
    ids=["better", "equal", "short", "wordless", "missing"],
)
def test_the_last_line_is_the_verdict_or_the_error(models, text, expected, tmp_path):
    (text_path := tmp_path / "text.txt").write_text(text, "utf-8")
    result = CliRunner().invoke(nplm, ["compare", *models, str(text_path)], catch_exceptions=False)
    assert expected in (result.stdout or result.stderr).splitlines()[-1]
