"""Fixtures, and settings that make the tests fast and repeatable."""

import functools
import os

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings

# The frameworks read these on import, in subprocesses too. With models this small, optimizing
# compilers and thread pools cost more time than they save.
FRAMEWORK_VARIABLES = {
    "XLA_FLAGS": "--xla_backend_optimization_level=0 --xla_llvm_disable_expensive_passes=true",
    "OMP_NUM_THREADS": "1",
    "TF_NUM_INTEROP_THREADS": "1",
    "TF_NUM_INTRAOP_THREADS": "1",
}
os.environ.update(FRAMEWORK_VARIABLES | os.environ)
# Files with few and long tests start first, so that no worker runs one alone at the end.
FIRST_TEST_FILES = (
    "test_backends.py",
    "test_examples.py",
    "test_distribution.py",
    "test_mobile.py",
)

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=150,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

SENTENCES = """\
I would like to see you on Monday.
I would like a coffee in the café.
I can't come, and I don't know why.
Hello there, how are you?
Hello again, my iPhone is new.
We say hello to the beautiful garden.
Please restart the zorblat.
The darn thing is in the dark.
She said it was darn good, thank you 👩‍💻
"""


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.path.name not in FIRST_TEST_FILES)


def create_once(tmp_path_factory, name, write_file):
    """Return the path of a file that `write_file(path)` creates once in a run, for all workers."""
    run_directory = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        run_directory = run_directory.parent
    path = run_directory / f"shared-{name.replace('.', '-')}" / name
    path.parent.mkdir(exist_ok=True)
    with FileLock(f"{path.parent}.lock"):
        if not path.exists():
            write_file(path)
    return path


@pytest.fixture(scope="session")
def text_path(tmp_path_factory):
    text = SENTENCES * 40 + "One rare xylophone.\n"
    return create_once(
        tmp_path_factory, "sentences.txt", lambda path: path.write_text(text, encoding="utf-8")
    )


@pytest.fixture(scope="session")
def keras_path(text_path, tmp_path_factory):
    """A model that has memorized `SENTENCES`."""

    def train_and_save(path):
        from keras_nplm import train

        train(text_path, language="en", epochs=4, public_corpus=True, verbose=False).save(path)

    return create_once(tmp_path_factory, "sentences.keras", train_and_save)


@pytest.fixture(scope="session")
def language_model(keras_path):
    """The model of `keras_path`. Tests must not modify it."""
    from keras_nplm import LanguageModel

    return LanguageModel.from_preset(keras_path)


@pytest.fixture(scope="session")
def tflite_path(keras_path, request, tmp_path_factory):
    """The default export of `language_model`."""
    return create_once(
        tmp_path_factory,
        "sentences.tflite",
        lambda path: request.getfixturevalue("language_model").export(path),
    )


@pytest.fixture
def limit_signatures(monkeypatch):
    """A function that makes `export` convert only `suggest`, `info` and the given signatures."""
    from keras_nplm.exporting import tflite

    convert_all = tflite.convert_to_tflite

    def limit_signatures(*names):
        convert = functools.partial(convert_all, signature_names=names)
        monkeypatch.setattr(tflite, "convert_to_tflite", convert)

    return limit_signatures


@pytest.fixture
def suggest_only(limit_signatures):
    """Make `export` convert only `suggest` and `info`, which takes a third of the time."""
    limit_signatures()
