"""`nplm finetune`."""

import itertools
from collections.abc import Mapping
from typing import Any

import click

from keras_nplm.cli.arguments import list_input_files, list_model_files, load_language_model
from keras_nplm.cli.options import (
    block_option,
    json_option,
    model_output_option,
    public_corpus_option,
    reader_options,
    seed_option,
)
from keras_nplm.cli.output import escape_control_characters, print_json, print_report, print_table
from keras_nplm.presets import read_default_blocklist
from keras_nplm.utils.atomic_write import validate_output_path
from keras_nplm.utils.limits import DEFAULT_DOMAIN_WEIGHT

_TEXT_LABELS = {
    "held_out": "Held-out text",
    "parent_sample": "Text sampled from the parent (estimate)",
    "original_sample": "General text, over all fine-tunings (estimate)",
}
_WORD_COLUMN_COUNT = 4


@click.command("finetune")
@click.argument("model")
@click.argument("text", nargs=-1, required=True)
@model_output_option
@click.option(
    "--domain-weight",
    default=DEFAULT_DOMAIN_WEIGHT,
    show_default=True,
    type=click.FloatRange(0, 1, min_open=True),
    help="A higher value fits TEXT better, and a lower one keeps more general language.",
)
@click.option(
    "--epochs",
    type=int,
    help="The number of passes over the text. Default: chosen from the size of TEXT.",
)
@click.option(
    "--valid",
    metavar="FILE",
    multiple=True,
    help="More validation text. Repeat it to get the keystroke savings on each file.",
)
@public_corpus_option
@click.option(
    "--allow",
    metavar="FILE",
    help="A UTF-8 list of words to add even if they look private, occur once or are blocked.",
)
@block_option
@reader_options
@seed_option
@click.option("--plot", metavar="OUT.png", help="Plot the validation perplexity in this file.")
@click.option("--tensorboard", metavar="DIRECTORY", help="Write logs for TensorBoard here.")
@json_option
def run_finetune(
    model: str, text: tuple[str, ...], output: str, as_json: bool, **options: Any
) -> None:
    """Adapt MODEL to the words and phrases of TEXT, keeping its general language."""
    from keras_nplm.explain.plots import validate_plot_path
    from keras_nplm.text.word_lists import find_related_words

    valid = options.pop("valid")
    input_files = [*list_model_files(model), *list_input_files([*text, *valid], options)]
    validate_output_path(output, input_files, suffix=".keras")
    if options["plot"] is not None:
        validate_plot_path(options["plot"], input_files)
    language_model = load_language_model(model)
    vocabulary = language_model.vocabulary
    previously_blocked = read_default_blocklist(vocabulary.tokenizer.language).union(
        vocabulary.blocked
    )
    report = language_model.finetune(text, valid=valid or None, **options)
    language_model.save(output)
    if not report["improved"]:
        click.echo(
            f"{escape_control_characters(model)} did not improve, so its network is unchanged. "
            "It needs more text, or text that differs more from its training text.",
            err=True,
        )
    if options["block"] is not None:
        vocabulary = language_model.vocabulary
        newly_blocked = set(vocabulary.blocked) - previously_blocked
        report["related_words"] = find_related_words(vocabulary, newly_blocked)
    if as_json:
        return print_json(report)
    _print_savings(report.pop("keystroke_savings"))
    _print_changed_suggestions(report.pop("changed_suggestions"))
    counts = report.pop("added_word_counts")
    unknown_counts = {word: counts.pop(word) for word in report.pop("unknown_words")}
    _print_words("Added words that the parent lacked. Review them before you ship", unknown_counts)
    _print_words("Added words that the parent had in its lexicon or in lowercase", counts)
    del report["added_words"]
    print_report(report, as_json)


def _print_savings(savings: Mapping[str, Any]) -> None:
    rows = [["Keystroke savings, %", "Before", "After", "Change", "Characters"]]
    for name, value in savings.items():
        for label, row in value.items() if name == "valid" else [(_TEXT_LABELS[name], value)]:
            figures = f"{row['before']:.1f}", f"{row['after']:.1f}", f"{row['change']:+.1f}"
            rows.append([label, *figures, f"{row['characters']:,}"])
    print_table(rows, "<>>>>")
    click.echo()


def _print_changed_suggestions(examples: list[dict[str, Any]]) -> None:
    if examples:
        rows = [[e["context"], ", ".join(e["before"]), ", ".join(e["after"])] for e in examples]
        print_table([["Suggestions after", "Before", "After"], *rows], "<<<")
        click.echo()


def _print_words(title: str, counts: Mapping[str, int]) -> None:
    if counts:
        click.echo(f"{title} ({len(counts):,}, with their counts):")
        cells = [cell for word, count in counts.items() for cell in (f"{count:,}", word)]
        cells += [""] * (-len(cells) % (2 * _WORD_COLUMN_COUNT))
        rows = itertools.batched(cells, 2 * _WORD_COLUMN_COUNT)
        print_table(list(rows), "><" * _WORD_COLUMN_COUNT)
        click.echo()
