"""A small untrained model, and the commands in the test's own process."""

import pytest
from click.testing import CliRunner
from keyboards import build_unigram_network

from keras_nplm import LanguageModel, Tokenizer, Vocabulary
from keras_nplm.cli import nplm

COUNTS = {"<unk>": 10, "Tom": 80, "damn": 60, "tea": 40, "milk": 30, "oolong": 1}


@pytest.fixture(scope="session")
def build_language_model():
    def build_language_model(language="und", **card):
        vocabulary = Vocabulary(COUNTS, Tokenizer(language), {"Mary": 8})
        return LanguageModel(build_unigram_network(vocabulary), vocabulary, card=card)

    return build_language_model


@pytest.fixture(scope="session")
def run_command():
    def run_command(*arguments, expected_exit_code=0):
        result = CliRunner().invoke(nplm, [*map(str, arguments)], catch_exceptions=False)
        assert result.exit_code == expected_exit_code, result.stderr
        return result

    return run_command
