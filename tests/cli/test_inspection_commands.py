"""`nplm explain`, `neighbors` and `features`."""

import json

import pytest

from keras_nplm import LanguageModel, Tokenizer, Vocabulary, build_model


@pytest.fixture(scope="module")
def model_path(tmp_path_factory):
    vocabulary = Vocabulary(
        {"漢字漢字漢字": 2, "a\x07": 1}, Tokenizer(pretokenized=True), {"ok": 1}
    )
    path = tmp_path_factory.mktemp("model") / "special-characters.keras"
    LanguageModel(build_model(4, 2, 2, 2), vocabulary).save(path)
    return path


def test_explain_prints_json_and_saves_a_heat_map(invoke_cli, model_path, tmp_path):
    options = ["--word", "OK", "-o", tmp_path / "map.png", "--smooth-samples", 2, "--json"]
    result = json.loads(invoke_cli("explain", model_path, "a\x07 ", *options).stdout)
    assert (result["context"], result["prefix"]) == (["<s>", "a\x07"], "")
    assert [(s["word"], len(s["effects"])) for s in result["suggestions"]] == [("ok", 2)]
    assert (tmp_path / "map.png").read_bytes().startswith(b"\x89PNG")


def test_the_table_is_aligned_and_escapes_controls(invoke_cli, model_path):
    heading, probability, start, word = invoke_cli(
        "explain", model_path, "a\x07 漢"
    ).stdout.splitlines()
    assert (heading, len(probability)) == ("漢字漢字漢字", 12)
    assert (start[12:], word[12:]) == ("  <s>", r"  a\x07")


def test_neighbors_prints_text_or_json(invoke_cli, model_path):
    [nearest] = json.loads(invoke_cli("neighbors", model_path, "漢字漢字漢字", "--json").stdout)
    assert nearest["word"] == "a\x07"
    assert (
        invoke_cli("neighbors", model_path, "漢字漢字漢字").stdout
        == f"{nearest['similarity']:.3f}\ta\\x07\n"
    )


def test_features_writes_either_format_but_not_over_the_model(invoke_cli, model_path, tmp_path):
    invoke_cli("features", model_path, "-o", tmp_path / "words.vec")
    assert (tmp_path / "words.vec").read_bytes().startswith(b"2 2\n")
    invoke_cli("features", model_path, "-o", tmp_path / "logs", "--format", "projector")
    assert (tmp_path / "logs" / "vectors.tsv").is_file()
    result = invoke_cli("features", model_path, "-o", model_path, expected_exit_code=1)
    assert "also an input" in result.stderr
