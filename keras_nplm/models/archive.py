"""Locates and validates a `.keras` archive, without importing Keras."""

import contextlib
import errno
import json
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from keras_nplm import presets
from keras_nplm.utils.limits import MAX_VOCABULARY_SIZE
from keras_nplm.utils.paths import PathLike

FORMAT_VERSION = 1
SETTINGS_ASSET = "settings.json"
VOCABULARY_ASSET = "vocabulary.json"
MIXTURE_ASSET = "mixture.npz"
# The weights before the first fine-tuning, in the format of `finetuning/general_weights.py`.
GENERAL_WEIGHTS_ASSET = "general_weights.npz"

_VOCABULARY_SIZE_KEYS = ("vocabulary_size", "input_dim")
_LAYER_WIDTH_KEYS = ("embedding_dim", "hidden_dim", "output_dim", "units")
# These errors are faults of the machine, and say nothing about the archive.
_SYSTEM_ERRNOS = (errno.EACCES, errno.EDQUOT, errno.EFBIG, errno.EMFILE, errno.ENOSPC)


class ArchiveError(ValueError):
    """A model file was refused for a reason that its message names."""


class ModelArchive:
    """A validated model file, or its unzipped directory.

    Attributes:
        path: The absolute local path.
        settings: `format_version`, `across_lines` and `card`.
        config: Keras's description of the network.
        weight_shapes: The shape of each stored weight.
    """

    def __init__(self, name: PathLike, path: Path, root: Path | zipfile.Path) -> None:
        self.path, self._name, self._root = path, name, root
        self.config: dict[str, Any] = json.loads((root / "config.json").read_bytes())
        self.settings: dict[str, Any] = json.loads(self.read_asset(SETTINGS_ASSET) or "{}")
        if (version := self.settings.get("format_version", 0)) > FORMAT_VERSION:
            raise ArchiveError(f"{name} has the newer format {version}. Upgrade keras_nplm.")
        if not (root / "assets" / VOCABULARY_ASSET).exists():
            raise ArchiveError(
                f"{name} is a Keras model without a vocabulary. Open it with "
                "keras.saving.load_model, and pass it to LanguageModel(model, vocabulary), whose "
                "save method stores both."
            )
        self.weight_shapes = self._read_weight_shapes()
        self._validate_sizes()

    def read_asset(self, name: str) -> bytes | None:
        """Return the content of the asset `name`, or `None` if there is none."""
        asset = self._root / "assets" / name
        return asset.read_bytes() if asset.exists() else None

    def _read_weight_shapes(self) -> list[tuple[int, ...]]:
        import h5py  # type: ignore[import-untyped]

        shapes = []

        def record_shape(_name: str, node: Any) -> None:
            if isinstance(node, h5py.Dataset):
                shapes.append(node.shape)

        with (self._root / "model.weights.h5").open("rb") as file, h5py.File(file) as weights:
            weights["layers"].visititems(record_shape)
        return shapes

    def _validate_sizes(self) -> None:
        """Refuse a config whose layers would allocate far more than the stored weights need."""
        # Twice the longest axis, because Keras packs two int4 weights into one element.
        max_width = 2 * max(max(shape, default=0) for shape in self.weight_shapes)
        limits = dict.fromkeys(_VOCABULARY_SIZE_KEYS, MAX_VOCABULARY_SIZE)
        for key, value in _list_integers(self.config):
            if value > limits.get(key, value):
                raise ArchiveError(
                    f"{self._name} declares {key}={value:,}, but the limit is {limits[key]:,}."
                )
            if key in (*_VOCABULARY_SIZE_KEYS, *_LAYER_WIDTH_KEYS) and value > max_width:
                raise ArchiveError(
                    f"{self._name} is damaged: it declares {key}={value:,}, but stores no weight "
                    "of that size. Copy it again."
                )


@contextlib.contextmanager
def open_archive(model: PathLike) -> Iterator[ModelArchive]:
    """Yield the archive of a preset, a `.keras` file, a published directory or a handle.

    Raises:
        ValueError: If the file is damaged, which includes any failure to parse it in the block.
    """
    path = presets.resolve_model_path(model, ".keras").absolute()
    message = f"{model} is not a whole .keras file from nplm train or LanguageModel.save."
    # Keras would open another extension as legacy HDF5, which its safe mode does not cover.
    if path.is_file() and path.suffix != ".keras":
        raise ValueError(message)
    try:
        with contextlib.ExitStack() as stack:
            is_zip = path.is_file()
            root = zipfile.Path(stack.enter_context(zipfile.ZipFile(path))) if is_zip else path
            yield ModelArchive(model, path, root)
    except (ArchiveError, MemoryError):
        raise
    except Exception as error:  # Keras, zipfile and HDF5 each have their own classes.
        if isinstance(error, OSError) and error.errno in _SYSTEM_ERRNOS:
            raise
        raise ValueError(f"{message} If a later version wrote it, upgrade keras_nplm.") from error


def _list_integers(node: Any) -> Iterator[tuple[str, int]]:
    """Yield each integer that is the value of a key anywhere in the JSON `node`."""
    items = node.items() if isinstance(node, dict) else (("", child) for child in node)
    for key, value in items:
        if isinstance(value, dict | list):
            yield from _list_integers(value)
        elif key and isinstance(value, int):
            yield key, value
