"""Validates where a model is published, without importing Keras."""

import os
from pathlib import Path

from keras_nplm.utils import hub
from keras_nplm.utils.atomic_write import validate_output_path
from keras_nplm.utils.paths import PathLike


def validate_destination(destination: PathLike, public: bool) -> None:
    """Raise an error unless `destination` is a repository's handle or a writable directory."""
    if hub.is_hub_handle(destination):
        return hub.validate_repository_handle(str(destination))
    path = Path(destination)
    if "://" in os.fspath(destination) or path.is_file() or path.suffix in (".keras", ".tflite"):
        raise ValueError(
            f"destination must be hf://USER/MODEL or a directory, but is {destination}."
        )
    if public:
        raise ValueError(f"public applies only to an hf:// handle, but destination is {path}.")
    validate_output_path(path)
