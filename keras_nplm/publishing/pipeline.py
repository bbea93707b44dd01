"""Writes a model's `.keras` file, `.tflite` file and Hub card, to a directory or to the Hub."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from keras_nplm.evaluation.keystroke_savings import measure_keystroke_savings
from keras_nplm.exporting.formats import export_bundle
from keras_nplm.exporting.validation_text import read_validation_lines
from keras_nplm.models.bundle import ModelBundle
from keras_nplm.models.serialization import save_bundle
from keras_nplm.models.word_editing import edit_words
from keras_nplm.presets import PRESET_DIRECTORY
from keras_nplm.publishing.destination import validate_destination
from keras_nplm.publishing.hub_card import format_hub_card, get_licence
from keras_nplm.runtime.keyboard import Keyboard
from keras_nplm.runtime.layouts import Layout
from keras_nplm.text.readers import Paths, TextSource, open_text
from keras_nplm.utils import hub
from keras_nplm.utils.atomic_write import write_atomically
from keras_nplm.utils.cleanup import create_temporary_directory
from keras_nplm.utils.paths import PathLike


def publish_bundle(
    bundle: ModelBundle,
    destination: PathLike,
    *,
    public: bool = False,
    valid: Paths | TextSource | None = None,
    max_size: float | None = None,
    layout: Layout | PathLike | None = None,
    report_warning: Callable[[str], object] | None = None,
) -> dict[str, Any]:
    """Publish `bundle` as `LanguageModel.publish` does, with warnings to `report_warning`."""
    validate_destination(destination, public)
    handle = str(destination) if hub.is_hub_handle(destination) else None
    lines = None if valid is None else read_validation_lines(valid)
    bundle, _ = edit_words(bundle)  # Both files have the default blocklist.
    if report_warning and not get_licence(bundle.card):
        report_warning("The card states no licence. Set one with nplm edit --licence.")

    def write_files(directory: Path) -> dict[str, Any]:
        tflite_path = directory / f"{hub.PUBLISHED_STEM}.tflite"
        report = export_bundle(
            bundle,
            tflite_path,
            max_size=max_size,
            valid=None if lines is None else open_text(lines=lines),
            layout=layout,
            report_warning=report_warning,
        )
        if lines is not None:
            report |= _measure_typing(Keyboard(tflite_path), lines)
        save_bundle(bundle, tflite_path.with_suffix(".keras"))
        hub_card = format_hub_card(bundle, report, handle)
        (directory / "README.md").write_text(hub_card, "utf-8", newline="\n")
        if str(bundle.card.get("recipe")).startswith("preset "):  # Its sources require them.
            shutil.copyfile(PRESET_DIRECTORY / "NOTICES.txt", directory / "NOTICES.txt")
        return {"files": sorted(path.name for path in directory.iterdir()), **report}

    if handle is None:
        with write_atomically(destination) as directory:
            directory.mkdir()
            return write_files(directory)
    with create_temporary_directory() as directory:
        report = write_files(directory)
        return {"private": hub.upload_directory(handle, directory, public), **report}


def _measure_typing(keyboard: Keyboard, lines: list[str]) -> dict[str, float]:
    metrics = measure_keystroke_savings(
        lambda text: [suggestion.word for suggestion in keyboard.suggest(text)], lines
    )
    return metrics | {"valid_characters": sum(map(len, lines))}
