"""Holds a keyboard's memory and dictionary, in RAM or in a file that other keyboards may share."""

import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from keras_nplm.runtime.memory_file import (
    StackedBuffers,
    create_empty_buffers,
    read_memory_file,
    remove_legacy_copies,
    update_memory_file,
)
from keras_nplm.utils.atomic_write import validate_output_path


class RamMemoryStore:
    """Buffers that are never written to disk. Reads do not wait for an update."""

    def __init__(self, buffers: StackedBuffers | None = None) -> None:
        self._buffers = buffers
        # By process id: a forked child must not wait for a lock that a parent's thread held.
        self._locks: dict[int, threading.Lock] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return RamMemoryStore, (self._buffers,)

    def get_buffers(self) -> StackedBuffers | None:
        """Return the buffers, which the caller must not modify, or None if they are empty."""
        return self._buffers

    def update_buffers(self, update: Callable[[StackedBuffers], StackedBuffers]) -> None:
        """Replace the buffers with `update(buffers)`."""
        with self._locks.setdefault(os.getpid(), threading.Lock()):
            buffers = update(create_empty_buffers() if self._buffers is None else self._buffers)
            self._buffers = buffers if buffers.any() else None


class FileMemoryStore:
    """Buffers in the file `path`, with the methods of `RamMemoryStore`.

    The file is the only state, so every store on one file sees the others' updates.
    """

    def __init__(self, path: Path) -> None:
        validate_output_path(path)
        self._path = path.resolve()
        self._cache: tuple[object, StackedBuffers | None] = (None, None)
        self.get_buffers()
        remove_legacy_copies(self._path)

    def __reduce__(self) -> tuple[Any, ...]:
        return FileMemoryStore, (self._path,)

    def get_buffers(self) -> StackedBuffers | None:
        """Return the buffers, reading the file only if it has changed since the last call."""
        try:
            status = self._path.stat()
        except FileNotFoundError:
            return None
        file_identity = status.st_ino, status.st_mtime_ns, status.st_ctime_ns
        cached_identity, buffers = self._cache
        if file_identity != cached_identity:
            buffers = read_memory_file(self._path)
            buffers = buffers if buffers.any() else None
            self._cache = file_identity, buffers
        return buffers

    def update_buffers(self, update: Callable[[StackedBuffers], StackedBuffers]) -> None:
        """Replace the file's buffers with `update(buffers)`."""
        update_memory_file(self._path, update)
        self._cache = None, None
