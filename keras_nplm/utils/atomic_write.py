"""Replaces an output file or directory in one step, so that no reader sees a partial output."""

import contextlib
import ctypes
import hashlib
import os
import shutil
import stat
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from keras_nplm.utils.cleanup import remove_directory, translate_write_errors, unwind_on_sigterm
from keras_nplm.utils.paths import PathLike

# From <fcntl.h> and <stdio.h>. Linux's RENAME_EXCHANGE and macOS's RENAME_SWAP are equal.
_AT_FDCWD = -100
_RENAME_EXCHANGE = 2
_BACKUP_NAME = "backup"


def validate_output_path(path: PathLike, inputs: Iterable[Path] = (), suffix: str = "") -> None:
    """Raise an error if `path` cannot be written, so that a command fails before its work.

    Args:
        path: The output file or directory.
        inputs: Files that the output must not replace.
        suffix: The extension that `path` must have, if any.
    """
    path = Path(path)
    parent = path.resolve().parent if path.is_symlink() else path.parent
    if suffix and path.suffix != suffix:
        raise ValueError(f"{path} must end in {suffix}.")
    if not parent.is_dir():
        raise FileNotFoundError(f"The directory {parent} does not exist. Create it first.")
    for directory in filter(Path.is_dir, (parent, path)):
        if not os.access(directory, os.W_OK):
            raise PermissionError(f"The directory {directory} is not writable. Choose another.")
    if not path.exists():
        return
    advice = "Choose another name for the output."
    if any(input_path.exists() and path.samefile(input_path) for input_path in inputs):
        raise ValueError(f"{path} is also an input. {advice}")
    if not (path.is_file() or path.is_dir()):
        raise ValueError(f"{path} is a device, pipe or socket. {advice}")
    if path.is_dir() and path.suffix in (".keras", ".tflite"):
        raise IsADirectoryError(f"{path} is a directory. {advice}")
    if path.is_dir() and (os.path.ismount(path) or Path.cwd().is_relative_to(path.resolve())):
        raise ValueError(
            f"{path} is a mount point or contains the working directory, so it cannot be "
            "replaced. Name a new directory inside it."
        )


@contextlib.contextmanager
def write_atomically(path: PathLike, *, private: bool = False) -> Iterator[Path]:
    """Yield a temporary path, and move the file or directory created there to `path`.

    If the block raises or the process is killed, `path` keeps its content. Writers of one `path`
    hold a lock for the whole block, so a block can read `path` and write an update of it. The
    temporary copy is removed on an error, Ctrl-C or SIGTERM; after SIGKILL, by the next writer.

    The output keeps the mode of what it replaces. An existing directory must be empty or hold an
    earlier output of the same kind, and its other files are kept.

    Args:
        path: The output. If it is a symbolic link, its target is replaced.
        private: Whether to remove all permissions of the group and of others.

    Example:
        >>> path = getfixture("tmp_path") / "words.txt"
        >>> with write_atomically(path) as temporary_path:
        ...     _ = temporary_path.write_text("hello")
        >>> path.read_text()
        'hello'
    """
    validate_output_path(path)
    target = Path(path).resolve()
    # The name is a function of the target's, so that the next writer finds a killed one's files.
    digest = hashlib.sha256(os.fsencode(target.name)).hexdigest()[:16]
    staging_directory = target.with_name(f".nplm-{digest}")
    temporary_path = staging_directory / f"new{Path(path).suffix}"
    with (
        unwind_on_sigterm(),
        _hold_lock(staging_directory.with_suffix(".lock")),
        translate_write_errors(staging_directory, os.fspath(path)),
    ):
        try:
            _remove_staging_directory(staging_directory, target)
            staging_directory.mkdir(0o700)
            yield temporary_path
            _validate_replacement(temporary_path, target)
            _finalize_entry(temporary_path, target, private)
            if not target.is_dir():
                temporary_path.replace(target)
            elif not _exchange_directories(temporary_path, target):
                target.rename(staging_directory / _BACKUP_NAME)
                temporary_path.rename(target)
            _sync_directory(target.parent)
        finally:
            _remove_staging_directory(staging_directory, target)


@contextlib.contextmanager
def _hold_lock(lock_path: Path) -> Iterator[None]:
    from filelock import FileLock  # Not at the top: commands that write nothing start faster.

    with FileLock(lock_path):
        try:
            yield
        finally:
            # A waiter that has locked the unlinked file detects this, and creates a new one.
            with contextlib.suppress(OSError):
                lock_path.unlink()


def _remove_staging_directory(staging_directory: Path, target: Path) -> None:
    """Remove `staging_directory`, after undoing a replacement that stopped between its renames."""
    backup_path = staging_directory / _BACKUP_NAME
    if backup_path.exists() and not target.exists():
        backup_path.rename(target)
    remove_directory(staging_directory)


def _validate_replacement(new_path: Path, target: Path) -> None:
    advice = "Choose another name for the output."
    if target.is_file() and new_path.is_dir():
        raise NotADirectoryError(f"{target} is a file, but the output is a directory. {advice}")
    if not target.is_dir():
        return
    if not new_path.is_dir():
        raise IsADirectoryError(f"{target} is a directory, but the output is a file. {advice}")
    file_names = [entry.name for entry in new_path.iterdir() if entry.is_file()]
    if any(target.iterdir()) and not all((target / name).is_file() for name in file_names):
        raise FileExistsError(f"{target} is a directory with other files in it. {advice}")


def _finalize_entry(new_path: Path, old_path: Path, private: bool) -> None:
    """Give `new_path` the permissions and the other files of `old_path`, and flush it to disk."""
    if old_path.exists() and old_path.is_dir() != new_path.is_dir():
        raise FileExistsError(f"The output would replace {old_path}. Choose another name for it.")
    if new_path.is_dir():
        for entry in new_path.iterdir():
            _finalize_entry(entry, old_path / entry.name, private)
        for entry in old_path.iterdir() if old_path.exists() else ():
            if not (new_path / entry.name).exists():
                _link_entry(entry, new_path / entry.name)
        _sync_directory(new_path)
    else:
        with new_path.open("r+b") as file:
            os.fsync(file.fileno())
    status = (old_path if old_path.exists() else new_path).stat()
    mode = stat.S_IMODE(status.st_mode) & (0o700 if private else 0o7777)
    if sys.platform != "win32" and old_path.exists():
        try:
            os.chown(new_path, status.st_uid if os.geteuid() == 0 else -1, status.st_gid)
        except OSError:
            mode &= ~0o070  # The old group's permissions must not pass to another group.
    # File systems without modes, such as FAT, refuse `chmod`, so it is called only if needed.
    if mode != stat.S_IMODE(new_path.stat().st_mode):
        new_path.chmod(mode)


def _link_entry(source: str | Path, destination: str | Path) -> None:
    """Hard-link a file or a directory tree, or copy it where hard links are unavailable."""
    if os.path.isdir(source) and not os.path.islink(source):
        shutil.copytree(source, destination, symlinks=True, copy_function=_link_entry)
        return
    try:
        os.link(source, destination, follow_symlinks=False)
    except OSError:
        shutil.copy2(source, destination, follow_symlinks=False)


def _exchange_directories(first: Path, second: Path) -> bool:
    """Swap two directories atomically. Return False if the system or file system cannot."""
    if sys.platform == "win32":
        return False
    libc, source, destination = ctypes.CDLL(None), os.fsencode(first), os.fsencode(second)
    if hasattr(libc, "renameat2"):
        return not libc.renameat2(_AT_FDCWD, source, _AT_FDCWD, destination, _RENAME_EXCHANGE)
    return hasattr(libc, "renamex_np") and not libc.renamex_np(
        source, destination, _RENAME_EXCHANGE
    )


def _sync_directory(directory: Path) -> None:
    # Windows and some network file systems cannot open or sync a directory.
    with contextlib.suppress(OSError):
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
