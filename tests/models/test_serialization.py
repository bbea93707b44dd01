"""Damaged, foreign and newer `.keras` files."""

import json
import re
import zipfile
from pathlib import Path

import keras
import pytest
from isolated import run_python

from keras_nplm import LanguageModel, build_model
from keras_nplm.models.model_info import read_model_info


def copy_with_edit(source, destination, member, edit_text):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(destination, "w") as new:
        for name in old.namelist():
            content = old.read(name)
            new.writestr(name, edit_text(content.decode()) if name == member else content)
    return destination


@pytest.mark.parametrize("open_model", [LanguageModel.from_preset, read_model_info])
def test_stock_truncated_and_newer_files_are_refused(open_model, keras_path, tmp_path):
    build_model(9).save(tmp_path / "stock.keras")
    (tmp_path / "cut.keras").write_bytes(keras_path.read_bytes()[:5000])
    newer_settings = json.dumps({"format_version": 99})
    copy_with_edit(
        keras_path, tmp_path / "new.keras", "assets/settings.json", lambda _: newer_settings
    )
    for name, message in {
        "stock": r"is a Keras model .* LanguageModel\(model, vocabulary\)",
        "cut": "is not a whole",
        "new": "has the newer format 99",
    }.items():
        with pytest.raises(ValueError, match=rf"{name}\.keras {message}"):
            open_model(tmp_path / f"{name}.keras")


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ("vocabulary_size", "vocabulary_size=5,000,000, but the limit is 1,000,000"),
        ("embedding_dim", "embedding_dim=5,000,000, but stores no weight of that size"),
    ],
)
def test_a_huge_config_is_refused_before_keras_allocates_it(
    key, message, keras_path, tmp_path, monkeypatch
):
    def enlarge(config):
        return re.sub(rf'"{key}": \d+', f'"{key}": 5000000', config)

    path = copy_with_edit(keras_path, tmp_path / "huge.keras", "config.json", enlarge)
    monkeypatch.delattr(keras.saving, "load_model")
    with pytest.raises(ValueError, match=message):
        LanguageModel.from_preset(path)


def test_loading_runs_no_code_from_the_file(keras_path, tmp_path):
    marker_path = str(tmp_path / "ran")
    context = keras.Input((2,))
    layer = keras.layers.Lambda(lambda x: open(marker_path, "w").close() or x, output_shape=(2,))
    config = keras.Model(context, layer(context)).to_json()
    path = copy_with_edit(keras_path, tmp_path / "lambda.keras", "config.json", lambda _: config)
    Path(marker_path).unlink(missing_ok=True)
    with pytest.raises(ValueError, match=r"lambda\.keras is not a whole") as refusal:
        LanguageModel.from_preset(path)
    assert "safe_mode" in str(refusal.value.__cause__)
    assert not Path(marker_path).exists()


def test_model_info_needs_no_keras(keras_path, language_model):
    code = f"""
import json
from keras_nplm.models.model_info import read_model_info
print(json.dumps(read_model_info({str(keras_path)!r})))
"""
    output = run_python(code, without=["keras", "tensorflow"]).stdout
    assert json.loads(output) == language_model.info()
