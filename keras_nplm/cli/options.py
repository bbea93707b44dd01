"""Options that several commands share. Each has a Python argument of the same name."""

from collections.abc import Callable
from typing import Any

import click

type _Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def _combine_decorators(*decorators: _Decorator) -> _Decorator:
    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
model_output_option = click.option(
    "-o", "--output", required=True, metavar="OUT.keras", help="The model file to write."
)
seed_option = click.option(
    "--seed", default=0, help="The random seed. The same seed gives the same model."
)
network_only_option = click.option(
    "--network-only", is_flag=True, help="Score with the network alone, without its mixture."
)
block_option = click.option(
    "--block",
    metavar="FILE",
    help="A UTF-8 list of words or phrases never to suggest, one per line. idiot* blocks a "
    "prefix, and =word only its completion.",
)
allow_option = click.option(
    "--allow", metavar="FILE", help="A UTF-8 list of words to unblock, one per line."
)
emoji_option = click.option(
    "--emoji",
    metavar="FILE",
    help="A UTF-8 list of keywords, one per line, each followed by its emoji.",
)
max_size_option = click.option(
    "--max-size",
    type=click.FloatRange(0, min_open=True),
    metavar="MB",
    help="Remove the least frequent words until the .tflite file has at most this size. "
    "Default: the limit of the preset that MODEL was fine-tuned from. inf removes that limit.",
)
lexicon_option = click.option(
    "--lexicon", metavar="FILE", help="A UTF-8 list of more words to complete, one per line."
)
layout_option = click.option(
    "--layout",
    metavar="NAME_OR_FILE",
    help="The letter keys: qwerty, qwertz, azerty, jcuken, or a JSON file of each letter's [x, y] "
    "center. Default: the usual layout of MODEL's language.",
)
valid_option = click.option(
    "--valid", metavar="FILE", help="The validation text. Default: a held-out part of TEXT."
)
public_corpus_option = click.option(
    "--public-corpus",
    is_flag=True,
    help="Also learn words and phrases that occur only once. Only for text that holds nothing "
    "private. Pretokenized text (--pretokenized) implies it.",
)

# The arguments of `open_text`.
reader_options = _combine_decorators(
    click.option(
        "--encoding", default="utf-8", show_default=True, help="The encoding of the text files."
    ),
    click.option(
        "--column", metavar="NAME", help="The text's column or field in CSV, TSV or JSON Lines."
    ),
    click.option("--sender", metavar="NAME", help="Read only this sender's messages from a chat."),
)

# The arguments of `prepare`, which `train` takes too.
corpus_options = _combine_decorators(
    click.argument("text", nargs=-1, required=True),
    click.option(
        "--recipe",
        default="keyboard",
        show_default=True,
        help="The network and its training settings: keyboard, modern, quick, or the paper's "
        "mlp1 to mlp10.",
    ),
    valid_option,
    click.option("--vocabulary-size", type=int, help="The maximum number of words in the network."),
    public_corpus_option,
    click.option(
        "--pretokenized",
        is_flag=True,
        help="Split the text on spaces, and keep every token as it is. Implies --public-corpus.",
    ),
    click.option(
        "--language", default="und", metavar="CODE", help="The language tag, such as en or tr."
    ),
    click.option(
        "--word-characters",
        default="",
        metavar="CHARS",
        help="More characters to tokenize as letters.",
    ),
    reader_options,
)
