"""The `nplm` command. Each subcommand is a module, and imports Keras only if it needs it."""

import io
import logging
import os
import signal
import sys
import warnings
from collections.abc import Buffer
from typing import Any

import click

from keras_nplm import __version__
from keras_nplm.cli.compare import run_compare
from keras_nplm.cli.demo import run_demo
from keras_nplm.cli.edit import run_edit
from keras_nplm.cli.evaluate import run_evaluate
from keras_nplm.cli.explain import run_explain
from keras_nplm.cli.export import run_export
from keras_nplm.cli.features import run_features
from keras_nplm.cli.finetune import run_finetune
from keras_nplm.cli.info import run_info
from keras_nplm.cli.neighbors import run_neighbors
from keras_nplm.cli.output import escape_control_characters
from keras_nplm.cli.prepare import run_prepare
from keras_nplm.cli.presets import run_presets
from keras_nplm.cli.publish import run_publish
from keras_nplm.cli.score import run_score
from keras_nplm.cli.suggest import run_suggest
from keras_nplm.cli.train import run_train
from keras_nplm.cli.type import run_type


class _ErrorReportingGroup(click.Group):
    """Reports an error in the user's input or environment as one line, without a traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (ValueError, OSError, ModuleNotFoundError) as error:
            if os.environ.get("NPLM_DEBUG"):
                raise
            message = str(error)
            if isinstance(error, OSError) and error.filename:
                message = f"{error.filename}: {error.strerror}."
            raise click.ClickException(escape_control_characters(message)) from error


class _LogFile(io.FileIO):
    """Discards what cannot be written, so that a closed pipe does not abort the command."""

    def write(self, data: Buffer, /) -> int:
        try:
            return super().write(data)
        except OSError:
            return memoryview(data).nbytes


@click.group(
    cls=_ErrorReportingGroup,
    commands=[
        *(run_train, run_prepare, run_finetune, run_presets, run_demo),
        *(run_edit, run_export, run_publish),
        *(run_suggest, run_type, run_evaluate, run_compare, run_score),
        *(run_info, run_explain, run_neighbors, run_features),
    ],
)
@click.version_option(__version__)
def nplm() -> None:
    """Train a neural language model on text, and export it for a keyboard."""


def main() -> None:
    """Run `nplm`, without the libraries' logs unless `NPLM_DEBUG` is set."""
    # Exit by an exception, so that `finally` clauses and `atexit` remove temporary files.
    signal.signal(signal.SIGTERM, lambda signal_number, _: sys.exit(128 + signal_number))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    log_file = io.BufferedWriter(_LogFile(os.dup(2), "w"))
    sys.stderr = io.TextIOWrapper(log_file, "utf-8", "backslashreplace", line_buffering=True)
    if not os.environ.get("NPLM_DEBUG"):
        # TensorFlow and LiteRT write some lines to descriptor 2 whatever their settings.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        logging.disable(logging.WARNING)
        warnings.simplefilter("ignore")
    nplm(prog_name="nplm")
