"""`nplm train`."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from keras_nplm.cli.arguments import list_input_files
from keras_nplm.cli.options import (
    block_option,
    corpus_options,
    json_option,
    lexicon_option,
    model_output_option,
    seed_option,
)
from keras_nplm.cli.output import print_report
from keras_nplm.presets import read_default_blocklist
from keras_nplm.utils.atomic_write import validate_output_path


@click.command("train")
@model_output_option
@corpus_options
@click.option("--epochs", type=int, help="The maximum number of passes over the text.")
@click.option("--context-size", type=int, help="The number of previous tokens in a context.")
@click.option("--embedding-dim", type=int, help="The number of features of each word.")
@click.option("--hidden-dim", type=int, help="The number of hidden units.")
@click.option(
    "--direct-connections/--no-direct-connections",
    default=None,
    help="Whether the word features also connect directly to the output layer.",
)
@seed_option
@block_option
@lexicon_option
@click.option(
    "--schedule", type=click.Choice(["linear", "paper"]), help="The learning-rate schedule."
)
@click.option(
    "--mixture",
    "counts",
    type=click.Choice(["trigram", "kneser_ney"]),
    help="The n-gram model to mix with the network.",
)
@click.option("--order", type=int, help="With --mixture kneser_ney: the n-gram order.")
@click.option(
    "--mixture-weights",
    "weights",
    type=click.Choice(["fixed", "learned", "binned"]),
    help="With --mixture: a weight of 0.5, one learned weight, or one for each frequency bin.",
)
@click.option(
    "--cache", is_flag=True, default=None, help="With --mixture: add a cache of recent words."
)
@click.option("--plot", metavar="OUT.png", help="Plot the learning curves in this file.")
@click.option("--tensorboard", metavar="DIRECTORY", help="Write logs for TensorBoard here.")
@json_option
def run_train(text: tuple[str, ...], output: str, as_json: bool, **options: Any) -> None:
    """Train a model on TEXT: files, directories, or - for standard input.

    --recipe gives the defaults of the network's shape, --epochs and --schedule. After an
    interruption, the same command resumes from OUT.keras.checkpoint.
    """
    from keras_nplm.explain.plots import validate_plot_path
    from keras_nplm.ngram import MixtureSettings
    from keras_nplm.text.word_lists import find_related_words
    from keras_nplm.training.corpus_directory import is_prepared

    mixture_options = {
        name: value
        for name in ("counts", "order", "weights", "cache")
        if (value := options.pop(name)) is not None
    }
    if mixture_options and "counts" not in mixture_options:
        raise click.UsageError("--order, --mixture-weights and --cache need --mixture.")
    mixture = MixtureSettings(**mixture_options) if mixture_options else None
    input_files = list_input_files([path for path in text if not is_prepared(path)], options)
    validate_output_path(output, input_files, suffix=".keras")
    if options["plot"] is not None:
        validate_plot_path(options["plot"], input_files)
    if options["tensorboard"] is not None:
        Path(options["tensorboard"]).mkdir(parents=True, exist_ok=True)

    from keras_nplm.trainer import train
    from keras_nplm.training.distribution import is_first_process

    checkpoint_path = Path(f"{output}.checkpoint")
    with _redirect_stdout_descriptor():
        model = train(text, mixture=mixture, checkpoint=checkpoint_path, **options)
    if not is_first_process():
        return
    model.save(output)
    checkpoint_path.unlink(missing_ok=True)
    report = model.info()
    if options["block"] is not None:
        vocabulary = model.vocabulary
        blocked = set(vocabulary.blocked) - read_default_blocklist(vocabulary.tokenizer.language)
        report["related_words"] = find_related_words(vocabulary, blocked)
    print_report(report, as_json)


@contextlib.contextmanager
def _redirect_stdout_descriptor() -> Iterator[None]:
    """Send descriptor 1 to descriptor 2: JAX's CPU processes log their connections to it."""
    stdout_descriptor = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        os.dup2(stdout_descriptor, 1)
        os.close(stdout_descriptor)
