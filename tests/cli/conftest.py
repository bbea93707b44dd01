"""Runs `nplm` in the test's own process, on small released models."""

import tempfile
from pathlib import Path

import pytest
from click.testing import CliRunner

from keras_nplm.cli import nplm


@pytest.fixture(scope="session")
def invoke_cli():
    def invoke_cli(*arguments, stdin="", expected_exit_code=0):
        with tempfile.TemporaryFile() as file:  # The readers need a file descriptor.
            file.write(stdin.encode())
            file.seek(0)
            result = CliRunner().invoke(nplm, [*map(str, arguments)], file, catch_exceptions=False)
        assert result.exit_code == expected_exit_code, result.stderr
        return result

    return invoke_cli


@pytest.fixture(scope="session")
def released_tflite_path():
    return Path(__file__).parents[1] / "fixtures/version1-learning.tflite"


@pytest.fixture(scope="session")
def released_keras_path(released_tflite_path):
    return released_tflite_path.with_suffix(".keras")
