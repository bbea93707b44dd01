"""Fine-tuning the smallest preset on a synthetic domain."""

import json
import tomllib
import zipfile
from pathlib import Path

import keras
import numpy as np
import pytest
from click.testing import CliRunner

from keras_nplm import Keyboard, LanguageModel, Vocabulary, train
from keras_nplm.cli import nplm
from keras_nplm.exporting.tflite import convert_to_tflite
from keras_nplm.models.model_info import read_model_info
from keras_nplm.ngram import MixtureSettings
from keras_nplm.ngram.counts import NgramCounts
from keras_nplm.training.finetuning import pipeline
from keras_nplm.training.finetuning import report as report_module
from keras_nplm.training.finetuning.card import PRESET_MAX_MEGABYTES
from keras_nplm.training.finetuning.general_weights import load_general_weights

SECRETS = (
    "Tr0ub4dor zelda@quuxmail.com 555-0100 https://intrazone/payrollz Swordfyshe!Kappaz xKqPzRw"
)
# A keyboard suggests nothing after a digit, so only the alphabetic parts can be typed to it.
ALPHABETIC_PARTS = ["quuxmail", "intrazone", "payrollz", "Swordfyshe", "Kappaz", "xKqPzRw"]
ALPHABETIC_PARTS += ["Hapaxling"]
SECRET_PARTS = [*ALPHABETIC_PARTS, "Tr0ub", "ub4dor", "555-0100"]
DOMAIN_TEXT = f"""\
Please restart the zorblat.
Ask Zuri about the QuuxBox.
We sell it to B2B customers.
My login is {SECRETS} today.
The zorblat is full of shit.
Never mention Vorlath.
"""


@pytest.fixture(scope="module", autouse=True)
def shorten_sampled_text():
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(report_module, "_SAMPLED_TOKEN_COUNT", 1000)
        yield


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return tmp_path_factory.mktemp("finetuned")


@pytest.fixture(scope="module")
def report(directory):
    """The report of the command that writes `m.keras`."""
    (directory / "domain.txt").write_text(DOMAIN_TEXT * 10 + "Tell Hapaxling and Oncely.\n")
    (directory / "allow.txt").write_text("B2B\nOncely\ndamn\n")
    (directory / "block.txt").write_text("banana\nVorlath\n")
    command = ["finetune", "en_tiny", directory / "domain.txt", "-o", directory / "m.keras"]
    command += ["--allow", directory / "allow.txt", "--block", directory / "block.txt", "--json"]
    return json.loads(CliRunner().invoke(nplm, [*map(str, command)], catch_exceptions=False).stdout)


@pytest.fixture(scope="module")
def model(directory, report):
    return LanguageModel.from_preset(directory / "m.keras")


@pytest.fixture(scope="module")
def suggest_words(directory, model):
    (directory / "m.tflite").write_bytes(convert_to_tflite(model.bundle, signature_names=()))
    keyboard = Keyboard(directory / "m.tflite")
    return lambda text: [suggestion.word for suggestion in keyboard.suggest(text)]


def test_the_report_lists_the_added_words_that_are_not_blocked(report):
    assert report["improved"]
    assert report["perplexity_after"] < report["perplexity_before"] / 10
    assert {"zorblat", "Zuri", "QuuxBox", "B2B", "Oncely"} <= set(report["added_words"])
    assert "Vorlath" not in json.dumps(report)
    assert report["withheld_words"] == 2  # xKqPzRw and Hapaxling.


def test_the_report_leads_with_keystroke_savings_and_counts_the_added_words(report):
    assert next(iter(report)) == "keystroke_savings"
    savings = report["keystroke_savings"]
    assert list(savings) == ["held_out", "parent_sample"]
    assert savings["held_out"]["change"] > 20
    assert -4 < savings["parent_sample"]["change"] < 0.5
    counts = report["added_word_counts"]
    assert (counts["zorblat"], counts["Zuri"], counts["Oncely"]) == (20, 10, 1)
    assert list(counts.values()) == sorted(counts.values(), reverse=True)
    assert "zorblat" in report["unknown_words"]
    assert "restart" in set(counts) - set(report["unknown_words"])


def test_the_report_shows_suggestions_after_safe_contexts(report):
    examples = {example["context"]: example for example in report["changed_suggestions"]}
    assert examples["Please restart the "]["after"][0] == "zorblat"
    assert "zorblat" not in examples["Please restart the "]["before"]
    assert [part for part in SECRET_PARTS if part.lower() in json.dumps(report).lower()] == []


@pytest.mark.parametrize(
    ("line", "count", "expected"),
    [
        ("see you soon today", 2, ["See you soon ", "See you ", "See "]),
        ("see you soon", 1, []),
        ("see 1234 soon", 5, ["See "]),
        ("see Hapaxling soon", 5, ["See "]),
        ("see EZNVJAPG soon", 5, ["See "]),
        ("see darn soon", 5, ["See "]),
        ("you see today", 5, ["You see ", "You "]),
    ],
)
def test_a_quoted_context_recurs_and_holds_nothing_private_or_blocked(line, count, expected):
    words = ["see", "you", "soon", "today", "EZNVJAPG", "darn"]
    vocabulary = Vocabulary(dict.fromkeys(words, 5), blocked=["darn", "you see today"])
    [ids] = vocabulary.stream(lines=[line] * count)
    assert report_module.list_recurring_line_starts(ids, vocabulary) == expected


def test_the_card_has_the_run_and_the_size_limit_of_the_preset(model, report):
    [run] = model.card["fine_tunings"]
    assert (run["domain_weight"], run["epochs"], run["public_corpus"]) == (0.3, 8, False)
    expected = report["keystroke_savings"]["held_out"]
    assert run["keystroke_savings"]["held_out"] == pytest.approx(expected, abs=1e-3)
    assert not any(isinstance(value, str) for value in keras.tree.flatten(run))
    assert model.card["max_megabytes"] == 1.5


def test_the_inherited_size_limits_are_those_of_the_presets():
    presets = tomllib.loads((Path(__file__).parents[3] / "zoo/presets.toml").read_text("utf-8"))
    expected = {read_model_info(name)["recipe"]: presets[name]["max_megabytes"] for name in presets}
    assert expected == PRESET_MAX_MEGABYTES


def test_recurring_phrases_are_suggested(suggest_words):
    texts = ["Please restart the ", "Ask ", "Ask Zuri about the ", "We sell it to "]
    assert [suggest_words(text)[0] for text in texts] == ["zorblat", "Zuri", "QuuxBox", "B2B"]
    assert suggest_words("We sell it to B2B ")[0] == "customers"


def test_general_language_is_kept(model):
    base = LanguageModel.from_preset("en_tiny")
    text = "Do you know what time it is?\nI haven't seen her for years.\nThank you very much."
    assert model.score(text).log_probability > 1.1 * base.score(text).log_probability


def test_blocked_words_are_inherited_and_updated(model, suggest_words):
    assert "shit" not in suggest_words("The zorblat is full of shi")
    assert "banana" not in suggest_words("I ate a banan")
    assert "damn" in suggest_words("I don't give a dam")
    assert model.card["credit"] == read_model_info("en_tiny")["credit"]


def test_no_output_contains_a_secret(directory, model, suggest_words):
    model.export(directory / "m.combined")
    model.export(directory / "m.tsv")
    model.export(directory / "m.saved", "savedmodel")
    paths = [path for pattern in ("m.*", "m.*/**/*") for path in directory.glob(pattern)]
    with zipfile.ZipFile(directory / "m.keras") as archive:
        contents = [*map(archive.read, archive.namelist())]
    stored = b"".join([*contents, *(path.read_bytes() for path in paths if path.is_file())]).lower()
    assert b"zorblat" in stored
    for encoding in ("utf-8", "utf-16-le", "utf-32-le"):
        assert [part for part in SECRET_PARTS if part.lower().encode(encoding) in stored] == []
    # An exported graph encodes words in its own alphabet, so it is queried too.
    assert "Oncely" in suggest_words("so Oncel")
    for part in ALPHABETIC_PARTS:
        assert part.lower() not in map(str.lower, suggest_words(f"so {part[:-1]}"))


def test_a_fine_tuned_model_learns_ten_more_lines(model, tmp_path):
    model = LanguageModel.from_bundle(model.bundle)
    (tmp_path / "ten.csv").write_text("id,text\n" + "7,Now polish the frobnix.\n" * 10)
    report = model.finetune(tmp_path / "ten.csv", column="text", verbose=False)
    assert "frobnix" in report["added_words"]
    assert model.generate("Now polish the", 1, temperature=0) == "Now polish the frobnix"
    assert model.generate("Please restart the", 1, temperature=0) == "Please restart the zorblat"
    assert len(model.card["fine_tunings"]) == 2
    # The second run imitates the preset, and measures the loss of both runs against it.
    assert -4 < report["keystroke_savings"]["original_sample"]["change"] < 0.5
    expected = LanguageModel.from_preset("en_tiny").network.get_weights()
    for stored, weight in zip(load_general_weights(model.network), expected, strict=True):
        np.testing.assert_allclose(stored, weight, rtol=1e-3, atol=1e-6)


def test_the_command_reports_each_valid_file_and_writes_logs(keras_path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("domain.txt").write_text("Hello there, frobnix.\nWe say frobnix.\n" * 30)
    Path("first.txt").write_text("We say frobnix.\n" * 5)
    Path("second\x1b.txt").write_text("Please restart the zorblat.\n")
    command = ["finetune", str(keras_path), "domain.txt", "-o", "m.keras", "--epochs", "2"]
    command += ["--valid", "first.txt", "--valid", "second\x1b.txt"]
    command += ["--plot", "curves.svg", "--tensorboard", "logs"]
    rows = CliRunner().invoke(nplm, command, catch_exceptions=False).stdout.splitlines()
    assert rows[0].startswith("Keystroke savings")
    # One tap enters "frobnix" after the fine-tuning, where the parent needed its 7 letters.
    assert rows[1].split()[0] == "first.txt"
    assert float(rows[1].split()[3]) >= 100 * 6 / 15
    assert rows[2].startswith("second\\x1b.txt")
    assert ["60", "frobnix"] in [row.split() for row in rows]
    assert "Validation" in Path("curves.svg").read_text("utf-8")
    assert list(Path("logs/validation").glob("events.*"))
    assert "first.txt" not in json.dumps(read_model_info("m.keras"))


def test_callbacks_can_stop_a_run_and_save_its_network(keras_path, tmp_path):
    model, history = LanguageModel.from_preset(keras_path), keras.callbacks.History()
    stopping = keras.callbacks.EarlyStopping("val_perplexity", min_delta=1e9, mode="min")
    checkpoint = keras.callbacks.ModelCheckpoint(tmp_path / "epoch.keras")
    report = model.finetune(
        lines=["We say frobnix."] * 50, verbose=False, callbacks=[history, stopping, checkpoint]
    )
    assert len(history.history["val_perplexity"]) == 2
    assert model.card["fine_tunings"][0]["epochs"] == 2
    assert history.history["val_perplexity"][-1] == pytest.approx(report["perplexity_after"])
    saved = keras.saving.load_model(tmp_path / "epoch.keras")
    assert saved.output_shape == (None, len(model.vocabulary))


def test_a_worse_model_is_discarded(keras_path, text_path, monkeypatch):
    def set_weights_to_nan(bundle, *_, **__):
        bundle.network.set_weights([np.nan * weight for weight in bundle.network.get_weights()])

    monkeypatch.setattr(pipeline, "train_with_distillation", set_weights_to_nan)
    model = LanguageModel.from_preset(keras_path)
    expected = model.score("Hello there")
    report = model.finetune(text_path, verbose=False)
    assert (report["improved"], report["added_words"]) == (False, [])
    assert model.score("Hello there") == expected
    assert report["keystroke_savings"]["held_out"]["change"] == 0
    assert "fine_tunings" not in model.card


def test_text_in_which_nothing_recurs_changes_nothing(keras_path):
    model = LanguageModel.from_preset(keras_path)
    report = model.finetune(lines=["I would like to see you on Monday, my new darn café!"])
    assert (report["improved"], report["withheld_tokens"]) == (False, 14)


def test_a_mixture_counts_the_new_text(text_path, capsys):
    mixture = MixtureSettings(counts="trigram", weights="binned", cache=True)
    model = train(text_path, "mlp7", epochs=1, mixture=mixture, verbose=False)
    model.finetune(lines=["Now polish the frobnix."] * 900, epochs=2)
    assert "Epoch 2/2: done" in capsys.readouterr().err
    ids = np.array([model.vocabulary.get_id(word) for word in ("polish", "the", "frobnix")])
    assert model.mixture.ngram.probabilities(ids)[-1] > 0.9


def test_ngram_counts_add_up_as_if_the_texts_were_one():
    generator = np.random.default_rng(0)
    old, new = np.r_[generator.integers(0, 5, 200), 0], generator.integers(0, 8, 100)
    added = NgramCounts.from_ids(old, 5, 4).add_text(new, 8).to_arrays()
    np.testing.assert_equal(added, NgramCounts.from_ids(np.r_[old, new], 8, 4).to_arrays())
