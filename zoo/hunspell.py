"""Checks spellings with the system's Hunspell library and dictionaries.

Most of these dictionaries are copyleft, so they only accept or reject words from other sources.
This module has no way to list their entries.
"""

import ctypes
import ctypes.util
import functools
from pathlib import Path

DICTIONARY_DIRECTORY = Path("/usr/share/hunspell")
_INSTALLATION_HINT = "Install the Debian packages that zoo/requirements.txt lists."


class HunspellDictionary:
    """The union of the UTF-8 dictionaries `names`, such as `["pt_BR", "pt_PT"]`.

    `word in dictionary` is case-sensitive: a proper name is rejected in lower case.
    """

    def __init__(self, names: list[str]) -> None:
        self._library = _load_library()
        self._handles = []
        for name in names:
            paths = [DICTIONARY_DIRECTORY / f"{name}.{extension}" for extension in ("aff", "dic")]
            if not all(path.is_file() for path in paths):
                raise FileNotFoundError(f"{paths[1]} is missing. {_INSTALLATION_HINT}")
            self._handles.append(self._library.Hunspell_create(*map(bytes, paths)))

    def __contains__(self, word: object) -> bool:
        encoded_word = str(word).encode()
        return any(self._library.Hunspell_spell(handle, encoded_word) for handle in self._handles)


@functools.cache
def _load_library() -> ctypes.CDLL:
    if (path := ctypes.util.find_library("hunspell-1.7")) is None:
        raise FileNotFoundError(f"libhunspell 1.7 is missing. {_INSTALLATION_HINT}")
    library = ctypes.CDLL(path)
    library.Hunspell_create.restype = ctypes.c_void_p
    library.Hunspell_spell.argtypes = [ctypes.c_void_p, ctypes.c_char_p]
    return library
