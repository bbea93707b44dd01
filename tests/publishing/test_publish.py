"""`publish`, to a directory and with the Hub's real client to a mock server."""

import html
import json
import re
from pathlib import Path

import pytest
from huggingface_hub import ModelCard
from isolated import run_nplm
from markdown_it import MarkdownIt
from mock_hub import serve_mock_hub

from keras_nplm import Keyboard, LanguageModel
from keras_nplm.exporting import tflite
from keras_nplm.presets import load_cards
from keras_nplm.publishing.hub_card import format_hub_card

HANDLE, REPOSITORY = "hf://someone/tea", "someone/tea"
FILE_NAMES = ["README.md", "model.keras", "model.tflite"]


@pytest.fixture
def hub(tmp_path):
    with serve_mock_hub(tmp_path) as hub:
        yield hub


@pytest.fixture
def skip_conversion(monkeypatch):
    content = (Path(__file__).parents[1] / "fixtures/version1.tflite").read_bytes()
    monkeypatch.setattr(tflite, "convert_to_tflite", lambda *_, **__: content)


def test_a_published_model_opens_from_the_one_file_that_is_needed(
    hub, build_language_model, run_command, limit_signatures, tmp_path
):
    limit_signatures()
    build_language_model("en-GB", licence="CC BY 4.0").save(path := tmp_path / "tea.keras")
    (valid_path := tmp_path / "diary.txt").write_text("tea zebra\n")
    result = run_command("publish", path, HANDLE, "--valid", valid_path, "--json")
    report = json.loads(result.stdout)
    assert (report["private"], report["files"]) == (True, FILE_NAMES)
    assert hub.is_private == {REPOSITORY: True}
    files = hub.get_files(REPOSITORY)
    assert sorted(files) == FILE_NAMES

    card = ModelCard(files["README.md"].decode())
    assert (card.data.language, card.data.license) == (["en"], "cc-by-4.0")
    # Selecting "tea" saves 3 of the 9 keystrokes, and "zebra" is unknown.
    assert "| Keystrokes saved with three suggestions | 33.3% |" in card.text
    assert "LDNOOBW" in card.text
    assert not re.search("zebra|diary", card.content)

    assert [s.word for s in Keyboard(HANDLE).suggest("Some ")] == ["Tom", "tea", "milk"]
    result = run_nplm("suggest", HANDLE, "Some m", "-k", 1, without=["keras", "tensorflow"])
    assert result.stdout == "milk\n"
    assert hub.downloads == ["model.tflite"]
    assert LanguageModel.from_preset(HANDLE).vocabulary.is_blocked("damn")
    assert hub.downloads == ["model.tflite", "model.keras"]


@pytest.mark.usefixtures("skip_conversion")
def test_unsuitable_repositories_are_left_unchanged(hub, build_language_model):
    model = build_language_model()
    assert model.publish(HANDLE, public=True)["private"] is False
    files = hub.get_files(REPOSITORY)
    with pytest.raises(ValueError, match="--public"):
        model.publish(HANDLE)
    assert hub.get_files(REPOSITORY) is files
    model.save("hf://someone/unzipped")
    with pytest.raises(ValueError, match="has an unzipped model"):
        model.publish("hf://someone/unzipped")
    assert "README.md" not in hub.get_files("someone/unzipped")


@pytest.mark.usefixtures("skip_conversion")
def test_a_directory_is_published_again_and_opens(build_language_model, tmp_path):
    model, directory = build_language_model(recipe="preset en"), tmp_path / "release"
    assert model.publish(directory)["files"] == ["NOTICES.txt", *FILE_NAMES]
    (directory / "notes.txt").write_text("kept")
    model.edit(description="Second")
    model.publish(directory)
    assert (directory / "notes.txt").read_text() == "kept"
    assert LanguageModel.from_preset(directory).card["description"] == "Second"
    assert Keyboard(directory).info() == Keyboard(directory / "model.tflite").info()
    assert str(tmp_path) not in (directory / "README.md").read_text("utf-8")


@pytest.mark.usefixtures("skip_conversion")
def test_bad_arguments_write_nothing(hub, build_language_model, tmp_path):
    model, project = build_language_model(), tmp_path / "project"
    project.mkdir()
    (readme_path := project / "README.md").write_text("mine")
    (numbers_path := project / "numbers.txt").write_text("1 2 3\n")
    for destination, options, message in [
        (project, {}, "other files"),
        (readme_path, {}, "or a directory"),
        (tmp_path / "new", {"public": True}, "only to an hf://"),
        (f"{HANDLE}/model.keras", {}, "must have the form"),
        (HANDLE, {"valid": numbers_path}, "no words"),
    ]:
        with pytest.raises((ValueError, OSError), match=message):
            model.publish(destination, **options)
    assert (readme_path.read_text(), hub.is_private) == ("mine", {})
    assert not (tmp_path / "new").exists()


def test_the_strings_of_a_card_stay_text(build_language_model):
    bundle = build_language_model("no").bundle
    renderer = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    for text in [
        "<script>alert(1)</script> ![x](y.png) [a](b) <https://example.com> &amp; \\",
        "a\n---\nlicense: mit\n# Title\n```\n| a | b |\n|---|---|",
        *("---", "    code", "1. one", "+ plus", "> *a* _b_ ~~c~~ `d`", "==="),
    ]:
        bundle.card.update(description=text, licence=text, credit=[text])
        card = ModelCard(format_hub_card(bundle, {}, None))
        assert (card.data.language, card.data.license) == (["no"], "other")
        expected = html.escape(" ".join(text.split()), quote=False)
        page = renderer.render(card.text)
        assert (page.count(f"<p>{expected}</p>"), page.count(f"<li>{expected}</li>")) == (2, 1)


def test_only_an_unqualified_licence_gets_an_identifier(build_language_model):
    bundle = build_language_model().bundle
    expected_ids = {
        load_cards()["en"]["licence"]: "cc-by-4.0",
        "MIT. No resale.": "other",
        "": None,
    }
    for licence, expected_id in expected_ids.items():
        bundle.card["licence"] = licence
        assert ModelCard(format_hub_card(bundle, {}, None)).data.license == expected_id
