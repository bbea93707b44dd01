"""`nplm presets`."""

import textwrap
from typing import Any

import click

from keras_nplm.cli.options import json_option
from keras_nplm.cli.output import print_json
from keras_nplm.presets import PRESET_NAMES, load_cards


@click.command("presets")
@click.argument("name", required=False, type=click.Choice(PRESET_NAMES))
@json_option
def run_presets(name: str | None, as_json: bool) -> None:
    """Print the model card of each preset, or of one."""
    cards = load_cards() if name is None else {name: load_cards()[name]}
    if as_json:
        return print_json(cards)
    for preset_name, card in cards.items():
        click.secho(preset_name, bold=True)
        key_width = max(map(len, card)) + 2
        for key, value in card.items():
            for index, line in enumerate(_format_lines(value)):
                indent = f"  {'' if index else key:<{key_width}}"
                hanging_indent = " " * (len(indent) + 2)
                click.echo(
                    textwrap.fill(
                        line, 100, initial_indent=indent, subsequent_indent=hanging_indent
                    )
                )


def _format_lines(value: Any) -> list[str]:
    if isinstance(value, dict):
        return [f"{key}: {item}" for key, item in value.items()]
    return list(map(str, value)) if isinstance(value, list) else [str(value)]
