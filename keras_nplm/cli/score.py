"""`nplm score`."""

from typing import Any

import click

from keras_nplm.cli.arguments import load_language_model
from keras_nplm.cli.options import json_option, network_only_option, reader_options
from keras_nplm.cli.output import escape_control_characters, print_json


@click.command("score")
@click.argument("model")
@click.argument("text")
@click.option("--words", is_flag=True, help="Print each token's log-probability too.")
@network_only_option
@reader_options
@json_option
def run_score(
    model: str, text: str, words: bool, network_only: bool, as_json: bool, **options: Any
) -> None:
    """Print the natural log-probability of each line of the file TEXT, scored independently."""
    from keras_nplm.text.readers import open_text

    source = open_text(text, **options)
    source.list_files()  # A wrong path fails before the model is loaded.
    lines = source.read_lines(keep_blank=True)
    for score in load_language_model(model).score_lines(lines, network_only=network_only):
        if as_json:
            print_json({**score._asdict(), "words": [word._asdict() for word in score.words]})
            continue
        columns = [f"{score.log_probability:.4f}"] if score.words else []
        for word in score.words if words else ():
            label = escape_control_characters(word.word) + (" (unknown)" if word.unknown else "")
            columns.append(f"{label} {word.log_probability:.4f}")
        click.echo("\t".join(columns))
