"""A released model that can learn, so that these tests need no export."""

from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def model_path():
    return Path(__file__).parents[1] / "fixtures/version1-learning.tflite"
