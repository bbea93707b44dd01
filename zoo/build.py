"""Builds a preset from its corpora: python zoo/build.py NAME DATA WORK. See docs/presets.md.

WORK keeps the result of each long step, so that the same command continues an interrupted build.
"""

import sys
from pathlib import Path

from export_preset import export_preset
from finish import finish_model
from float16_archive import save_with_float16_weights
from settings import PRESET_DIRECTORY, PRESETS
from train import train_network

from keras_nplm import LanguageModel


def build_preset(name: str, data_directory: Path, work_directory: Path) -> None:
    """Write the `.keras` file, the `.tflite` file and the card of the preset `name`."""
    preset = PRESETS[name]
    work_directory.mkdir(parents=True, exist_ok=True)
    if not (path := work_directory / f"{name}.keras").exists():
        checkpoint = path.with_suffix(".checkpoint")
        train_network(name, preset, data_directory, checkpoint).save(path)
        checkpoint.unlink()
    if "distillation" in preset:
        trained_path, path = path, work_directory / f"{name}-distilled.keras"
        if not path.exists():
            from distillation import distill_teacher  # Imports PyTorch.

            model = LanguageModel.from_preset(trained_path)
            distill_teacher(model, preset, data_directory, work_directory / "teacher")
            model.save(path)

    print(f"Finishing {path}. Delete it to train again.")
    model = LanguageModel.from_preset(path)
    finish_model(model, name, preset, data_directory)
    save_with_float16_weights(model, PRESET_DIRECTORY / f"{name}.keras")
    export_preset(name, data_directory)


if __name__ == "__main__":
    build_preset(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
