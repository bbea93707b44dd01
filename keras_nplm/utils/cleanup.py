"""Removes temporary files after an error, Ctrl-C or SIGTERM, and reports a full disk."""

import contextlib
import errno
import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path

_DISK_FULL_ERRNOS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextlib.contextmanager
def unwind_on_sigterm() -> Iterator[None]:
    """Run the block's `finally` clauses on SIGTERM, then let the signal end the process.

    Has no effect if SIGTERM already has a handler, or outside the main thread, where Python
    cannot install one.
    """
    is_main_thread = threading.current_thread() is threading.main_thread()
    if not is_main_thread or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    was_signaled = False

    def raise_exit(signal_number: int, _frame: object) -> None:
        nonlocal was_signaled
        if not was_signaled:
            was_signaled = True
            raise SystemExit(128 + signal_number)

    try:
        signal.signal(signal.SIGTERM, raise_exit)
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        if was_signaled:
            signal.raise_signal(signal.SIGTERM)


@contextlib.contextmanager
def create_temporary_directory() -> Iterator[Path]:
    """Yield a private directory in `$TMPDIR`, and remove it afterwards, also on SIGTERM.

    Raises:
        OSError: With the name of the parent directory, if its disk becomes full.
    """
    with unwind_on_sigterm():
        directory = Path(tempfile.mkdtemp(prefix="nplm-"))
        try:
            with translate_write_errors(directory, f"{directory.parent} ($TMPDIR)"):
                yield directory
        finally:
            remove_directory(directory)


def remove_directory(directory: Path) -> None:
    """Remove `directory` if it exists. An interrupt is raised only after the removal."""
    try:
        shutil.rmtree(directory, ignore_errors=True)
    except (KeyboardInterrupt, SystemExit):
        shutil.rmtree(directory, ignore_errors=True)
        raise


@contextlib.contextmanager
def translate_write_errors(directory: Path, reported_name: str) -> Iterator[None]:
    """Raise a failed write in the temporary `directory` as an `OSError` about `reported_name`."""
    try:
        yield
    except Exception as error:
        if isinstance(error, OSError) and isinstance(error.filename, str | Path):
            if not Path(error.filename).is_relative_to(directory):
                raise
            raise OSError(error.errno, error.strerror, reported_name) from error
        if error_number := _find_disk_full_errno(error):
            raise OSError(error_number, os.strerror(error_number), reported_name) from error
        raise


def _find_disk_full_errno(error: BaseException | None) -> int | None:
    """Search the chain of `error`: TensorFlow and HDF5 give the cause only in their messages."""
    while error is not None:
        for error_number in _DISK_FULL_ERRNOS:
            if os.strerror(error_number) in str(error):
                return error_number
        error = error.__context__
    return None
