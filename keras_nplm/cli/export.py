"""`nplm export`."""

from typing import Any

import click

from keras_nplm.cli.arguments import (
    list_input_files,
    list_model_files,
    load_language_model,
    open_validation_text,
)
from keras_nplm.cli.options import (
    allow_option,
    block_option,
    emoji_option,
    json_option,
    layout_option,
    lexicon_option,
    max_size_option,
    reader_options,
)
from keras_nplm.cli.output import print_report, print_warning
from keras_nplm.utils.atomic_write import validate_output_path


@click.command("export")
@click.argument("model")
@click.option(
    "-o", "--output", required=True, metavar="OUT", help="The file or directory to write."
)
@click.option(
    "--format",
    type=click.Choice(["tflite", "savedmodel", "aosp", "keyman"]),
    help="Default: from the extension of OUT, which is .tflite, none, .combined or .tsv.",
)
@max_size_option
@click.option(
    "--valid",
    metavar="FILE",
    help="The text on which the cost of --max-size is estimated. Default: a sample from MODEL.",
)
@click.option("--float32", is_flag=True, help="Do not quantize the .tflite file's matrices.")
@click.option(
    "--int4",
    is_flag=True,
    help="Store matrices that were trained for it in 4 bits. Needs a newer runtime.",
)
@click.option(
    "--vocabulary-size",
    type=int,
    help="Keep this many words in the network, and move the others to the lexicon.",
)
@click.option("--language", metavar="CODE", help="The language tag to write. Default: MODEL's.")
@layout_option
@click.option(
    "--first-signature",
    metavar="NAME",
    help="Make this signature subgraph 0, for React Native and Flutter. Default: suggest.",
)
@lexicon_option
@block_option
@allow_option
@emoji_option
@reader_options
@json_option
def run_export(model: str, output: str, as_json: bool, **options: Any) -> None:
    """Write MODEL as a .tflite file, a SavedModel or a word list."""
    validate_output_path(output, [*list_model_files(model), *list_input_files([], options)])
    options = open_validation_text(**options)
    bundle = load_language_model(model, needs_tensorflow=True).bundle
    from keras_nplm.exporting.formats import export_bundle

    report = export_bundle(bundle, output, report_warning=print_warning, **options)
    if report.get("dropped_mixture"):
        print_warning("The export holds the network alone, without its n-gram mixture.")
    if report.get("words_dropped") and options["max_size"] is None:
        print_warning(
            f"{report['words_dropped']:,} rare words were left out to keep the preset's size "
            "limit. Pass --max-size inf to keep them."
        )
    print_report({"path": output, **report}, as_json)
