"""`nplm prepare`."""

from pathlib import Path
from typing import Any

import click

from keras_nplm.cli.options import corpus_options
from keras_nplm.utils.atomic_write import validate_output_path


@click.command("prepare")
@click.option("-o", "--output", required=True, metavar="DIRECTORY", help="The directory to write.")
@corpus_options
def run_prepare(text: tuple[str, ...], output: str, **options: Any) -> None:
    """Write the vocabulary and token ids of TEXT to a directory that `nplm train` accepts."""
    validate_output_path(output, map(Path, text))
    from keras_nplm.trainer import prepare

    prepare(text, **options).save(output)
