"""Saves a model with float16 weights, which halves the size of a preset's `.keras` file."""

import io
import tempfile
import zipfile
from pathlib import Path

import h5py
import numpy as np

from keras_nplm import LanguageModel

_WEIGHTS_MEMBER = "model.weights.h5"


def save_with_float16_weights(model: LanguageModel, path: Path) -> None:
    """Write a compressed `.keras` file, whose weights load as float32."""
    with tempfile.TemporaryDirectory() as temporary_directory:
        model.save(float32_path := Path(temporary_directory, "model.keras"))
        path.write_bytes(_convert_weights_to_float16(float32_path))


def _convert_weights_to_float16(path: Path) -> bytes:
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with (
        h5py.File(io.BytesIO(members[_WEIGHTS_MEMBER])) as float32_file,
        h5py.File(weights_buffer := io.BytesIO(), "w") as float16_file,
    ):

        def copy_item(name: str, item: h5py.Group | h5py.Dataset) -> None:
            if isinstance(item, h5py.Dataset):
                float16_file[name] = item[()].astype(np.float16)
            else:
                float16_file.require_group(name).attrs.update(item.attrs)

        float32_file.visititems(copy_item)
    members[_WEIGHTS_MEMBER] = weights_buffer.getvalue()
    with zipfile.ZipFile(archive_buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return archive_buffer.getvalue()
