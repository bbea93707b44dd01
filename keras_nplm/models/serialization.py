"""Saves and loads a bundle as a `.keras` file, with all but the network in its assets."""

import io
import json
import tempfile
from pathlib import Path
from typing import Any

import keras
import numpy as np

from keras_nplm.models.archive import (
    FORMAT_VERSION,
    GENERAL_WEIGHTS_ASSET,
    MIXTURE_ASSET,
    SETTINGS_ASSET,
    VOCABULARY_ASSET,
    open_archive,
)
from keras_nplm.models.bundle import ModelBundle
from keras_nplm.models.nplm import NPLM
from keras_nplm.ngram import Mixture
from keras_nplm.text.vocabulary import Vocabulary
from keras_nplm.utils import hub
from keras_nplm.utils.atomic_write import validate_output_path, write_atomically
from keras_nplm.utils.cleanup import create_temporary_directory, translate_write_errors
from keras_nplm.utils.paths import PathLike


def save_bundle(bundle: ModelBundle, path: PathLike, public: bool = False) -> None:
    """Write `bundle`, without an optimizer's state, to a `.keras` file or an `hf://` handle.

    Args:
        bundle: The model.
        path: The file or the handle.
        public: Whether the repository of a handle may be public.
    """
    if hub.is_hub_handle(path):
        with create_temporary_directory() as directory:
            upload_path = hub.get_upload_path(str(path), directory)
            zipped = upload_path != directory
            keras.saving.save_model(_attach_assets(bundle), upload_path, zipped=zipped)
            hub.upload_directory(str(path), directory, public)
        return
    validate_output_path(path, suffix=".keras")
    with write_atomically(path) as temporary_path:
        _attach_assets(bundle).save(temporary_path)


def load_bundle(model: PathLike) -> ModelBundle:
    """Read a preset, a `.keras` file or an `hf://` handle, in Keras's safe mode."""
    # Keras extracts the assets to a temporary directory.
    temporary_root = Path(tempfile.gettempdir())
    with open_archive(model) as archive:
        with translate_write_errors(temporary_root, f"{temporary_root} ($TMPDIR)"):
            network = keras.saving.load_model(archive.path, compile=False, safe_mode=True)
        vocabulary = Vocabulary.from_json(network.assets[VOCABULARY_ASSET])
        mixture = None
        if MIXTURE_ASSET in network.assets:
            mixture = Mixture.from_arrays(np.load(io.BytesIO(network.assets[MIXTURE_ASSET])))
        across_lines, card = archive.settings["across_lines"], archive.settings["card"]
    return ModelBundle(network, vocabulary, across_lines, mixture, card)


def read_settings(network: keras.Model) -> dict[str, Any]:
    """Return the settings that loading or `record_across_lines` left on `network`, if any."""
    return json.loads(getattr(network, "assets", {}).get(SETTINGS_ASSET, "{}"))


def record_across_lines(bundle: ModelBundle) -> None:
    """Store `across_lines` in the assets of the network, for code that gets only the network."""
    if isinstance(bundle.network, NPLM):
        settings = {**read_settings(bundle.network), "across_lines": bundle.across_lines}
        bundle.network.assets[SETTINGS_ASSET] = json.dumps(settings).encode()


def _attach_assets(bundle: ModelBundle) -> NPLM:
    """Return an uncompiled model that shares the network's layers and holds the other fields."""
    settings = {
        "format_version": FORMAT_VERSION,
        "across_lines": bundle.across_lines,
        "card": bundle.card,
    }
    network = NPLM(bundle.network.inputs[0], bundle.network.outputs[0], name="nplm")
    network.assets = {
        SETTINGS_ASSET: json.dumps(settings).encode(),
        VOCABULARY_ASSET: bundle.vocabulary.to_json().encode(),
    }
    if general_weights := getattr(bundle.network, "assets", {}).get(GENERAL_WEIGHTS_ASSET):
        network.assets[GENERAL_WEIGHTS_ASSET] = general_weights
    if bundle.mixture:
        arrays: dict[str, Any] = bundle.mixture.to_arrays()
        np.savez_compressed(buffer := io.BytesIO(), allow_pickle=False, **arrays)
        network.assets[MIXTURE_ASSET] = buffer.getvalue()
    return network
