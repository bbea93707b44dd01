"""The file names of a prepared corpus, in a module that imports neither Keras nor NumPy."""

from pathlib import Path

from keras_nplm.utils.paths import PathLike

VOCABULARY_FILE, IDS_FILE = "nplm-vocabulary.json", "nplm-ids.npz"


def is_prepared(path: PathLike) -> bool:
    """Return whether `path` is a directory that `nplm prepare` wrote, complete or not."""
    return any(Path(path, name).is_file() for name in (VOCABULARY_FILE, IDS_FILE))
