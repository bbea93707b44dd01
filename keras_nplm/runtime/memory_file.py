"""The memory file: the memory, then the user dictionary unless it is empty.

Both are little-endian int32. Element 1 of the memory holds a checksum of the file.
"""

import zlib
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from keras_nplm.runtime.contract import MEMORY_SIZE, MEMORY_VERSION, USER_DICTIONARY_VERSION
from keras_nplm.utils.atomic_write import write_atomically
from keras_nplm.utils.cleanup import remove_directory

type MemoryBuffer = NDArray[np.int32]
type StackedBuffers = NDArray[np.int32]  # Two rows: the memory and the user dictionary.

_CHECKSUM_INDEX = 0, 1  # Models ignore this element. It is 0 in a buffer that an app stored.
_FILE_SIZES = (4 * MEMORY_SIZE, 8 * MEMORY_SIZE)


def create_empty_buffers() -> StackedBuffers:
    """Return a memory and a dictionary that hold no words."""
    return np.zeros((2, MEMORY_SIZE), np.int32)


def read_memory_file(path: Path) -> StackedBuffers:
    """Return the buffers in `path`, or empty ones if there is no such file.

    Raises:
        ValueError: If the file is not a memory, is damaged, or has an unknown version.
    """
    advice = "It was not changed. Name another file for the memory."
    buffers = create_empty_buffers()
    try:
        file_size = path.stat().st_size
    except FileNotFoundError:
        return buffers
    if file_size not in _FILE_SIZES:
        raise ValueError(
            f"{path} is not a keyboard memory: it has {file_size:,} bytes, and a memory "
            f"has {_FILE_SIZES[0]:,} or {_FILE_SIZES[1]:,}. {advice}"
        )
    stored = np.fromfile(path, "<i4").reshape(-1, MEMORY_SIZE)
    checksum, stored[_CHECKSUM_INDEX] = stored[_CHECKSUM_INDEX], 0
    # Only an empty buffer has version 0, so this also detects a zeroed header.
    has_valid_headers = all(buffer[0] > 0 or not buffer.any() for buffer in stored)
    if not has_valid_headers or checksum not in (0, _compute_checksum(stored)):
        raise ValueError(f"{path} is a damaged keyboard memory. {advice}")
    buffers[: len(stored)] = stored
    if (buffers[:, 0] > (MEMORY_VERSION, USER_DICTIONARY_VERSION)).any():
        raise ValueError(f"{path} has the newer format {buffers[:, 0].max()}. Upgrade keras_nplm.")
    return buffers


def update_memory_file(path: Path, update: Callable[[StackedBuffers], StackedBuffers]) -> None:
    """Replace the buffers in `path` with `update(buffers)`, while other writers of `path` wait."""
    with write_atomically(path, private=True) as temporary_path:
        buffers = update(read_memory_file(path)).astype("<i4")
        stored = buffers if buffers[1].any() else buffers[:1]
        stored[_CHECKSUM_INDEX] = 0
        stored[_CHECKSUM_INDEX] = _compute_checksum(stored)
        temporary_path.write_bytes(stored.tobytes())


def remove_legacy_copies(path: Path) -> None:
    """Remove the copies of a memory that release 0.3.0 left beside `path` when it was killed."""
    for directory in path.parent.glob(".nplm-????????"):
        copy_path = directory / f"new{path.suffix}"
        if copy_path.is_file() and copy_path.stat().st_size == _FILE_SIZES[0]:
            remove_directory(directory)


def _compute_checksum(buffers: StackedBuffers) -> int:
    return zlib.crc32(buffers.tobytes()) // 2  # 31 bits, to fit an int32.
