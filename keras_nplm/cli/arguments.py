"""Resolves the MODEL and TEXT arguments of the commands."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from keras_nplm.presets import resolve_model_path
from keras_nplm.utils.cleanup import create_temporary_directory
from keras_nplm.utils.hub import is_hub_handle
from keras_nplm.utils.paths import PathLike
from keras_nplm.utils.validation import validate_integer

if TYPE_CHECKING:
    from keras_nplm import Keyboard, LanguageModel


def is_tflite(model: str) -> bool:
    """Return whether the MODEL argument names an exported file."""
    return Path(model).suffix.lower() == ".tflite"


def list_model_files(model: str) -> list[Path]:
    """Return the `.keras` file of the MODEL argument, which must exist, or none for a handle."""
    return [] if is_hub_handle(model) else [resolve_model_path(model, ".keras")]


def list_input_files(text: Sequence[str], options: Mapping[str, Any]) -> list[Path]:
    """Return the files that TEXT and `options` name, which no output may replace."""
    from keras_nplm.text.readers import open_text

    paths = [*text, *filter(None, [options.get("valid")])]
    other_paths = filter(None, map(options.get, ("allow", "block", "emoji", "lexicon", "layout")))
    return [*(open_text(paths).list_files() if paths else []), *map(Path, other_paths)]


def open_validation_text(
    valid: str | None, encoding: str, column: str | None, sender: str | None, **options: Any
) -> dict[str, Any]:
    """Return `options` with `valid` as a `TextSource`, or `None`. A wrong path fails here."""
    from keras_nplm.text.readers import open_text

    if valid is None:
        if column is not None or sender is not None:
            raise ValueError("--column and --sender apply to the text of --valid. Pass that too.")
        return options | {"valid": None}
    (source := open_text(valid, encoding, column, sender=sender)).list_files()
    return options | {"valid": source}


def load_language_model(model: str, needs_tensorflow: bool = False) -> "LanguageModel":
    """Load the MODEL argument with Keras, on TensorFlow if `needs_tensorflow` is true."""
    if is_tflite(model):
        raise ValueError(f"{model} only suggests words. Pass the .keras file that it came from.")
    list_model_files(model)  # A wrong name fails before the slow import.
    if needs_tensorflow:
        os.environ["KERAS_BACKEND"] = "tensorflow"
    from keras_nplm import LanguageModel

    return LanguageModel.from_preset(model)


def load_keyboard(
    models: str | Sequence[str], learns: bool = False, memory: str | None = None
) -> "Keyboard":
    """Load one or several MODEL arguments as a `Keyboard`. A `.keras` file is converted."""
    from keras_nplm import Keyboard
    from keras_nplm.runtime.keyboard import MAX_MODEL_COUNT

    models = [models] if isinstance(models, str) else list(models)
    validate_integer("The number of models", len(models), 1, MAX_MODEL_COUNT)
    exports = list(map(_find_export, models))
    if exports == [None]:
        return load_language_model(models[0], needs_tensorflow=True).keyboard(learns, memory)
    pairs = zip(models, exports, strict=True)
    return Keyboard([export or _convert_model(model) for model, export in pairs], memory)


def _find_export(model: str) -> PathLike | None:
    """Return what `Keyboard` opens for a MODEL argument, or `None` if it needs conversion."""
    if Path(model).suffix == ".keras":
        return None
    if not is_hub_handle(model):
        return model
    try:
        return resolve_model_path(model, ".tflite")
    except FileNotFoundError:
        if is_tflite(model):
            raise
        return None  # `LanguageModel.save` uploads no `.tflite`.


def _convert_model(model: str) -> bytes:
    """Return the `.tflite` file of a MODEL argument, with float32 weights."""
    with create_temporary_directory() as temporary_directory:
        path = temporary_directory / "model.tflite"
        load_language_model(model, needs_tensorflow=True).export(path, float32=True)
        return path.read_bytes()
