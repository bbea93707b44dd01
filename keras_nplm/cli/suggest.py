"""`nplm suggest`."""

import sys

import click

from keras_nplm.cli.arguments import load_keyboard
from keras_nplm.cli.options import json_option
from keras_nplm.cli.output import escape_control_characters, print_json
from keras_nplm.runtime.contract import NUM_SUGGESTIONS


@click.command("suggest")
@click.argument("models", metavar="MODEL...", nargs=-1, required=True)
@click.argument("text")
@click.option(
    "-k",
    default=3,
    type=click.IntRange(1, NUM_SUGGESTIONS),
    help="The maximum number of suggestions.",
)
@click.option(
    "--phrase", is_flag=True, help="Print the longest confident continuation, of up to 6 words."
)
@click.option(
    "--min-confidence",
    type=click.FloatRange(0, 1),
    help="The least probability that the whole phrase is right. It implies --phrase. Default: 0.5.",
)
@json_option
def run_suggest(
    models: tuple[str, ...],
    text: str,
    k: int,
    phrase: bool,
    min_confidence: float | None,
    as_json: bool,
) -> None:
    """Print suggestions for TEXT, the text before the cursor. - reads it from standard input.

    Two or three MODELs are mixed, for typing their languages at once.
    """
    if text == "-":
        text = "\n".join(sys.stdin.buffer.read().decode("utf-8-sig").splitlines())
    keyboard = load_keyboard(models)
    if phrase or min_confidence is not None:
        arguments = [] if min_confidence is None else [min_confidence]
        suggestions = list(filter(None, [keyboard.complete_phrase(text, *arguments)]))
    else:
        suggestions = keyboard.suggest(text, k)
    if as_json:
        return print_json([suggestion._asdict() for suggestion in suggestions])
    for suggestion in suggestions:
        click.echo(escape_control_characters(suggestion.word))
