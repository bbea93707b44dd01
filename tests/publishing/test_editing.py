"""`edit`, and the default blocklist."""

import json
import math

import numpy as np
import pytest

from keras_nplm import LanguageModel, export
from keras_nplm.presets import read_default_blocklist
from keras_nplm.training.finetuning import general_weights


def read_counts(path):
    lines = path.read_text("utf-8").splitlines()
    return {word: int(n) for word, n in (line.split("\t") for line in lines if line[0] != "#")}


def export_counts(model, directory, **options):
    model.export(path := directory / "words.tsv", **options)
    return read_counts(path)


def test_the_command_changes_every_export(build_language_model, run_command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    build_language_model(credit="Ana", license="old").save("in.keras")
    lists = {"block": "milk", "allow": "damn", "lexicon": "matcha", "emoji": "tea 🍵"}
    for name, text in lists.items():
        (tmp_path / name).write_text(text, "utf-8")
    run_command(
        *("edit", "in.keras", "-o", "out.keras", *(f"--{name}={name}" for name in lists)),
        *("--downweight", "Tom=0.25", "--downweight", "mary=0.5", "--language", "en-GB"),
        *("--licence", "MIT", "--credit", "Ben", "--description", "Tea talk"),
    )
    model = LanguageModel.from_preset("out.keras")
    assert model.card == {"credit": ["Ana", "Ben"], "licence": "MIT", "description": "Tea talk"}
    assert model.vocabulary.emoji_keywords == {"tea": ["🍵"]}
    assert model.vocabulary.is_blocked("shit")
    expected = {"damn": 60, "tea": 40, "Tom": 20, "matcha": 8, "Mary": 4, "oolong": 1}
    assert export_counts(model, tmp_path) == expected
    model.export("words.combined")
    header = (tmp_path / "words.combined").read_text("utf-8").splitlines()[0]
    assert "locale=en_GB,description=Tea talk," in header
    assert header.endswith(",license=MIT")
    for arguments, exit_code, message in [
        (["-o", "in.keras"], 1, "also an input"),
        (["-o", "new.keras", "--downweight", "Tom"], 2, "WORD=FACTOR"),
    ]:
        result = run_command("edit", "in.keras", *arguments, expected_exit_code=exit_code)
        assert message in result.stderr


def test_downweighting_multiplies_the_odds(build_language_model):
    model = build_language_model(validation_perplexity=9.0)
    general_weights.store_general_weights(model.network, model.network.get_weights())
    model.edit(downweight={"Tom": 0.25, "oolong": 0.1})
    probabilities = np.asarray(model.network(np.zeros((1, 3), np.int32)))[0]
    tom_id, tea_id = map(model.vocabulary.get_id, ["Tom", "tea"])
    assert probabilities[tom_id] / probabilities[tea_id] == pytest.approx(0.25 * 81 / 41, 1e-4)
    assert model.vocabulary.get_word_counts()["oolong"] == 1
    assert model.card == {}
    stored_weights = general_weights.load_general_weights(model.network)
    for stored, current in zip(stored_weights, model.network.get_weights(), strict=True):
        np.testing.assert_allclose(stored, current, atol=0.01)


def test_a_refused_edit_changes_nothing(build_language_model):
    model = build_language_model("en")
    bundle, bias = model.bundle, model.network.layers[-1].bias.numpy().copy()
    for options, message in [
        *(({"downweight": {"tea": f}}, "above 0") for f in (0, 2, math.nan, "0.5")),
        ({"downweight": {"Tom": 0.5, "coffee": 0.5}}, "Word 2 of downweight"),
        ({"downweight": {"<unk>": 0.5}}, "Word 1 of downweight"),
        ({"downweight": ["Tom"]}, "must map words"),
        ({"description": "x" * 10_001}, "limit is 10,000"),
        ({"credit": ["\udcff"]}, "not valid Unicode"),
        ({"licence": 4}, "licence must be a str"),
        ({"language": "English"}, "language"),
    ]:
        with pytest.raises((ValueError, TypeError), match=message):
            model.edit(**{"downweight": {"Tom": 0.5}, "block": ["milk"]} | options)
    assert model.bundle is bundle
    assert (model.network.layers[-1].bias.numpy() == bias).all()


def test_training_adds_the_default_blocklist(language_model):
    assert language_model.vocabulary.blocked == sorted(read_default_blocklist("en")) != []


@pytest.mark.parametrize(
    ("language", "is_blocked"), [("en", True), ("en-GB", True), ("fr_CA", True), ("enm", False)]
)
def test_a_bare_network_gets_the_default_blocklist(
    build_language_model, tmp_path, language, is_blocked
):
    model, path = build_language_model(), tmp_path / "words.tsv"
    export(model.network, path, model.vocabulary, language=language)
    assert ("damn" not in read_counts(path)) == is_blocked
    export(model.network, path, model.vocabulary, language=language, allow=["damn"])
    assert "damn" in read_counts(path)


def test_loading_keeps_a_stored_blocklist(build_language_model, tmp_path):
    build_language_model("en").save(path := tmp_path / "model.keras")
    model = LanguageModel.from_preset(path)
    assert "damn" not in export_counts(model, tmp_path)
    assert model.vocabulary.blocked == []


@pytest.mark.parametrize("allow", [["damn"], [f"{chr(code)}*" for code in range(97, 123)]])
def test_an_export_keeps_allowed_words(build_language_model, tmp_path, allow):
    model = build_language_model("en")
    model.block(allow=allow)
    assert "damn" in export_counts(model, tmp_path)


@pytest.mark.parametrize(("source", "target"), [("en", "de"), ("de", "en")])
def test_another_language_adds_its_own_blocklist(build_language_model, source, target):
    model = build_language_model(source)
    model.edit()
    model.edit(language=target)
    assert read_default_blocklist(target) <= set(model.vocabulary.blocked)


def test_the_export_command_warns_if_nothing_is_blocked(
    build_language_model, run_command, tmp_path
):
    build_language_model("sv").save(path := tmp_path / "model.keras")
    arguments = ["export", path, "-o", tmp_path / "words.tsv", "--json"]
    result = run_command(*arguments)
    assert "blocks no words" in result.stderr
    assert json.loads(result.stdout).keys() == {"path", "bytes"}
    assert run_command(*arguments, "--language", "en").stderr == ""
