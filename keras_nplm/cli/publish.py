"""`nplm publish`."""

from typing import Any

import click

from keras_nplm.cli.arguments import load_language_model, open_validation_text
from keras_nplm.cli.options import json_option, layout_option, max_size_option, reader_options
from keras_nplm.cli.output import print_report, print_warning
from keras_nplm.publishing.destination import validate_destination


@click.command("publish")
@click.argument("model")
@click.argument("destination")
@click.option(
    "--public",
    is_flag=True,
    help="Create a public repository, or upload to one. Default: only a private one.",
)
@click.option(
    "--valid",
    metavar="FILE",
    help="Text that MODEL was not trained on, for the card's typing figures. It is not published.",
)
@max_size_option
@layout_option
@reader_options
@json_option
def run_publish(model: str, destination: str, as_json: bool, **options: Any) -> None:
    """Write MODEL's .keras file, .tflite file and model card to DESTINATION.

    DESTINATION is hf://USER/MODEL on the Hugging Face Hub, or a directory.
    """
    validate_destination(destination, options["public"])
    options = open_validation_text(**options)
    bundle = load_language_model(model, needs_tensorflow=True).bundle
    from keras_nplm.publishing.pipeline import publish_bundle

    report = publish_bundle(bundle, destination, report_warning=print_warning, **options)
    print_report({"destination": destination, **report}, as_json)
