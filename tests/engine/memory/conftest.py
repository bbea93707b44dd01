"""One export for all tests of the memory and the user dictionary."""

import pytest
from personal_model import convert_personal_model

from keras_nplm import Keyboard


@pytest.fixture(scope="session")
def model_bytes():
    return convert_personal_model()


@pytest.fixture(scope="session")
def shared_keyboard(model_bytes):
    return Keyboard(model_bytes)


@pytest.fixture
def keyboard(shared_keyboard):
    shared_keyboard.clear_memory()
    return shared_keyboard
