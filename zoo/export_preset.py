"""Writes a preset's `.tflite` file and its card: python zoo/export_preset.py NAME DATA.

The card's figures are measured on each `test.txt` of `test_corpora`.
"""

import hashlib
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from settings import PRESET_DIRECTORY, PRESETS

from keras_nplm import LanguageModel


def hash_exporter_source() -> str:
    """Return the SHA-256 digest of the packages that determine an exported graph."""
    digest = hashlib.sha256()
    for package in ("engine", "exporting", "lexicon"):
        for path in sorted((PRESET_DIRECTORY.parent / package).rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()


def measure_keystroke_savings(tflite_path: Path, text_path: Path) -> str:
    """Return the result of `nplm evaluate --typing` as a phrase for the card."""
    command = [sys.executable, "-m", "keras_nplm", "evaluate", str(tflite_path), str(text_path)]
    process = subprocess.run([*command, "--typing", "--json"], stdout=subprocess.PIPE, check=True)
    metrics = json.loads(process.stdout)
    return (
        f"saves {metrics['keystroke_savings']:.2f}% of keystrokes, "
        f"{metrics['exact_case_savings']:.2f}% with exact case"
    )


def export_preset(name: str, data_directory: Path) -> None:
    """Write `NAME.tflite` and `NAME.json` beside the preset's `.keras` file."""
    preset, keras_path = PRESETS[name], PRESET_DIRECTORY / f"{name}.keras"
    model = LanguageModel.from_preset(keras_path)
    # tests/presets/ reads these digests to detect a stale export.
    model.card = model.card | {
        "keras_sha256": hashlib.sha256(keras_path.read_bytes()).hexdigest(),
        "exporter_sha256": hash_exporter_source(),
    }
    with tempfile.TemporaryDirectory() as temporary_directory:
        model.export(temporary_path := Path(temporary_directory, "model.tflite"))
        content = temporary_path.read_bytes()
    if len(content) > 1e6 * preset["max_megabytes"]:
        raise ValueError(
            f"{name}.tflite would have {len(content):,} bytes, but `max_megabytes` is "
            f"{preset['max_megabytes']}. Make the export or the preset smaller."
        )
    (tflite_path := keras_path.with_suffix(".tflite")).write_bytes(content)

    vocabulary = model.vocabulary
    card = {
        "language": preset["language"],
        "size": f"{len(content) / 1e6:.2f} MB as a .tflite, with {len(vocabulary):,} words in the "
        f"network and {len(vocabulary.lexicon):,} in the lexicon",
        "data": preset["data"],
        **{key: model.card[key] for key in ("licence", "credit", "biases")},
        "figures": {
            corpus: measure_keystroke_savings(tflite_path, data_directory / corpus / "test.txt")
            for corpus in preset["test_corpora"]
        },
    }
    card_text = json.dumps(card, indent=2, ensure_ascii=False)
    keras_path.with_suffix(".json").write_text(f"{card_text}\n", "utf-8")
    print(name, card["size"], card["figures"])


if __name__ == "__main__":
    export_preset(sys.argv[1], Path(sys.argv[2]))
