"""Prints the commands' results."""

import json
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

import click
import wcwidth

_DIRECTION_CONTROLS = "\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"


def escape_control_characters(text: str) -> str:
    """Return `text` with its control characters escaped, so that a terminal only displays it."""
    return "".join(
        ascii(character)[1:-1]
        if unicodedata.category(character) == "Cc" or character in _DIRECTION_CONTROLS
        else character
        for character in text
    )


def print_json(value: Any) -> None:
    """Print `value` as one line of JSON."""
    click.echo(json.dumps(value))


def print_report(report: Mapping[str, Any], as_json: bool) -> None:
    """Print `report` as one JSON object, or as one `name: value` line for each entry."""
    if as_json:
        return print_json(report)
    for name, value in report.items():
        if isinstance(value, list) and any(isinstance(item, Mapping) for item in value):
            value = dict(enumerate(value, 1))
        if isinstance(value, Mapping):
            print_report({f"{name}.{key}": item for key, item in value.items()}, as_json)
        else:
            click.echo(escape_control_characters(f"{name}: {_format_value(value)}"))


def print_warning(message: str) -> None:
    """Print `message` to standard error, so that it stays out of the result."""
    click.echo(message, err=True)


def print_table(rows: Sequence[Sequence[str]], alignments: str) -> None:
    """Print `rows` in columns, each aligned as its element of `alignments`, `<` or `>`, says."""
    cells = [[escape_control_characters(cell) for cell in row] for row in rows]
    widths = [max(map(wcwidth.width, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = (
            (wcwidth.ljust if alignment == "<" else wcwidth.rjust)(cell, width)
            for cell, width, alignment in zip(row, widths, alignments, strict=True)
        )
        click.echo("  ".join(padded).rstrip())


def _format_value(value: object) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(_format_value, value))
    if isinstance(value, float):
        return f"{value:.2f}" if abs(value) >= 1 else f"{value:.3g}"
    return str(value)
