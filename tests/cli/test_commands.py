"""The commands that train, export, evaluate and suggest."""

import inspect
import json
import shlex
import shutil
from functools import partial
from unittest import mock

import keras
import pytest
from isolated import run_nplm

from keras_nplm import Keyboard, LanguageModel, presets, trainer
from keras_nplm.cli import nplm
from keras_nplm.cli.output import escape_control_characters, print_report
from keras_nplm.evaluation.touch_simulation import evaluate_autocorrection
from keras_nplm.exporting import formats
from keras_nplm.runtime.layouts import load_layout

TRAINING_TEXT = "Now polish the frobnix.\nThe frobnix is in the garden.\n" * 20


@pytest.fixture
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "text.txt").write_text(TRAINING_TEXT)
    return tmp_path


@pytest.mark.usefixtures("suggest_only")
def test_from_standard_input_to_suggestions(invoke_cli, text_path, working_directory):
    secrets = ["Tr0ub4dor", "horse@staple.com", "555-0100", "https://intranet/payroll"]
    text = text_path.read_text(encoding="utf-8") + f"Use {' or '.join(secrets)} now.\n" * 9
    (working_directory / "block.txt").write_text("DARN\n")
    (working_directory / "lexicon.txt").write_text("quokka 5\ndarns 1\n")
    options = shlex.split("--block block.txt --lexicon lexicon.txt --mixture kneser_ney --order 3")
    training = invoke_cli("train", "-", "-o", "m.keras", *options, stdin=text)
    assert training.stderr.startswith("Read ")
    assert "related_words: darns\n" in training.stdout

    assert "network alone" in invoke_cli("export", "m.keras", "-o", "m.tflite").stderr
    assert invoke_cli("suggest", "m.tflite", "the quo").stdout.split()[0] == "quokka"
    assert invoke_cli("suggest", "m.tflite", "The dar").stdout.split()[:2] == ["dark", "darns"]
    assert invoke_cli("suggest", "m.tflite", "-", "-k1", stdin="The darn \r\n").stdout == "thing\n"

    vocabulary = LanguageModel.from_preset("m.keras").vocabulary
    assert dict(zip(vocabulary.words, vocabulary.counts, strict=True))["<number>"] == 18
    for piece in ["Tr0ub", "dor", "horse", "staple", "0100", "intranet", "payroll"]:
        assert piece not in vocabulary.to_json() + training.stderr


def test_training_into_the_corpus_directory_resumes(invoke_cli, working_directory):
    def interrupt_second_epoch(epoch, logs):
        if epoch == 1:
            raise KeyboardInterrupt

    arguments = shlex.split("train . -o m.keras --recipe quick --epochs 2")
    callbacks = [keras.callbacks.LambdaCallback(on_epoch_begin=interrupt_second_epoch)]
    with mock.patch.object(trainer, "train", partial(trainer.train, callbacks=callbacks)):
        invoke_cli(*arguments, expected_exit_code=1)
    assert (working_directory / "m.keras.checkpoint").exists()
    assert "from step" in invoke_cli(*arguments).stderr
    assert {path.name for path in working_directory.iterdir()} == {"m.keras", "text.txt"}


@pytest.mark.parametrize(
    ("command", "owner", "expected"),
    [
        (
            "train text.txt -o m.keras --public-corpus --sender Ana --context-size 2 "
            "--embedding-dim 30 --hidden-dim 100 --direct-connections",
            trainer,
            {"public_corpus": True, "sender": "Ana", "context_size": 2}
            | {"embedding_dim": 30, "hidden_dim": 100, "direct_connections": True},
        ),
        (
            "train text.txt -o m.keras",
            trainer,
            {"public_corpus": False, "direct_connections": None, "hidden_dim": None},
        ),
        (
            "prepare text.txt -o ids --public-corpus --sender Ana",
            trainer,
            {"public_corpus": True, "sender": "Ana"},
        ),
        (
            "finetune MODEL text.txt -o m.keras --epochs 2 --public-corpus --sender Ana",
            LanguageModel,
            {"epochs": 2, "public_corpus": True, "sender": "Ana"},
        ),
        (
            "export MODEL -o m.tflite --int4 --language de --block text.txt --layout azerty",
            LanguageModel,
            {"int4": True, "language": "de", "block": "text.txt", "layout": "azerty"},
        ),
        (
            "evaluate MODEL text.txt --noise-level low --no-touch-points --layout qwerty",
            LanguageModel,
            {"simulate_touches": True, "noise_level": "low", "use_touch_points": False},
        ),
        (
            "evaluate MODEL text.txt --learn --sender Ana",
            LanguageModel,
            {"typing": True, "learn": True, "sender": "Ana"},
        ),
    ],
)
def test_each_option_is_a_python_argument(
    invoke_cli, released_keras_path, working_directory, command, owner, expected
):
    name, *arguments = [released_keras_path if a == "MODEL" else a for a in command.split()]
    parameters = inspect.signature(getattr(owner, name)).parameters
    target = (formats, "export_bundle") if name == "export" else (owner, name)
    with mock.patch.object(*target, side_effect=ValueError("Stopped.")) as function:
        assert "Stopped." in invoke_cli(name, *arguments, expected_exit_code=1).stderr
    assert expected.items() <= function.call_args.kwargs.items()
    assert function.call_args.kwargs.keys() - {"report_warning"} <= parameters.keys()


def test_the_help_says_that_pretokenized_implies_public_corpus():
    helps = {option.name: getattr(option, "help", "") for option in nplm.commands["train"].params}
    assert "Implies --public-corpus" in helps["pretokenized"]
    assert "(--pretokenized) implies it" in helps["public_corpus"]


def test_finetune_lists_related_words(invoke_cli, released_keras_path, working_directory):
    def block_a_word(model, text, **options):
        model.vocabulary = model.vocabulary.replace(lexicon={"frobnixes": 1})
        model.block(["frobnix"])
        return {"improved": False}

    (working_directory / "block.txt").write_text("frobnix\n")
    with mock.patch.object(LanguageModel, "finetune", block_a_word):
        options = shlex.split("text.txt -o m.keras --block block.txt --json")
        result = invoke_cli("finetune", released_keras_path, *options)
    assert json.loads(result.stdout)["related_words"] == ["frobnixes"]
    assert "did not improve" in result.stderr


def test_demo_compares_the_preset_with_its_export(invoke_cli, released_tflite_path):
    model = mock.create_autospec(LanguageModel, instance=True)
    model.export.side_effect = partial(shutil.copy, released_tflite_path)
    with mock.patch.object(LanguageModel, "from_preset", return_value=model):
        output = invoke_cli("demo").stdout
    [text_path], options = model.finetune.call_args
    assert "brake pads" in text_path.read_text(encoding="utf-8")
    assert options == {"public_corpus": True}
    [row] = [line for line in output.splitlines() if "See you |" in line]
    keyboards = Keyboard("en"), Keyboard(released_tflite_path)
    expected = [s.word for keyboard in keyboards for s in keyboard.suggest("See you ")]
    assert row.split("|")[1].split() == expected


def test_evaluate(invoke_cli, keras_path, tflite_path, tmp_path, monkeypatch):
    (path := tmp_path / "text.txt").write_text("Please restart the zorblat.\n")
    metrics = json.loads(invoke_cli("evaluate", keras_path, path, "--json").stdout)
    assert (metrics["tokens"], metrics["oov_rate"]) == (6, 0)
    assert 1 < metrics["perplexity"] < 2
    monkeypatch.setattr(LanguageModel, "keyboard", lambda *_, **__: Keyboard(tflite_path))
    for model in (keras_path, tflite_path):
        result = invoke_cli("evaluate", model, "-", "--typing", "--json", stdin=path.read_text())
        metrics = json.loads(result.stdout)
        assert metrics.get("tokens") == (6 if model == keras_path else None)
        # At worst "P", and then one tap for each word and the full stop.
        assert metrics["keystroke_savings"] >= 77.7

    text = "Please restart the zorblat.\n" * 10
    keras_metrics, tflite_metrics = (
        json.loads(
            invoke_cli("evaluate", model, "-", "--layout=azerty", "--json", stdin=text).stdout
        )
        for model in (keras_path, tflite_path)
    )
    assert keras_metrics.keys() - tflite_metrics.keys() == {"perplexity", "tokens", "oov_rate"}
    assert tflite_metrics.items() <= keras_metrics.items()
    assert tflite_metrics["word_error_rate"] < tflite_metrics["uncorrected_error_rate"] / 2


@pytest.mark.parametrize(
    ("options", "expected_arguments"),
    [
        ("--simulate-touches", {"layout": "azerty"}),
        ("--simulate-touches --learn", {"layout": "azerty"}),
        ("--noise-level low", {"layout": "azerty", "noise_level": "low"}),
        ("--no-touch-points", {"layout": "azerty", "use_touch_points": False}),
        ("--layout keys.json", {"layout": "qwerty"}),
    ],
)
def test_evaluate_simulates_touches(invoke_cli, working_directory, options, expected_arguments):
    (working_directory / "keys.json").write_text(json.dumps(load_layout("qwerty")))
    lines = ["Zorvath et Zquilby vont manger avec nous demain matin"] * 3
    arguments = ["evaluate", "fr", "-", "--json", *options.split()]
    metrics = json.loads(invoke_cli(*arguments, stdin="\n".join(lines)).stdout)
    expected = evaluate_autocorrection(Keyboard("fr"), lines, **expected_arguments)
    assert expected.items() <= metrics.items()
    assert ("keystroke_savings" in metrics) == ("--learn" in options)


def test_score_prints_one_line_for_each_input_line(invoke_cli, keras_path, language_model):
    result = invoke_cli("score", keras_path, "-", "--words", stdin="Hello there\n\na llama")
    first_line, blank_line, last_line = result.stdout.splitlines()
    expected = language_model.score("Hello there").log_probability
    assert float(first_line.split("\t")[0]) == pytest.approx(expected, abs=1e-3)
    assert blank_line == ""
    assert "\tllama (unknown) -" in last_line


def test_score_reads_one_sender(invoke_cli, released_keras_path):
    chat = "03/01/2027, 18:04 - Ana: the garden\n03/01/2027, 18:05 - Ben: polish\n"
    result = invoke_cli("score", released_keras_path, "-", "--sender", "Ben", "--json", stdin=chat)
    assert json.loads(result.stdout)["words"][0]["word"] == "polish"


def test_info(invoke_cli, keras_path, tflite_path, language_model):
    for path in (keras_path, tflite_path):
        metadata = json.loads(invoke_cli("info", path, "--json").stdout)
        assert metadata["vocabulary_size"] == len(language_model.vocabulary)
        assert "language: en\n" in invoke_cli("info", path).stdout


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("info en_tiny", "language: en\n"),
        ("evaluate en_tiny - --typing", "keystroke_savings: "),
        ("evaluate en_tiny - --noise-level low", "word_error_rate: "),
    ],
)
def test_commands_that_need_no_keras(command, expected):
    result = run_nplm(*command.split(), without=["keras", "tensorflow"], stdin="Thank you")
    assert expected in result.stdout


def test_presets(invoke_cli):
    assert list(json.loads(invoke_cli("presets", "--json").stdout)) == list(presets.PRESET_NAMES)
    assert invoke_cli("presets", "fr").stdout.startswith("fr\n  ")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train missing.txt -o m.keras", "missing.txt does not exist"),
        ("train empty.txt -o m.keras", "no text in empty.txt"),
        ("train text.txt -o m.h5", "must end in .keras"),
        ("train text.txt -o nowhere/m.keras", "nowhere does not exist"),
        ("train text.txt -o old.keras --block old.keras", "also an input"),
        ("train text.txt -o m.keras --epochs 0", "epochs must be"),
        ("train text.txt -o m.keras --recipe best", "keyboard"),
        ("train text.txt -o m.keras --encoding nope", "encoding"),
        ("train text.txt -o m.keras --encoding hex", "encoding"),
        ("export old.keras -o old.keras --format tflite", "also an input"),
        ("export old.keras -o m.tflite", "old.keras is"),
        ("export MODEL -o m.tsv --max-size 1", "max_size"),
        ("export en -o text.txt --format keyman --block text.txt", "also an input"),
        ("export en -o text.txt --format tflite --layout text.txt", "also an input"),
        ("evaluate MODEL text.txt --layout dvorak", "neither one of qwerty"),
        ("evaluate en text.txt --layout jcuken", "can type 0 words"),
        ("finetune english text.txt -o m.keras", "en, de, fr"),
        ("finetune old.keras text.txt -o old.keras", "also an input"),
        ("finetune MODEL empty.txt -o m.keras", "no text in empty.txt"),
        ("train text.txt -o m.keras --plot curves.doc", ".png"),
        ("prepare text.txt -o .", "contains the working directory"),
        ("suggest missing.tflite hi", "missing.tflite is neither a file nor a preset"),
        ("suggest text.txt hi", "text.txt is damaged or is not a .tflite file"),
        ("score m.tflite text.txt", "Pass the .keras file"),
    ],
)
def test_errors_name_the_cause_and_change_no_file(
    invoke_cli, released_keras_path, working_directory, command, message
):
    files = {"empty.txt": "", "text.txt": "some text\n" * 9, "old.keras": "old"}
    for name, content in files.items():
        (working_directory / name).write_text(content)
    arguments = [released_keras_path if a == "MODEL" else a for a in command.split()]
    result = invoke_cli(*arguments, expected_exit_code=1)
    assert result.stdout == ""
    assert message in result.stderr.splitlines()[-1]
    assert {file.name: file.read_text() for file in working_directory.iterdir()} == files


def test_control_characters_are_escaped():
    assert escape_control_characters("é\x1b[2J\x9b\u202e👩‍💻") == "é\\x1b[2J\\x9b\\u202e👩‍💻"


def test_a_report_has_one_line_for_each_value(capsys):
    print_report({"settings": {"decay": 1e-5, "sizes": [1, 2]}, "perplexity": 82.304}, False)
    expected = ["settings.decay: 1e-05", "settings.sizes: 1, 2", "perplexity: 82.30"]
    assert capsys.readouterr().out.splitlines() == expected
