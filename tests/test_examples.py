"""The examples, and the Python code in the README, run."""

import re
import runpy
import sys
from pathlib import Path

import keras
import pytest

from keras_nplm import LanguageModel
from keras_nplm.presets import PRESET_NAMES
from keras_nplm.training.finetuning import report

ROOT = Path(__file__).parent.parent


@pytest.fixture(autouse=True)
def use_a_small_model_for_presets(keras_path, tmp_path, monkeypatch):
    open_model = LanguageModel.from_preset

    def open_small_model(name):
        return open_model(keras_path if name in PRESET_NAMES else name)

    monkeypatch.setattr(LanguageModel, "from_preset", open_small_model)
    monkeypatch.setattr(report, "_SAMPLED_TOKEN_COUNT", 500)
    monkeypatch.chdir(tmp_path)


def list_needed_signatures(code):
    """Return the signatures besides `suggest` that `code` calls."""
    names = ["complete_phrase"] if ".complete_phrase(" in code else []
    return [*names, "learn", "suggest_with_touches"] if ".learn(" in code else names


@pytest.mark.parametrize("script", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.stem)
def test_example_runs(script, text_path, limit_signatures, monkeypatch, capsys):
    limit_signatures(*list_needed_signatures(script.read_text(encoding="utf-8")))
    arguments = [str(text_path), "en"]
    if script.stem == "chat_to_keyboard":
        template = "03/01/2027, 18:04 - Ana: {}\n03/01/2027, 18:05 - Ben: I would love frobnix\n"
        lines = text_path.read_text("utf-8").splitlines()[:100]
        Path("chat.txt").write_text("".join(map(template.format, lines)), "utf-8")
        arguments = ["chat.txt", "Ana"]
    monkeypatch.setattr(sys, "argv", [str(script), *arguments])
    keras.utils.set_random_seed(0)
    runpy.run_path(str(script))
    output = capsys.readouterr().out
    assert output.splitlines()[-1].startswith("['like'")
    assert "frobnix" not in output


def test_readme_code_runs(text_path, limit_signatures):
    Path("chat.txt").write_bytes(text_path.read_bytes())
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)
    assert blocks
    for block in blocks:
        Path("chat.tflite").unlink(missing_ok=True)
        limit_signatures(*list_needed_signatures(block))
        exec(block, {})
        assert Path("chat.tflite").exists() == ("chat.tflite" in block)
