"""`nplm compare`."""

import os
from collections.abc import Mapping
from typing import Any

import click

from keras_nplm.cli.options import json_option, layout_option, reader_options
from keras_nplm.cli.output import escape_control_characters, print_json, print_table


@click.command("compare")
@click.argument("first", metavar="MODEL")
@click.argument("second", metavar="MODEL")
@click.argument("text")
@click.option("--plot", metavar="OUT.png", help="Plot the differences and their intervals here.")
@layout_option
@reader_options
@click.option("--seed", default=0, help="The random seed of the touches and of the bootstrap.")
@json_option
def run_compare(first: str, second: str, text: str, as_json: bool, **options: Any) -> None:
    """Type the file TEXT on two models, and say whether the second is better than the first.

    Each MODEL is a preset, a .tflite file, or a .keras file, which is exported first.
    """
    from keras_nplm.comparison.pipeline import compare

    os.environ["KERAS_BACKEND"] = "tensorflow"  # Only an export imports Keras.
    result = compare(first, second, text, **options)
    if as_json:
        return print_json(result)
    names = {"first": first, "second": second, None: ""}
    _print_metrics(result["metrics"], names)
    click.echo()
    for title, key in (("Gained most", "gained_words"), ("Lost most", "lost_words")):
        words = ", ".join(f"{row['word']} {row['keystrokes']:+}" for row in result[key])
        click.echo(escape_control_characters(f"{title}, in keystrokes: {words or 'none'}"))
    savings = result["metrics"]["keystroke_savings"]
    if savings["better"]:
        verdict = f"{names[savings['better']]} saves more keystrokes"
    elif savings["interval"]:
        verdict = "The difference in keystroke savings may be chance"
    else:
        verdict = "The text is too short to tell which model is better"
    size = f"{result['lines']:,} lines, {result['words']:,} words"
    click.echo("\n" + escape_control_characters(f"{verdict} ({size})."))


def _print_metrics(metrics: Mapping[str, Any], names: Mapping[str | None, str]) -> None:
    from keras_nplm.comparison.measurement import METRICS

    rows = [["", names["first"], names["second"], "Difference", "95% interval", "Better"]]
    for name, row in metrics.items():
        digits = ",.2f" if name not in ("microseconds", "bytes") else ",.0f"
        has_interval = row["interval"] and name != "bytes"
        rows.append(
            [
                METRICS[name].label if name in METRICS else "Size, bytes",
                *(f"{row[key]:{digits}}" for key in ("first", "second")),
                f"{row['difference']:+{digits}}",
                " to ".join(f"{x:+{digits}}" for x in row["interval"]) if has_interval else "",
                names[row["better"]],
            ]
        )
    print_table(rows, "<>>>><")
