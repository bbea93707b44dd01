"""Default exports run on TensorFlow Lite 2.14, in the environment that `make test` creates."""

import json
import os
import random
import subprocess
import sys
from pathlib import Path

import keras
import pytest
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter
from networks import LETTER_PAIRS, randomize_weights

from keras_nplm import Keyboard, SampledOrFullSoftmax, export
from keras_nplm.presets import PRESET_NAMES, resolve_model_path

DEFAULT_PYTHON = Path(sys.prefix, "oldest-runtime/bin/python")
PYTHON = Path(os.environ.get("NPLM_OLDEST_RUNTIME_PYTHON", DEFAULT_PYTHON))
TEXT_COUNT = 500

pytestmark = pytest.mark.skipif(
    not PYTHON.exists(), reason=f"{PYTHON} does not exist. On Linux, make test creates it."
)


def sample_texts(keyboard):
    """Return random walks through the suggestions, ending in a space, a prefix or a typo."""
    generator, texts, context = random.Random(0), [], ""
    while len(texts) < TEXT_COUNT:
        word = generator.choice(keyboard.suggest(context, 8)).word
        typo = word[:2] + word[3:]
        texts.append(context + generator.choice(["", "", word[:1], word[:2], typo]))
        context = f"{context}{word} " if generator.random() < 0.85 else ""
    return texts


def assert_runs_on_oldest_runtime(path):
    keyboard = Keyboard(path)
    texts = sample_texts(keyboard)
    command = [PYTHON, "-I", Path(__file__).with_name("run_signatures.py"), path]
    process = subprocess.run(command, input=json.dumps(texts), capture_output=True, text=True)
    assert process.returncode == 0, process.stderr[-2000:]
    report = json.loads(process.stdout)

    model = schema.ModelT.InitFromPackedBuf(path.read_bytes())
    [entry] = (entry for entry in model.metadata if entry.name == b"min_runtime_version")
    declared_version = model.buffers[entry.buffer].data.tobytes().rstrip(b"\0").decode()
    assert declared_version == report["version"] == "2.14.0"
    assert set(report["signatures"]) == set(Interpreter(str(path)).get_signature_list())
    expected = ["".join(row.word for row in keyboard.suggest(text, 1)) for text in texts]
    match_count = sum(a == b for a, b in zip(report["words"], expected, strict=True))
    assert match_count >= 0.97 * TEXT_COUNT


def test_default_export_runs(tflite_path):
    assert_runs_on_oldest_runtime(tflite_path)


@pytest.mark.usefixtures("suggest_only")
def test_row_scales_and_a_recurrent_loop_run(tmp_path):
    size = len(LETTER_PAIRS)
    layers = [
        keras.layers.Embedding(size, 16),
        keras.layers.LSTM(64),
        keras.layers.Dense(64, "relu"),
    ]
    network = keras.Sequential(
        [keras.Input((3,), dtype="int32"), *layers, SampledOrFullSoftmax(size)]
    )
    export(randomize_weights(network, 0.3), tmp_path / "m.tflite", LETTER_PAIRS)
    assert_runs_on_oldest_runtime(tmp_path / "m.tflite")


@pytest.mark.parametrize("name", PRESET_NAMES)
def test_preset_runs(name):
    assert_runs_on_oldest_runtime(resolve_model_path(name, ".tflite"))
