"""`write_atomically`: interruptions, permissions, links and errors."""

import ctypes
import errno
import itertools
import json
import os
import signal
import stat
import threading
from pathlib import Path

import pytest
from isolated import run_python

from keras_nplm.utils.atomic_write import validate_output_path, write_atomically
from keras_nplm.utils.cleanup import create_temporary_directory

FILE_NAMES = ("graph.pb", "variables/data", "variables/index")

# Forks a writer for each step, which signals itself before its nth file system operation.
INTERRUPTED_WRITERS = """
import signal
# A shell ignores SIGINT in a background job, and Python would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
import ctypes, itertools, json, os, signal, filelock
from pathlib import Path
from keras_nplm.utils.atomic_write import write_atomically

root, is_directory, signal_number, can_exchange, names = json.loads(sys.stdin.read())
if not can_exchange:
    ctypes.CDLL = lambda name: object()

def write(path, content):
    with write_atomically(path) as temporary_path:
        for file in [temporary_path / n for n in names] if is_directory else [temporary_path]:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(content)

for step in itertools.count():
    path = Path(root, str(step), "output")
    path.parent.mkdir()
    write(path, "old")
    if is_directory:
        (path / "variables/labels.txt").write_text("user")
    if not (pid := os.fork()):
        counter = itertools.count()
        def interrupt(event, arguments):
            if event.startswith(("open", "os.", "shutil.", "ctypes.")) and next(counter) == step:
                signal.raise_signal(signal_number)
        sys.addaudithook(interrupt)
        try:
            write(path, "new")
            os._exit(0)
        finally:
            os._exit(1)
    exit_code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    print(exit_code, flush=True)
    if not exit_code:
        break
"""


def write_file(path, content, **options):
    with write_atomically(path, **options) as temporary_path:
        temporary_path.write_text(content)


def write_directory(path, content, **options):
    with write_atomically(path, **options) as temporary_path:
        (temporary_path / "variables").mkdir(parents=True)
        for name in FILE_NAMES:
            (temporary_path / name).write_text(content)


def read_contents(path):
    return {(path / n).read_text() for n in FILE_NAMES} if path.is_dir() else {path.read_text()}


def get_mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def interrupt_writers(root, is_directory, signal_number, can_exchange=True):
    """Return the output path and the exit code of a writer for each step that was interrupted."""
    arguments = json.dumps([str(root), is_directory, signal_number, can_exchange, FILE_NAMES])
    exit_codes = run_python(INTERRUPTED_WRITERS, stdin=arguments).stdout.split()[:-1]
    assert len(exit_codes) > 8
    return [(root / str(step) / "output", int(code)) for step, code in enumerate(exit_codes)]


@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
@pytest.mark.parametrize("is_directory", [False, True])
def test_signal_at_each_step_leaves_a_complete_output(tmp_path, is_directory, signal_number):
    outcomes = set()
    for path, exit_code in interrupt_writers(tmp_path, is_directory, signal_number):
        assert exit_code == (1 if signal_number == signal.SIGINT else -signal_number)
        [content] = read_contents(path)
        outcomes.add(content)
        assert not is_directory or (path / "variables/labels.txt").read_text() == "user"
        if signal_number != signal.SIGKILL:
            assert [entry for entry in path.parent.iterdir() if entry.suffix != ".lock"] == [path]
        (write_directory if is_directory else write_file)(path, "next")
        assert list(path.parent.iterdir()) == [path]
    assert outcomes == {"old", "new"}


def test_without_atomic_exchange_sigterm_restores_the_old_directory(tmp_path):
    for path, _ in interrupt_writers(tmp_path, True, signal.SIGTERM, can_exchange=False):
        assert read_contents(path) in ({"old"}, {"new"})


def test_without_atomic_exchange_the_next_writer_recovers_from_sigkill(tmp_path):
    results = interrupt_writers(tmp_path, True, signal.SIGKILL, can_exchange=False)
    assert sum(not path.exists() for path, _ in results) == 1
    for path, _ in results:
        write_directory(path, "next")
        assert (path / "variables/labels.txt").read_text() == "user"
        assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("can_exchange", [True, False])
def test_other_entries_of_a_directory_are_kept(tmp_path, monkeypatch, can_exchange):
    if not can_exchange:
        monkeypatch.setattr(ctypes, "CDLL", lambda name: object())
    write_directory(path := tmp_path / "model", "old")
    (path / "assets").mkdir()
    (path / "assets/labels.txt").write_text("user")
    (path / "link").symlink_to("missing")
    write_directory(path, "new")
    assert read_contents(path) == {"new"}
    assert (path / "assets/labels.txt").read_text() == "user"
    assert (path / "link").readlink() == Path("missing")


def test_unrelated_outputs_are_not_replaced(tmp_path):
    (tmp_path / "documents").mkdir()
    (tmp_path / "documents/letter.txt").write_text("user")
    with pytest.raises(FileExistsError, match="other files"):
        write_directory(tmp_path / "documents", "new")
    with pytest.raises(IsADirectoryError, match="documents is a directory"):
        write_file(tmp_path / "documents", "new")
    with pytest.raises(NotADirectoryError, match=r"letter\.txt is a file"):
        write_directory(tmp_path / "documents/letter.txt", "new")
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["documents", "letter.txt"]


def test_pipes_and_the_working_directory_are_refused(tmp_path, monkeypatch):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(ValueError, match="pipe or socket"):
        validate_output_path(tmp_path / "pipe")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match="working directory"):
        validate_output_path(".")


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o444])
def test_the_replaced_mode_is_kept(tmp_path, mode):
    write_file(path := tmp_path / "file", "old")
    write_directory(directory := tmp_path / "directory", "old")
    expected_modes = {path: mode, directory: 0o750, directory / "variables/data": mode}
    for entry, expected_mode in expected_modes.items():
        entry.chmod(expected_mode)
    write_file(path, "new")
    write_directory(directory, "new")
    assert {entry: get_mode(entry) for entry in expected_modes} == expected_modes


def test_private_outputs_are_for_the_owner_only(tmp_path):
    (tmp_path / "file").touch(0o644)
    write_file(tmp_path / "file", "new", private=True)
    write_directory(tmp_path / "directory", "new", private=True)
    for path in tmp_path.rglob("*"):
        assert get_mode(path) == (0o700 if path.is_dir() else 0o600)


@pytest.mark.parametrize("write", [write_file, write_directory])
def test_a_symbolic_link_writes_its_target(tmp_path, write):
    (link := tmp_path / "link").symlink_to("target")
    for content in ("old", "new"):
        write(link, content)
        assert link.is_symlink()
        assert read_contents(tmp_path / "target") == {content}


def test_data_is_synced_before_the_rename_and_the_directory_after_it(tmp_path, monkeypatch):
    path, calls = tmp_path / "file", []
    monkeypatch.setattr(os, "fsync", lambda fd: calls.append((os.fstat(fd).st_ino, path.exists())))
    write_file(path, "new")
    assert calls == [(path.stat().st_ino, False), (tmp_path.stat().st_ino, True)]


def test_concurrent_updates_are_serialized(tmp_path):
    write_file(path := tmp_path / "counter", "0")

    def increment_counter():
        for _ in range(10):
            with write_atomically(path) as temporary_path:
                temporary_path.write_text(str(int(path.read_text()) + 1))

    threads = [threading.Thread(target=increment_counter) for _ in range(3)]
    for action, thread in itertools.product(("start", "join"), threads):
        getattr(thread, action)()
    assert path.read_text() == "30"


@pytest.mark.parametrize(
    "error",
    [
        OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)),
        RuntimeError(f"variables.data; {os.strerror(errno.ENOSPC)} [Op:SaveV2]"),
    ],
)
def test_a_full_disk_is_reported_with_its_location(tmp_path, error):
    write_file(path := tmp_path / "file", "old")
    with pytest.raises(OSError, match="No space left") as raised, write_atomically(path):
        raise error
    assert raised.value.filename == str(path)
    with (
        pytest.raises(OSError, match=r"No space left.*TMPDIR"),
        write_atomically(path),
        create_temporary_directory() as temporary_directory,
    ):
        raise error
    assert not temporary_directory.exists()
    assert path.read_text() == "old"


def test_sigterm_removes_a_temporary_directory(tmp_path):
    code = """
import signal
from keras_nplm.utils.cleanup import create_temporary_directory
with create_temporary_directory() as directory:
    print(directory.parent, flush=True)
    signal.raise_signal(signal.SIGTERM)
"""
    result = run_python(code, check=False, TMPDIR=str(tmp_path))
    assert (result.returncode, result.stdout) == (-signal.SIGTERM, f"{tmp_path}\n")
    assert not list(tmp_path.iterdir())
