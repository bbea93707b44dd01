"""The installed models. Each consists of a `.keras` file, a `.tflite` file and a model card."""

import functools
import json
import os
import re
import zipfile
from pathlib import Path
from typing import Any

from keras_nplm.utils import hub

PRESET_NAMES = ("en", "de", "fr", "es", "pt", "it", "nl", "ru", "en_tiny")
PRESET_DIRECTORY = Path(__file__).parent


def resolve_model_path(model: str | os.PathLike[str], suffix: str) -> Path:
    """Return the local path of `model`, and download it if it is an `hf://` handle.

    `suffix` selects among the files of a preset, a published directory or a repository.
    """
    if model in PRESET_NAMES:
        return PRESET_DIRECTORY / f"{model}{suffix}"
    if hub.is_hub_handle(model):
        return hub.download_model(str(model), suffix)
    for path in (Path(model), Path(model, hub.PUBLISHED_STEM + suffix)):
        if path.is_file():
            return path
    raise FileNotFoundError(
        f"{model} is neither a file nor a preset. Pass the path of a model file or of a directory "
        f"from nplm publish, or one of {', '.join(PRESET_NAMES)}."
    )


@functools.cache
def read_default_blocklist(language: str) -> frozenset[str]:
    """Return the blocked entries of the preset for the tag `language`, or none if it has no preset.

    >>> read_default_blocklist("en-GB") == read_default_blocklist("en") != frozenset()
    True
    """
    if (name := get_primary_language(language)) not in PRESET_NAMES:
        return frozenset()
    with zipfile.ZipFile(resolve_model_path(name, ".keras")) as archive:
        return frozenset(json.loads(archive.read("assets/vocabulary.json"))["blocked"])


def get_primary_language(language: str) -> str:
    """Return the first subtag of the tag `language`, such as `en` for `en-GB` and `en_GB`."""
    return re.split("[-_]", language)[0]


def load_cards() -> dict[str, dict[str, Any]]:
    """Return each preset's data, credits, licence, size, figures and known biases."""
    return {
        name: json.loads((PRESET_DIRECTORY / f"{name}.json").read_bytes()) for name in PRESET_NAMES
    }
