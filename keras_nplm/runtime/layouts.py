"""Keyboard layouts: the center of each letter key, in key widths and row heights."""

import itertools
import json
import os
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from keras_nplm.runtime.contract import MAX_KEY_COUNT
from keras_nplm.utils.paths import PathLike

type Point = tuple[float, float]
type Layout = Mapping[str, Point]

# The letters of each row, and the offset of its first key from the left edge.
_ROWS = {
    "qwerty": (("qwertyuiop", 0.0), ("asdfghjkl", 0.5), ("zxcvbnm", 1.5)),
    "qwertz": (("qwertzuiop", 0.0), ("asdfghjkl", 0.5), ("yxcvbnm", 1.5)),
    "azerty": (("azertyuiop", 0.0), ("qsdfghjklm", 0.0), ("wxcvbn", 1.5)),
    "jcuken": (("йцукенгшщзх", 0.0), ("фывапролджэ", 0.0), ("ячсмитьбю", 1.0)),
}
LAYOUT_NAMES = tuple(_ROWS)
# QWERTY with the keys that a language adds at the end of its rows, as phones lay them out.
_NORDIC = ("qwertyuiopå", 0.0), ("asdfghjklöä", 0.0), ("zxcvbnm", 2.0)
_NORWEGIAN = (_NORDIC[0], ("asdfghjkløæ", 0.0), _NORDIC[2])
_LANGUAGE_ROWS = {
    **dict.fromkeys(["de", "cs", "hr", "hu", "sl"], _ROWS["qwertz"]),
    **dict.fromkeys(["sv", "fi"], _NORDIC),
    **dict.fromkeys(["nb", "nn", "no"], _NORWEGIAN),
    "da": (_NORDIC[0], ("asdfghjklæø", 0.0), _NORDIC[2]),
    "es": (("qwertyuiop", 0.0), ("asdfghjklñ", 0.0), ("zxcvbnm", 1.5)),
    "fr": _ROWS["azerty"],
    "tr": (("qwertyuıopğü", 0.0), ("asdfghjklşi", 0.5), ("zxcvbnmöç", 1.5)),
    "uk": (("йцукенгшщзх", 0.0), ("фівапролджє", 0.0), ("ячсмитьбю", 1.0)),
}
_SAMPLED_WORD_COUNT = 200  # Enough to tell a vocabulary's script.
_MAX_COORDINATE = 100.0  # Far above any count of keys, and below most coordinates in pixels.
_MAX_FILE_SIZE = 2**20


def load_layout(layout: Layout | PathLike) -> dict[str, Point]:
    """Return the validated key centers of a layout.

    Args:
        layout: One of `LAYOUT_NAMES`, a mapping from each letter to its key's `(x, y)` center, or
            the path of a JSON file with such an object.

    >>> load_layout("qwerty")["a"]
    (1.0, 1.5)
    """
    if isinstance(layout, str) and (name := layout.lower().replace("йцукен", "jcuken")) in _ROWS:
        return _compute_key_centers(_ROWS[name])
    if isinstance(layout, str | os.PathLike):
        layout = _read_layout_file(Path(layout))
    if not isinstance(layout, Mapping) or not 0 < len(layout) <= MAX_KEY_COUNT:
        actual = f"has {len(layout)}" if isinstance(layout, Mapping) else "is no mapping"
        raise ValueError(
            f"layout must map from 1 to {MAX_KEY_COUNT} letters to (x, y) centers, but {actual}. "
            "Pass only the letter keys."
        )
    centers = {}
    for key, center in layout.items():
        letter = unicodedata.normalize("NFC", key) if isinstance(key, str) else ""
        if len(letter) != 1:
            raise ValueError(f"layout has the key {key!r}. Each key must be one character.")
        centers[letter] = _validate_center(letter, center)
    return centers


def select_default_layout(language: str, words: Iterable[str] = ()) -> dict[str, Point]:
    """Return the usual layout of the tag `language`, or else that of the script of `words`."""
    text = "".join(itertools.islice(words, _SAMPLED_WORD_COUNT)).lower()
    is_cyrillic = 2 * sum("а" <= letter <= "я" for letter in text) > len(text)
    rows = _ROWS["jcuken" if is_cyrillic or language[:2] == "ru" else "qwerty"]
    return _compute_key_centers(_LANGUAGE_ROWS.get(language.replace("_", "-").split("-")[0], rows))


def encode_layout(layout: Layout) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
    """Return `key_code_points` and `key_centers` of the contract. An empty layout is all zeros."""
    code_points = np.zeros(MAX_KEY_COUNT, np.int32)
    centers = np.zeros((MAX_KEY_COUNT, 2), np.float32)
    for index, (letter, center) in enumerate(layout.items()):
        code_points[index], centers[index] = ord(letter), center
    return code_points, centers


def _compute_key_centers(rows: Sequence[tuple[str, float]]) -> dict[str, Point]:
    return {
        letter: (offset + column + 0.5, row + 0.5)
        for row, (letters, offset) in enumerate(rows)
        for column, letter in enumerate(letters)
    }


def _read_layout_file(path: Path) -> Layout:
    if not path.is_file() or path.stat().st_size > _MAX_FILE_SIZE:
        raise ValueError(
            f"layout {path} is neither one of {', '.join(LAYOUT_NAMES)} nor a JSON file of under "
            "1 MB."
        )
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise ValueError(
            f'layout {path} is not JSON: {error}. Write it as {{"q": [0.5, 0.5], ...}}.'
        ) from None


def _validate_center(letter: str, center: Sequence[float]) -> Point:
    try:
        x, y = center
        if 0 <= x < _MAX_COORDINATE and abs(y) < _MAX_COORDINATE:
            return float(x), float(y)
    except (TypeError, ValueError):
        pass
    raise ValueError(
        f"layout gives {letter!r} the center {center!r}. Pass (x, y) in key widths and row "
        f"heights, from 0 to {_MAX_COORDINATE:.0f}."
    )
