"""`nplm edit`."""

from typing import Any

import click

from keras_nplm.cli.arguments import list_input_files, list_model_files, load_language_model
from keras_nplm.cli.options import (
    allow_option,
    block_option,
    emoji_option,
    json_option,
    lexicon_option,
    model_output_option,
)
from keras_nplm.cli.output import print_report
from keras_nplm.utils.atomic_write import validate_output_path


def _parse_factors(
    _context: click.Context, _option: click.Parameter, values: tuple[str, ...]
) -> dict[str, float]:
    pairs = (value.rpartition("=") for value in values)
    try:
        return {word: float(factor) for word, _, factor in pairs}
    except ValueError:
        raise click.BadParameter("Write WORD=FACTOR, as in Tom=0.25.") from None


@click.command("edit")
@click.argument("model")
@model_output_option
@block_option
@allow_option
@lexicon_option
@emoji_option
@click.option(
    "--downweight",
    multiple=True,
    metavar="WORD=FACTOR",
    callback=_parse_factors,
    help="Multiply a word's odds by a factor above 0 and at most 1, as in Tom=0.25. Repeatable.",
)
@click.option("--language", metavar="CODE", help="Replace the language tag.")
@click.option("--licence", metavar="TEXT", help="Replace the card's licence, such as CC-BY-4.0.")
@click.option("--credit", multiple=True, metavar="TEXT", help="Add a credit. Repeatable.")
@click.option("--description", metavar="TEXT", help="Replace the card's description.")
@json_option
def run_edit(model: str, output: str, as_json: bool, **options: Any) -> None:
    """Change the words or the card of MODEL, without training. Every export then has them."""
    input_files = [*list_model_files(model), *list_input_files([], options)]
    validate_output_path(output, input_files, suffix=".keras")
    language_model = load_language_model(model)
    report = language_model.edit(**options)
    language_model.save(output)
    print_report({"path": output, **report}, as_json)
