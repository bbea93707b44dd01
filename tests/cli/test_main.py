"""`main`: standard error and signals, with a stub command so that Keras is not imported."""

import os
import signal
import subprocess
import sys

from isolated import run_nplm

STUB_COMMAND = """
import signal, sys, tempfile
from keras_nplm.cli import main, nplm

@nplm.command("log")
def run_log():
    for epoch in range(3):
        print("Epoch", epoch, file=sys.stderr, flush=True)
    open("model", "w").close()

@nplm.command("terminate")
def run_terminate():
    with tempfile.TemporaryDirectory(dir="."):
        signal.raise_signal(signal.SIGTERM)

main()
"""


def run_stub_command(name, **options):
    return subprocess.run([sys.executable, "-c", STUB_COMMAND, name], **options).returncode


def test_a_closed_log_pipe_does_not_abort_a_command(tmp_path):
    read_descriptor, write_descriptor = os.pipe()
    os.close(read_descriptor)
    with open(write_descriptor, "wb") as pipe:
        assert run_stub_command("log", cwd=tmp_path, stdout=pipe, stderr=pipe) == 0
    assert (tmp_path / "model").exists()


def test_sigterm_removes_temporary_directories(tmp_path):
    assert run_stub_command("terminate", cwd=tmp_path) == 128 + signal.SIGTERM
    assert not list(tmp_path.iterdir())


def test_an_error_is_one_line(tmp_path):
    result = run_nplm("info", tmp_path / "missing.keras", check=False)
    assert (result.returncode, len(result.stderr.splitlines())) == (1, 1)
