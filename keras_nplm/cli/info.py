"""`nplm info`."""

import click

from keras_nplm.cli.arguments import is_tflite, load_keyboard
from keras_nplm.cli.options import json_option
from keras_nplm.cli.output import print_report


@click.command("info")
@click.argument("model")
@json_option
def run_info(model: str, as_json: bool) -> None:
    """Print the shape and the model card of a preset, a .keras file or a .tflite file."""
    from keras_nplm.models.model_info import read_model_info

    metadata = load_keyboard(model).info() if is_tflite(model) else read_model_info(model)
    if not as_json:
        metadata = {k: v for k, v in metadata.items() if k not in ("examples", "layout")}
    print_report(metadata, as_json)
