"""Trains a preset's network on its corpora."""

import dataclasses
import tempfile
from pathlib import Path
from typing import Any

from initial_weights import create_initializer
from int4_training import Int4Quantization
from training_text import add_message_openers, read_training_lines, standardize_english

from keras_nplm import LanguageModel, train
from keras_nplm.trainer import prepare
from keras_nplm.training.recipes import get_recipe

# One English line in this many keeps its missing apostrophes, so that "dont" is learned as context.
_UNCHANGED_LINE_PERIOD = 5
# Common to all presets. The recipe's own values depend on the size of the text.
_NETWORK_SETTINGS = {"recall_context": True, "num_sampled": 512}


def write_training_files(
    preset: dict[str, Any], data_directory: Path, output_directory: Path
) -> list[Path]:
    """Write the text of one epoch, with each line repeated as often as `corpus_repeats` says.

    The fractional part of a repeat count applies to that fraction of the lines, evenly spaced.
    """
    paths = []
    for corpus, repeat_count in preset["corpus_repeats"].items():
        lines = read_training_lines(data_directory, corpus, preset["held_out_corpora"])
        if preset["language"] == "en":
            lines = [
                standardize_english(line, restores_apostrophes=index % _UNCHANGED_LINE_PERIOD > 0)
                for index, line in enumerate(lines)
            ]
        else:
            lines = add_message_openers(lines, preset["language"])
        text = "".join(
            f"{line}\n" * (int((index + 1) * repeat_count) - int(index * repeat_count))
            for index, line in enumerate(lines)
        )
        paths.append(output_directory / f"{corpus}.txt")
        paths[-1].write_text(text, encoding="utf-8")
    return paths


def train_network(
    name: str, preset: dict[str, Any], data_directory: Path, checkpoint: Path
) -> LanguageModel:
    """Return the trained model, in float32 and with the corpus's own lexicon."""
    with tempfile.TemporaryDirectory() as temporary_directory:
        corpus = prepare(
            write_training_files(preset, data_directory, Path(temporary_directory)),
            valid=[data_directory / corpus / "valid.txt" for corpus in preset["core_corpora"]],
            vocabulary_size=preset["vocabulary_size"],
            language=preset["language"],
            public_corpus=True,
        )
        corpus.save(corpus_directory := Path(temporary_directory, "prepared"))

        default_recipe = get_recipe("keyboard", len(corpus.train_ids))
        network = {**default_recipe.network, **_NETWORK_SETTINGS, **preset["network"]}
        recipe = dataclasses.replace(default_recipe, network=network, **preset["recipe"])
        callbacks = [create_initializer(name, preset, corpus.vocabulary)]
        if preset.get("int4_training"):
            checkpoint.unlink(missing_ok=True)  # It lacks the state of the quantization.
            callbacks.append(Int4Quantization())
        return train(
            corpus_directory, recipe, public_corpus=True, checkpoint=checkpoint, callbacks=callbacks
        )
