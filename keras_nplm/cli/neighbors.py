"""`nplm neighbors`."""

import click

from keras_nplm.cli.arguments import load_language_model
from keras_nplm.cli.options import json_option
from keras_nplm.cli.output import escape_control_characters, print_json


@click.command("neighbors")
@click.argument("model")
@click.argument("word")
@click.option("-k", default=10, type=click.IntRange(1), help="The maximum number of neighbors.")
@json_option
def run_neighbors(model: str, word: str, k: int, as_json: bool) -> None:
    """Print the words whose feature vectors are nearest to WORD's, by cosine similarity."""
    neighbors = load_language_model(model).neighbors(word, k)
    if as_json:
        return print_json([neighbor._asdict() for neighbor in neighbors])
    for neighbor in neighbors:
        click.echo(f"{neighbor.similarity:.3f}\t{escape_control_characters(neighbor.word)}")
