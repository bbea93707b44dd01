"""Each feature works without the packages that it is documented not to need."""

import pytest
from isolated import run_nplm, run_python

FRAMEWORKS = ["tensorflow", "keras", "jax", "torch"]


def test_suggesting_needs_neither_tensorflow_nor_keras(tflite_path):
    assert "suggest" in run_nplm("--help", without=FRAMEWORKS).stdout
    result = run_nplm("suggest", tflite_path, "Please restart the ", "-k", 1, without=FRAMEWORKS)
    assert (result.stdout, result.stderr) == ("zorblat\n", "")
    result = run_nplm("suggest", "en", "Thank you very ", "-k", 1, without=FRAMEWORKS)
    assert result.stdout == "much\n"


@pytest.mark.parametrize(
    "imports",
    [
        "import keras_nplm; import keras",
        "import keras; import keras_nplm",
        "from keras_nplm import RowAdam; import keras",
        "import keras_nplm.layers.outer_dropout; import keras",
        "import keras_nplm.models.train_steps; import keras",
    ],
)
def test_stock_load_model_works_in_any_import_order(imports, keras_path, language_model):
    code = f"{imports}; print(keras.saving.load_model({str(keras_path)!r}).count_params())"
    result = run_python(code, ["tensorflow"], KERAS_BACKEND="numpy")  # It compiles nothing.
    assert int(result.stdout) == language_model.network.count_params()


def test_only_raw_text_needs_tensorflow_text(text_path, keras_path, tmp_path):
    options = {"without": ["tensorflow_text"], "check": False}
    result = run_nplm("train", text_path, "-o", tmp_path / "m.keras", **options)
    assert result.returncode == 1
    assert result.stderr.startswith("Error: Reading raw text requires tensorflow-text")
    arguments = ["export", str(keras_path), "-o", str(tmp_path / "m.tflite")]
    code = f"""
import functools, keras_nplm.cli, keras_nplm.exporting.tflite as tflite
tflite.convert_to_tflite = functools.partial(tflite.convert_to_tflite, signature_names=())
keras_nplm.cli.nplm({arguments!a})
"""
    assert run_python(code, **options).returncode == 0
